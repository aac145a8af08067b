// SPDX-License-Identifier: BSD-3-Clause
#include "symbols/unwind_table.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>

#include "symbols/elf_file.h"
#include "util/vec.h"

/* As DWARF numbers them. */
#ifdef __aarch64__
#define REGISTER_FP 29
#define REGISTER_SP 31
#else
#define REGISTER_FP 6
#define REGISTER_SP 7
#endif

#define MAX_SEGMENTS 64
#define MAX_CFI_BYTES (64U << 20)

/* How .eh_frame_hdr starts, in the one encoding that linkers use. */
static const u8 index_start[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
				  DW_EH_PE_datarel | DW_EH_PE_sdata4 };
#define INDEX_HEADER_SIZE 12

/* Both count from the start of .eh_frame_hdr. */
struct index_entry {
	s32 function, rules;
};

struct unwind_table {
	Elf *elf;
	Dwarf_CFI *cfi; /* NULL if the file has none */
	size_t cfi_bytes;
	VEC(GElf_Phdr) segments;
	u64 index_address;
	VEC(struct index_entry) index; /* in order of address */
};

/* What libdw will read; 0 without .eh_frame, where it would take the rest of the file. */
static size_t measure_cfi(Elf *elf)
{
	Elf_Scn *section = NULL;
	size_t names, bytes = 0;
	bool has_frames = false;
	GElf_Shdr header;

	if (elf_getshdrstrndx(elf, &names))
		return 0;
	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
		const char *name = elf_strptr(elf, names, header.sh_name) ?: "";

		if (!strncmp(name, ".eh_frame", 9))
			bytes += MIN(header.sh_size, MAX_CFI_BYTES);
		has_frames |= !strcmp(name, ".eh_frame") && header.sh_type != SHT_NOBITS;
	}
	return has_frames && bytes < MAX_CFI_BYTES ? bytes : 0;
}

/* libdw tells where a rule starts, but not where its function does. */
static void read_index(struct unwind_table *table)
{
	Elf_Scn *section = find_section(table->elf, ".eh_frame_hdr");
	const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
	GElf_Shdr header;

	if (!data || !data->d_buf || data->d_size < INDEX_HEADER_SIZE ||
	    memcmp(data->d_buf, index_start, sizeof(index_start)) != 0 ||
	    !gelf_getshdr(section, &header))
		return;
	table->index_address = header.sh_addr;
	vec_append(&table->index, (const u8 *)data->d_buf + INDEX_HEADER_SIZE,
		   (data->d_size - INDEX_HEADER_SIZE) / sizeof(struct index_entry));
}

struct unwind_table *unwind_table__read(int fd)
{
	struct unwind_table *table;
	GElf_Phdr segment;
	Elf *elf = open_elf(fd);

	if (!elf)
		return NULL;
	table = xcalloc(1, sizeof(*table));
	table->elf = elf;
	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			vec_push(&table->segments, segment);
	table->cfi_bytes = gelf_getclass(elf) == ELFCLASS64 ? measure_cfi(elf) : 0;
	if (table->cfi_bytes)
		table->cfi = dwarf_getcfi_elf(elf);
	if (table->cfi)
		read_index(table);
	elf_cntl(elf, ELF_C_FDDONE);
	return table;
}

void unwind_table__free(struct unwind_table *table)
{
	if (!table)
		return;
	dwarf_cfi_end(table->cfi);
	elf_end(table->elf);
	vec_free(&table->segments);
	vec_free(&table->index);
	free(table);
}

size_t unwind_table__bytes(const struct unwind_table *table)
{
	return table->cfi_bytes;
}

u64 unwind_table__address_of(const struct unwind_table *table, u64 offset)
{
	vec_for_each(segment, &table->segments)
		if (offset - segment->p_offset < segment->p_filesz)
			return offset - segment->p_offset + segment->p_vaddr;
	return offset;
}

u64 unwind_table__function_at(struct unwind_table *table, u64 address)
{
	s64 offset = (s64)(address - table->index_address);
	size_t low = 0, high = table->index.count;
	Dwarf_Frame *frame;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (table->index.items[middle].function <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	/* The index does not tell where a function ends. */
	if (!low || dwarf_cfi_addrframe(table->cfi, address, &frame))
		return address;
	free(frame);
	return table->index_address + table->index.items[low - 1].function;
}

/* Sets `offset` if the register is saved in the frame. Returns false if it has no value. */
static bool find_saved(Dwarf_Frame *frame, int number, s32 *offset)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, room, &ops, &count))
		return false;
	if (count == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst)
		*offset = (s32)ops[1].number;
	return count || !ops;
}

static struct unwind_rule rule_of(Dwarf_Frame *frame)
{
	int return_register = dwarf_frame_info(frame, NULL, NULL, NULL);
	struct unwind_rule rule = {};
	Dwarf_Op *base;
	size_t count;

	if (return_register < 0 || dwarf_frame_cfa(frame, &base, &count) || count != 1 ||
	    base->atom != DW_OP_bregx ||
	    (base->number != REGISTER_SP && base->number != REGISTER_FP))
		return rule;
	rule.kind = base->number == REGISTER_SP ? UNWIND_FROM_SP : UNWIND_FROM_FP;
	rule.frame_size = (s32)base->number2;
	find_saved(frame, REGISTER_FP, &rule.fp_offset);
	if (!find_saved(frame, return_register, &rule.return_offset))
		rule.kind = UNWIND_OUTERMOST;
	return rule;
}

struct unwind_rule unwind_table__rule_at(struct unwind_table *table, u64 address)
{
	struct unwind_rule rule = {};
	Dwarf_Frame *frame;

	if (table->cfi && !dwarf_cfi_addrframe(table->cfi, address, &frame)) {
		rule = rule_of(frame);
		free(frame);
	}
	return rule;
}
