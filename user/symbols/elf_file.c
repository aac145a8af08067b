// SPDX-License-Identifier: BSD-3-Clause
#include "symbols/elf_file.h"

#include "util/file.h"

#define MAX_NOTE_BYTES (16U << 20) /* of all together */
#define MAX_SECTION_NAME_BYTES (16U << 20)

/* Only object files and cores need counts beyond 16 bits, and libelf allocates for them at once. */
static bool has_plain_counts(int fd)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} header;

	if (pread_fully(fd, &header, sizeof(header), 0) != sizeof(header))
		return false;
	if (header.wide.e_ident[EI_CLASS] == ELFCLASS32)
		return (header.narrow.e_shnum || !header.narrow.e_shoff) &&
		       header.narrow.e_phnum != PN_XNUM;
	return (header.wide.e_shnum || !header.wide.e_shoff) && header.wide.e_phnum != PN_XNUM;
}

/* libelf and libdw read these whole, unasked, and unpack compressed names. */
static bool has_modest_parts(Elf *elf)
{
	Elf_Scn *section = NULL;
	GElf_Phdr segment;
	GElf_Shdr header;
	size_t names = 0;
	u64 notes = 0;

	elf_getshdrstrndx(elf, &names);
	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
		if (header.sh_type == SHT_NOTE)
			notes += MIN(header.sh_size, MAX_NOTE_BYTES);
		if (elf_ndxscn(section) == names &&
		    (header.sh_size > MAX_SECTION_NAME_BYTES || header.sh_flags & SHF_COMPRESSED))
			return false;
	}
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_NOTE)
			notes += MIN(segment.p_filesz, MAX_NOTE_BYTES);
	return notes < MAX_NOTE_BYTES;
}

/* The file is read and not mapped: its owner could shorten it under a mapping. */
Elf *open_elf(int fd)
{
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = has_plain_counts(fd) ? elf_begin(fd, ELF_C_READ, NULL) : NULL;
	if (elf && elf_kind(elf) == ELF_K_ELF && has_modest_parts(elf))
		return elf;
	elf_end(elf);
	return NULL;
}

Elf_Scn *find_section(Elf *elf, const char *name)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header))
		if (!strcmp(elf_strptr(elf, names, header.sh_name) ?: "", name))
			return section;
	return NULL;
}
