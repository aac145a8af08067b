// SPDX-License-Identifier: BSD-3-Clause
#include "symbols/symbol_file.h"

#include <archive.h>
#include <ctype.h>
#include <elfutils/libdwelf.h>
#include <limits.h>
#include <sys/mman.h>
#include <zlib.h>

#include "symbols/demangle.h"
#include "symbols/elf_file.h"
#include "symbols/go_table.h"
#include "util/file.h"
#include "util/vec.h"

#define DEBUG_FOLDER "/usr/lib/debug"
#define MAX_BUILD_ID_BYTES 64
#define MAX_TABLE_BYTES (256U << 20)
#define MAX_MINI_DEBUG_BYTES (64U << 20)
#define MAX_CHECKED_BYTES (1U << 30)
#define MAX_GO_MODULE_BYTES 4096
/* The kernel gives no sizes. Code that came after its list must not take a far name. */
#define MAX_KERNEL_FUNCTION (64U << 10)

struct symbol {
	u64 address;
	u64 size;
	size_t name; /* where in `names` */
	u32 rank;    /* among aliases, the highest is shown */
	bool is_indirect;
};

struct build_id {
	char text[2 * MAX_BUILD_ID_BYTES + 1];
};

struct symbol_file {
	VEC(struct symbol) symbols;
	byte_vec names;
	struct build_id build_id;
	u64 bytes_read;
	bool has_full_table;
	bool is_list;
};

static struct build_id read_build_id(Elf *elf)
{
	struct build_id id = {};
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);

	for (ssize_t i = 0; i < size && size <= MAX_BUILD_ID_BYTES; i++)
		snprintf(id.text + 2 * i, 3, "%02x", ((const u8 *)bytes)[i]);
	return id;
}

static Elf_Data *read_section(struct symbol_file *file, Elf_Scn *section, size_t limit)
{
	GElf_Shdr header;
	Elf_Data *data;

	if (!section || !gelf_getshdr(section, &header) || header.sh_size > limit)
		return NULL;
	file->bytes_read += header.sh_size;
	data = elf_getdata(section, NULL);
	return data && data->d_buf ? data : NULL;
}

static void read_table(struct symbol_file *file, Elf_Data *table, const Elf_Data *strings)
{
	size_t base = file->names.count;
	GElf_Sym entry;

	vec_append(&file->names, strings->d_buf, strings->d_size);
	vec_push(&file->names, '\0');
	for (int i = 0; gelf_getsym(table, i, &entry); i++) {
		int type = GELF_ST_TYPE(entry.st_info);
		const char *name = (const char *)file->names.items + base;

		if ((type != STT_FUNC && type != STT_GNU_IFUNC) || entry.st_shndx == SHN_UNDEF ||
		    entry.st_name >= strings->d_size || !name[entry.st_name])
			continue;
		vec_push(&file->symbols,
			 (struct symbol){ entry.st_value, entry.st_size, base + entry.st_name,
					  4 * !!entry.st_size + 2 * (name[entry.st_name] != '_') +
						  (GELF_ST_BIND(entry.st_info) != STB_LOCAL),
					  type == STT_GNU_IFUNC });
	}
}

static void read_tables(struct symbol_file *file, Elf *elf)
{
	bool has_dynamic_table = false;
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	/* A file has at most one table of each type. */
	while (!file->has_full_table && (section = elf_nextscn(elf, section))) {
		Elf_Data *table, *strings;

		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB &&
		     (header.sh_type != SHT_DYNSYM || has_dynamic_table)))
			continue;
		table = read_section(file, section, MAX_TABLE_BYTES);
		strings = read_section(file, elf_getscn(elf, header.sh_link), MAX_TABLE_BYTES);
		if (table && strings)
			read_table(file, table, strings);
		has_dynamic_table |= header.sh_type == SHT_DYNSYM;
		file->has_full_table = table && strings && header.sh_type == SHT_SYMTAB;
		if (header.sh_type == SHT_SYMTAB)
			break;
	}
}

static Elf_Data *read_named_section(struct symbol_file *file, Elf *elf, const char *name,
				    size_t limit)
{
	return read_section(file, find_section(elf, name), limit);
}

/* libdw's function for this would read a section of any size. */
static const char *read_debug_link(struct symbol_file *file, Elf *elf, u32 *crc)
{
	const Elf_Data *data = read_named_section(file, elf, ".gnu_debuglink", PATH_MAX);

	if (!data || data->d_size < sizeof(*crc) || !memchr(data->d_buf, '\0', data->d_size))
		return NULL;
	memcpy(crc, (const u8 *)data->d_buf + data->d_size - sizeof(*crc), sizeof(*crc));
	return data->d_buf;
}

static u32 checksum_of(struct symbol_file *file, int fd)
{
	u8 block[16 << 10];
	u32 crc = 0;
	ssize_t got;

	for (off_t at = 0;
	     at < MAX_CHECKED_BYTES && (got = pread_fully(fd, block, sizeof(block), at)) > 0;
	     at += got) {
		crc = crc32(crc, block, got);
		file->bytes_read += got;
	}
	return crc;
}

/* Returns the descriptor of a file in memory, or -1. */
static int unpack_xz(struct symbol_file *file, const Elf_Data *packed)
{
	struct archive *archive = archive_read_new();
	int fd = memfd_create("symbols", MFD_CLOEXEC);
	struct archive_entry *entry;
	la_ssize_t got = -1;
	u8 block[16 << 10];

	archive_read_support_filter_xz(archive);
	archive_read_support_format_raw(archive);
	if (!archive_read_open_memory(archive, packed->d_buf, packed->d_size) &&
	    !archive_read_next_header(archive, &entry))
		while ((got = archive_read_data(archive, block, sizeof(block))) > 0 &&
		       archive_filter_bytes(archive, 0) <= MAX_MINI_DEBUG_BYTES &&
		       !write_fully(fd, block, got))
			file->bytes_read += got;
	archive_read_free(archive);
	if (got)
		close_fd(&fd);
	return fd;
}

/* The Red Hat family leaves an ELF file here, with the functions that are not exported. */
static void read_mini_debug_info(struct symbol_file *file, Elf *elf)
{
	const Elf_Data *packed =
		read_named_section(file, elf, ".gnu_debugdata", MAX_MINI_DEBUG_BYTES);
	int fd = packed ? unpack_xz(file, packed) : -1;
	Elf *inner = open_elf(fd);

	if (inner)
		read_tables(file, inner);
	elf_end(inner);
	close_fd(&fd);
}

static void read_go_table(struct symbol_file *file, Elf *elf)
{
	const Elf_Data *data =
		read_named_section(file, elf, ".gopclntab", MAX_TABLE_BYTES)
			?: read_named_section(file, elf, ".data.rel.ro.gopclntab", MAX_TABLE_BYTES);
	const Elf_Data *module = read_named_section(file, elf, ".go.module", MAX_GO_MODULE_BYTES);
	struct function_symbol function;
	size_t base = file->names.count;
	struct go_table table;

	if (!data)
		return;
	table = (struct go_table){ data->d_buf, data->d_size,
				   module ? go_module__text(module->d_buf, module->d_size) : 0 };
	/* Copied whole, so that no number of functions with one long name takes more. */
	vec_append(&file->names, table.data, table.size);
	vec_push(&file->names, '\0');
	for (size_t i = 0; go_table__function(&table, i, &function); i++)
		vec_push(&file->symbols,
			 (struct symbol){ function.address, function.size,
					  base + ((const u8 *)function.name - table.data) });
}

/* Frees `path`. Without a build id, only the debug link's checksum tells that the file fits. */
static void try_debug_file(struct symbol_file *file, const struct file_opener *opener, u32 crc,
			   char *path)
{
	int fd = file->has_full_table ? -1 : opener->open(opener->context, opener->pid, path);
	Elf *elf = open_elf(fd);

	if (elf && !strcmp(read_build_id(elf).text, file->build_id.text) &&
	    (*file->build_id.text || checksum_of(file, fd) == crc))
		read_tables(file, elf);
	elf_end(elf);
	close_fd(&fd);
	free(path);
}

/* The places that GDB looks in. */
static void read_debug_file(struct symbol_file *file, Elf *elf, const char *path,
			    const struct file_opener *opener)
{
	const char *id = file->build_id.text, *slash = strrchr(path, '/'), *link;
	int folder = slash ? (int)(slash - path) : 0;
	u32 crc = 0;

	if (*id)
		try_debug_file(file, opener, crc,
			       xasprintf(DEBUG_FOLDER "/.build-id/%.2s/%s.debug", id, id + 2));
	link = read_debug_link(file, elf, &crc);
	if (!link)
		return;
	try_debug_file(file, opener, crc, xasprintf("%.*s/%s", folder, path, link));
	try_debug_file(file, opener, crc, xasprintf("%.*s/.debug/%s", folder, path, link));
	try_debug_file(file, opener, crc, xasprintf(DEBUG_FOLDER "%.*s/%s", folder, path, link));
}

static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return COMPARE(a->address, b->address) ?: COMPARE(a->rank, b->rank) ?: COMPARE(b->name, a->name);
}

struct symbol_file *symbol_file__read(int fd, const char *path, const struct file_opener *opener)
{
	Elf *elf = open_elf(fd);
	struct symbol_file *file;

	if (!elf)
		return NULL;
	file = xcalloc(1, sizeof(*file));
	file->build_id = read_build_id(elf);
	read_tables(file, elf);
	if (opener)
		read_debug_file(file, elf, path, opener);
	if (!file->has_full_table)
		read_mini_debug_info(file, elf);
	if (!file->has_full_table)
		read_go_table(file, elf);
	elf_end(elf);
	vec_sort(&file->symbols, compare_symbols);
	return file;
}

static void parse_line(struct symbol_file *file, const char *line, const char *end,
		       enum symbol_list list)
{
	struct symbol symbol = { .name = file->names.count, .rank = file->symbols.count };
	char *at;

	if (!isxdigit((u8)*line))
		return;
	symbol.address = strtoull(line, &at, 16);
	if (!symbol.address || *at != ' ')
		return;
	if (list == SYMBOLS_OF_JIT && isxdigit((u8)at[1])) {
		symbol.size = strtoull(at, &at, 16);
	} else if (list == SYMBOLS_OF_KERNEL && strchr("tTwW", at[1])) {
		at += 2;
		end = at + strcspn(at, "\t\n"); /* a module's name may follow */
		symbol.size = MAX_KERNEL_FUNCTION;
	}
	if (!symbol.size || *at++ != ' ' || at == end)
		return;
	vec_append(&file->names, at, (size_t)(end - at));
	vec_push(&file->names, '\0');
	vec_push(&file->symbols, symbol);
}

static bool reaches(const struct symbol *symbol, const struct symbol *next)
{
	return next->address - symbol->address < symbol->size;
}

/* Of two that overlap, the later line counts: a JIT compiler reuses its memory. */
static void drop_overwritten(struct symbol_file *file)
{
	struct symbol *kept = file->symbols.items;
	size_t count = 0;

	vec_for_each(symbol, &file->symbols) {
		if (count && reaches(&kept[count - 1], symbol)) {
			if (kept[count - 1].rank > symbol->rank)
				continue;
			count--;
		}
		kept[count++] = *symbol;
	}
	file->symbols.count = count;
}

struct symbol_file *symbol_file__parse(const char *text, enum symbol_list list)
{
	struct symbol_file *file = xcalloc(1, sizeof(*file));

	for (const char *end; (end = strchr(text, '\n')); text = end + 1)
		parse_line(file, text, end, list);
	file->is_list = true;
	vec_sort(&file->symbols, compare_symbols);
	if (list == SYMBOLS_OF_JIT)
		drop_overwritten(file);
	return file;
}

size_t symbol_file__bytes(const struct symbol_file *file)
{
	return file->symbols.count * sizeof(struct symbol) + file->names.count;
}

u64 symbol_file__bytes_read(const struct symbol_file *file)
{
	return file->bytes_read;
}

void symbol_file__free(struct symbol_file *file)
{
	if (!file)
		return;
	vec_free(&file->symbols);
	vec_free(&file->names);
	free(file);
}

const char *symbol_file__build_id(const struct symbol_file *file)
{
	return file->build_id.text;
}

bool symbol_file__has_full_table(const struct symbol_file *file)
{
	return file->has_full_table;
}

bool symbol_file__function(const struct symbol_file *file, size_t index,
			   struct function_symbol *function)
{
	const struct symbol *symbol;

	if (index >= file->symbols.count)
		return false;
	symbol = &file->symbols.items[index];
	*function = (struct function_symbol){ (const char *)file->names.items + symbol->name,
					      symbol->address, symbol->size, symbol->is_indirect };
	return true;
}

bool symbol_file__function_at(const struct symbol_file *file, u64 address,
			      struct function_symbol *function)
{
	size_t count = vec_count_while(symbol, &file->symbols, symbol->address <= address);

	return count && symbol_file__function(file, count - 1, function) &&
	       address - function->address < MAX(function->size, 1);
}

char *symbol_file__name_at(const struct symbol_file *file, u64 address)
{
	struct function_symbol function;
	char *name;

	if (!symbol_file__function_at(file, address, &function))
		return NULL;
	name = xasprintf("%.*s", MAX_PLAIN_LENGTH, function.name);
	if (!file->is_list)
		name[strcspn(name, "@")] = '\0'; /* its version */
	return demangle(name);
}
