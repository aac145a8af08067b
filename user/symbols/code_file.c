// SPDX-License-Identifier: BSD-3-Clause
#include "symbols/code_file.h"

#include <elfutils/libdw.h>

#include "symbols/elf_file.h"
#include "symbols/x86.h"
#include "util/file.h"
#include "util/log.h"

#define MAX_FUNCTION_BYTES (16U << 20)

enum {
	BYTE_STARTS_INSTRUCTION = 1,
	BYTE_IS_JUMPED_TO = 2
};

static bool is_go(Elf *elf)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	while (!elf_getshdrstrndx(elf, &names) && (section = elf_nextscn(elf, section))) {
		const char *name = gelf_getshdr(section, &header)
					   ? elf_strptr(elf, names, header.sh_name)
					   : NULL;

		if (name && (strstr(name, ".gopclntab") || !strcmp(name, ".go.buildinfo") ||
			     !strcmp(name, ".note.go.buildid")))
			return true;
	}
	return false;
}

int code_file__init(struct code_file *file, int fd, const char *path,
		    const struct file_opener *opener)
{
	GElf_Ehdr header;

	*file = (struct code_file){ .fd = fd, .symbols = symbol_file__read(fd, path, opener) };
	file->elf = file->symbols ? open_elf(fd) : NULL;
	if (!file->elf || !gelf_getehdr(file->elf, &header) ||
	    (header.e_type != ET_EXEC && header.e_type != ET_DYN))
		return fail(
			ENOEXEC,
			"%s is no ELF program or library; if it is a script, name the program that it runs",
			path);
	if (header.e_machine != EM_X86_64 || header.e_ident[EI_CLASS] != ELFCLASS64)
		return fail(
			ENOEXEC,
			"%s is not for x86-64, the only code that -u reads; build it with -finstrument-functions instead",
			path);
	if (is_go(file->elf))
		return fail(
			ENOTSUP,
			"%s was built by Go, whose calls move between stacks and threads and cannot be paired; use Go's runtime/trace",
			path);
	return 0;
}

void code_file__deinit(struct code_file *file)
{
	elf_end(file->elf);
	symbol_file__free(file->symbols);
}

u64 code_file__offset_of(const struct code_file *file, u64 address, u64 size)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    size <= segment.p_filesz &&
		    address - segment.p_vaddr <= segment.p_filesz - size)
			return address - segment.p_vaddr + segment.p_offset;
	return 0;
}

/* Returns false at the first instruction that is not known. */
static bool walk(const struct function_symbol *function, const u8 *code, u8 *marks,
		 way_out_vec *ways)
{
	struct x86_instruction step;
	bool has_read_table = false;

	for (u64 at = 0; at < function->size; at += step.length) {
		struct way_out way = { .address = function->address + at };
		u64 target;

		if (!x86__decode(code + at, function->size - at, &step))
			return false;
		marks[at] |= BYTE_STARTS_INSTRUCTION;
		target = at + step.length + step.distance;
		if (step.kind == X86_JUMP || step.kind == X86_BRANCH) {
			way.kind = step.kind == X86_JUMP ? WAY_JUMP : WAY_BRANCH;
			way.target = function->address + target;
			if (target && target < function->size)
				marks[target] |= BYTE_IS_JUMPED_TO;
			else if (step.can_be_probed)
				vec_push(ways, way);
		} else if (step.kind == X86_RETURN ||
			   (step.kind == X86_INDIRECT_JUMP && !has_read_table)) {
			way.kind = step.kind == X86_RETURN ? WAY_RETURN : WAY_INDIRECT;
			if (step.can_be_probed)
				vec_push(ways, way);
		}
		if (step.kind != X86_OTHER)
			has_read_table = step.kind == X86_TABLE_LOAD;
	}
	return true;
}

/*
 * A probe in the middle of an instruction would break every process that runs it. So each byte
 * must decode, the last instruction must end with the function, and each jump must hit a start.
 */
const char *code_file__find_ways_out(const struct code_file *file,
				     const struct function_symbol *function, way_out_vec *ways)
{
	u64 size = function->size, offset = code_file__offset_of(file, function->address, size);
	const char *problem = NULL;
	u8 *code;

	ways->count = 0;
	if (!size || size > MAX_FUNCTION_BYTES || !offset)
		return "its symbol does not say where its code ends";
	code = xcalloc(2, size);
	if (pread_fully(file->fd, code, size, (off_t)offset) != (ssize_t)size)
		problem = "the file is cut off";
	else if (!walk(function, code, code + size, ways) ||
		 memchr(code + size, BYTE_IS_JUMPED_TO, size))
		problem = "it holds data, or instructions that seatrace does not know";
	free(code);
	return problem;
}

bool code_file__can_probe(const struct code_file *file, u64 address)
{
	struct x86_instruction first;
	u8 code[16];
	ssize_t size = pread_fully(file->fd, code, sizeof(code),
				   (off_t)code_file__offset_of(file, address, 1));

	return size > 0 && x86__decode(code, size, &first) && first.can_be_probed;
}

static int stop_at_inlined(Dwarf_Die *function, void *wanted)
{
	const char *name = dwarf_diename(function);

	return name && !strcmp(name, wanted) && dwarf_func_inline(function) > 0 ? DWARF_CB_ABORT
										: DWARF_CB_OK;
}

bool code_file__has_inlined(const struct code_file *file, const char *name)
{
	Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	Dwarf_CU *unit = NULL;
	bool found = false;
	Dwarf_Die root;

	while (dwarf && !found && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL))
		found = dwarf_getfuncs(&root, stop_at_inlined, (void *)name, 0) > 0;
	dwarf_end(dwarf);
	return found;
}
