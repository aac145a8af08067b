// SPDX-License-Identifier: BSD-3-Clause
#include "record/probes/probe_notes.h"

#include <elf.h>

#include "bpf/shared.h"
#include "util/file.h"

#define MAX_SECTIONS 256
#define MAX_SEGMENTS 64
#define MAX_NOTE_BYTES (64U << 10) /* of all sections together */
#define NT_STAPSDT 3

/* In the order of struct pt_regs. */
static const char *const registers[] = {
#ifdef __aarch64__
	"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",	 "x7",	"x8",  "x9",  "x10",
	"x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
	"x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp",
#else
	"r15", "r14", "r13", "r12", "rbp", "rbx", "r11", "r10", "r9", "r8",
	"rax", "rcx", "rdx", "rsi", "rdi", "",	  "",	 "",	"",   "rsp",
#endif
};

struct elf_file {
	size_t address_size;
	Elf64_Ehdr header;
	Elf64_Shdr sections[MAX_SECTIONS];
	Elf64_Phdr segments[MAX_SEGMENTS];
};

static bool read_exactly(int fd, void *data, size_t size, u64 offset)
{
	return pread_fully(fd, data, size, (off_t)offset) == (ssize_t)size;
}

bool is_i386_file(int fd)
{
	Elf32_Ehdr header;

	return read_exactly(fd, &header, sizeof(header), 0) &&
	       !memcmp(header.e_ident, ELFMAG, SELFMAG) && header.e_ident[EI_CLASS] == ELFCLASS32 &&
	       header.e_machine == EM_386;
}

/* Widens the fields that are used. */
static bool read_i386_headers(struct elf_file *file, int fd)
{
	Elf32_Shdr sections[MAX_SECTIONS];
	Elf32_Phdr segments[MAX_SEGMENTS];
	Elf32_Ehdr header;

	if (!read_exactly(fd, &header, sizeof(header), 0) || header.e_shnum > MAX_SECTIONS ||
	    header.e_phnum > MAX_SEGMENTS ||
	    !read_exactly(fd, sections, header.e_shnum * sizeof(*sections), header.e_shoff) ||
	    !read_exactly(fd, segments, header.e_phnum * sizeof(*segments), header.e_phoff))
		return false;
	file->address_size = sizeof(u32);
	file->header.e_shnum = header.e_shnum;
	file->header.e_phnum = header.e_phnum;
	for (int i = 0; i < header.e_shnum; i++)
		file->sections[i] = (Elf64_Shdr){ .sh_type = sections[i].sh_type,
						  .sh_offset = sections[i].sh_offset,
						  .sh_size = sections[i].sh_size };
	for (int i = 0; i < header.e_phnum; i++)
		file->segments[i] = (Elf64_Phdr){ .p_type = segments[i].p_type,
						  .p_flags = segments[i].p_flags,
						  .p_offset = segments[i].p_offset,
						  .p_vaddr = segments[i].p_vaddr,
						  .p_filesz = segments[i].p_filesz };
	return true;
}

static bool read_headers(struct elf_file *file, int fd)
{
	const Elf64_Ehdr *header = &file->header;

	if (is_i386_file(fd))
		return read_i386_headers(file, fd);
	file->address_size = sizeof(u64);
	return read_exactly(fd, &file->header, sizeof(*header), 0) &&
	       !memcmp(header->e_ident, ELFMAG, SELFMAG) &&
	       header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_shnum <= MAX_SECTIONS &&
	       header->e_phnum <= MAX_SEGMENTS &&
	       read_exactly(fd, file->sections, header->e_shnum * sizeof(Elf64_Shdr),
			    header->e_shoff) &&
	       read_exactly(fd, file->segments, header->e_phnum * sizeof(Elf64_Phdr),
			    header->e_phoff);
}

/* Returns 0 unless the address lies in a segment with that permission. */
static u64 file_offset(const struct elf_file *file, u64 address, u32 permission)
{
	for (int i = 0; i < file->header.e_phnum; i++) {
		const Elf64_Phdr *segment = &file->segments[i];

		if (segment->p_type == PT_LOAD && segment->p_flags & permission &&
		    address - segment->p_vaddr < segment->p_filesz)
			return address - segment->p_vaddr + segment->p_offset;
	}
	return 0;
}

/* A register, as in 8@%rdi, 4@%eax or 8@x0; or memory, as in 8@-8(%rbp) or 8@[sp, 24]. */
static bool parse_argument(const char *text, u64 *argument)
{
	const char *at = strchr(text, '@'), *name = at ? strpbrk(at, "erxs") : NULL, *comma;
	size_t length, skip;
	s32 distance;

	if (!name)
		return false;
	length = strcspn(name, ",)] ");
	skip = *name == 'e'; /* eax is the low half of rax */
	comma = strchr(name, ',');
	distance = (s32)strtol(comma ? comma + 1 : at + 1, NULL, 10);
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++) {
		if (strlen(registers[i]) == length &&
		    !memcmp(registers[i] + skip, name + skip, length - skip)) {
			*argument = PROBE_ARGUMENT(i, !!strpbrk(at, "(["), distance);
			return true;
		}
	}
	return false;
}

/* Three addresses, then the provider, the name and the arguments. NULs follow the section. */
static bool add_note(struct probe_notes *notes, const struct elf_file *file, const char *body)
{
	static const char *const names[PROBE_KINDS] = { "batch", "sync", "heap" };
	const char *provider = body + 3 * file->address_size,
		   *name = provider + strlen(provider) + 1;
	struct probe_note note = {};
	u64 addresses[3] = {};

	while (note.kind < PROBE_KINDS && strcmp(name, names[note.kind]) != 0)
		note.kind++;
	if (note.kind == PROBE_KINDS || strcmp(provider, "seatrace") != 0)
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++)
		memcpy(&addresses[i], body + i * file->address_size, file->address_size);
	note.offset = file_offset(file, addresses[0], PF_X);
	note.semaphore = file_offset(file, addresses[2], PF_W);
	if (!note.offset || !note.semaphore || notes->count == MAX_PROBE_NOTES ||
	    (note.kind == PROBE_BATCH && !parse_argument(name + strlen(name) + 1, &note.argument)))
		return false;
	notes->items[notes->count++] = note;
	return true;
}

static bool read_section(struct probe_notes *notes, const struct elf_file *file, int fd,
			 const Elf64_Shdr *section)
{
	char *bytes = xcalloc(1, section->sh_size + 3);
	bool is_good = read_exactly(fd, bytes, section->sh_size, section->sh_offset);

	for (u64 at = 0; is_good && at + sizeof(Elf64_Nhdr) <= section->sh_size;) {
		const Elf64_Nhdr *header = (const void *)(bytes + at);
		u64 body = at + sizeof(*header) + (((u64)header->n_namesz + 3) & ~3ULL);

		at = body + (((u64)header->n_descsz + 3) & ~3ULL);
		if (at <= section->sh_size && header->n_type == NT_STAPSDT &&
		    header->n_namesz == sizeof("stapsdt") &&
		    header->n_descsz > 3 * file->address_size)
			is_good = add_note(notes, file, bytes + body);
	}
	free(bytes);
	return is_good;
}

bool probe_notes__read(struct probe_notes *notes, int fd)
{
	u64 allowance = MAX_NOTE_BYTES;
	struct elf_file file;

	memset(notes, 0, sizeof(*notes));
	if (!read_headers(&file, fd))
		return false;
	for (int i = 0; i < file.header.e_shnum; i++) {
		const Elf64_Shdr *section = &file.sections[i];

		if (section->sh_type != SHT_NOTE || section->sh_size > allowance)
			continue;
		allowance -= section->sh_size;
		if (!read_section(notes, &file, fd, section))
			return false;
	}
	for (u64 i = 0; i < notes->count; i++)
		if (notes->items[i].kind == PROBE_BATCH)
			return true;
	return false;
}
