// SPDX-License-Identifier: BSD-3-Clause
#include "record/probes/usdt_notes.h"

#include "symbols/elf_file.h"

#define NT_STAPSDT 3
#define MAX_NOTE_BYTES (4U << 20)

/* Returns 0 unless the address lies in a segment with that permission. */
static u64 file_offset(Elf *elf, u64 address, u32 permission)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & permission &&
		    address - segment.p_vaddr < segment.p_filesz)
			return address - segment.p_vaddr + segment.p_offset;
	return 0;
}

/* `base` is where the section .stapsdt.base lies now, or 0: prelink moves a file, not its notes. */
static void add_note(usdt_note_vec *notes, Elf *elf, u64 base, const char *body, size_t size)
{
	struct {
		u64 site, base, semaphore;
	} addresses;
	struct usdt_note note = {};
	u64 shift;

	if (size < sizeof(addresses))
		return;
	memcpy(&addresses, body, sizeof(addresses));
	shift = base && addresses.base ? base - addresses.base : 0;
	note.offset = file_offset(elf, addresses.site + shift, PF_X);
	if (addresses.semaphore)
		note.semaphore = file_offset(elf, addresses.semaphore + shift, PF_W);
	if (!note.offset || (addresses.semaphore && !note.semaphore))
		return;
	size -= sizeof(addresses);
	note.provider = memcpy(xcalloc(1, size + 3), body + sizeof(addresses), size);
	note.name = note.provider + strlen(note.provider) + 1;
	note.operands = note.name + strlen(note.name) + 1;
	vec_push(notes, note);
}

usdt_note_vec usdt_notes__read(int fd)
{
	Elf *elf = open_elf(fd);
	Elf_Scn *section = elf ? find_section(elf, ".note.stapsdt") : NULL;
	GElf_Shdr header, base = {};
	usdt_note_vec notes = {};
	size_t at = 0, name, body;
	Elf_Data *data = NULL;
	GElf_Nhdr note;

	if (section && gelf_getclass(elf) == ELFCLASS64 && gelf_getshdr(section, &header) &&
	    header.sh_type == SHT_NOTE && header.sh_size <= MAX_NOTE_BYTES) {
		data = elf_getdata(section, NULL);
		gelf_getshdr(find_section(elf, ".stapsdt.base"), &base);
	}
	while (data && (at = gelf_getnote(data, at, &note, &name, &body)))
		if (note.n_type == NT_STAPSDT)
			add_note(&notes, elf, base.sh_addr, (char *)data->d_buf + body,
				 note.n_descsz);
	elf_end(elf);
	return notes;
}

void usdt_notes__free(usdt_note_vec *notes)
{
	vec_for_each(note, notes)
		free(note->provider);
	vec_free(notes);
}

/* Each operand is SIZE@PLACE, and the size is negative if the argument is signed. */
u32 usdt_note__argument_count(const struct usdt_note *note)
{
	u32 count = 0;

	for (const char *at = note->operands; (at = strchr(at, '@')); at++)
		count++;
	return count;
}

bool usdt_note__is_u64(const struct usdt_note *note, u32 index)
{
	const char *text = note->operands, *at = strchr(text, '@');

	while (at && index--)
		at = strchr(at + 1, '@');
	return at && at > text && at[-1] == '8' && (at - 1 == text || at[-2] != '-');
}
