// SPDX-License-Identifier: BSD-3-Clause
#include "record/probe_notes.h"

#include <gelf.h>

#define NT_STAPSDT 3
#define MAX_SECTION_SIZE (1U << 20)

#ifdef __aarch64__
#define FIRST_ARGUMENT "8@x0"
#else
#define FIRST_ARGUMENT "8@%rdi"
#endif

/* The provider, the name and the arguments follow, each with its NUL. */
struct note_head {
	u64 address, base, semaphore;
};

/* Returns 0 for an address that no segment takes from the file. */
static u64 file_offset(Elf *elf, u64 address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
			return address - segment.p_vaddr + segment.p_offset;
	return 0;
}

static bool skip_word(const char **at, const char *end, const char *word)
{
	size_t size = strlen(word) + 1;

	if ((size_t)(end - *at) < size || memcmp(*at, word, size) != 0)
		return false;
	*at += size;
	return true;
}

static bool find_in_section(Elf *elf, Elf_Data *data, const char *name, struct probe_note *note)
{
	size_t next = 0, owner, start;
	struct note_head head;
	GElf_Nhdr header;

	while ((next = gelf_getnote(data, next, &header, &owner, &start))) {
		const char *at = (char *)data->d_buf + start, *end = at + header.n_descsz;

		if (header.n_type != NT_STAPSDT || header.n_descsz < sizeof(head))
			continue;
		memcpy(&head, at, sizeof(head));
		at += sizeof(head);
		if (!skip_word(&at, end, "seatrace") || !skip_word(&at, end, name))
			continue;
		note->offset = file_offset(elf, head.address);
		note->semaphore = file_offset(elf, head.semaphore);
		note->has_first_argument_in_place = skip_word(&at, end, FIRST_ARGUMENT);
		return note->offset && note->semaphore;
	}
	return false;
}

int probe_note__find(int fd, const char *name, struct probe_note *note)
{
	Elf_Scn *section = NULL;
	bool found = false;
	GElf_Shdr header;
	Elf_Data *data;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	while (elf && !found && (section = elf_nextscn(elf, section))) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_NOTE ||
		    header.sh_size > MAX_SECTION_SIZE)
			continue;
		data = elf_getdata(section, NULL);
		found = data && data->d_buf && find_in_section(elf, data, name, note);
	}
	elf_end(elf);
	return found ? 0 : -ENOENT;
}
