// SPDX-License-Identifier: BSD-3-Clause
#include "record/stacks/code_sites.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "record/stacks/fetched_names.h"
#include "symbols/symbol_file.h"
#include "util/file.h"
#include "util/log.h"

#define MAX_MODULES 256
#define MAX_MODULE_BYTES (256U << 20)
#define MAX_SITES (1U << 18)
#define MAX_KALLSYMS_BYTES (64U << 20)
#define KERNEL_MODULE "[kernel]"
#define VDSO_MODULE "[vdso]"
#define UNKNOWN "[unknown]"

/* Both are NULL for what is no ELF file. */
struct module {
	struct symbol_file *symbols;
	struct unwind_table *table;
};

struct code_sites {
	struct stack_writer *writer;
	struct symbol_file *kernel;
	struct map modules; /* by file key */
	size_t module_bytes;
	struct map known; /* struct code_site, by hash of the file's key and the offset */
	struct jit_maps jit_maps;
	struct fetched_names fetched_names;
};

struct code_sites *code_sites__new(struct stack_writer *writer)
{
	struct code_sites *sites = xcalloc(1, sizeof(*sites));
	byte_vec text = {};

	sites->writer = sites->jit_maps.writer = writer;
	read_file_at(AT_FDCWD, "/proc/kallsyms", MAX_KALLSYMS_BYTES, &text);
	sites->kernel = symbol_file__parse(text.count ? (char *)text.items : "", SYMBOLS_OF_KERNEL);
	vec_free(&text);
	if (!symbol_file__bytes(sites->kernel))
		log_warning(
			"kernel functions will have no names, since /proc/kallsyms hides their addresses; that takes CAP_SYSLOG, and kernel.kptr_restrict below 2");
	return sites;
}

static void forget_modules(struct code_sites *sites)
{
	map_for_each(entry, &sites->modules) {
		struct module *module = entry->value;

		symbol_file__free(module->symbols);
		unwind_table__free(module->table);
	}
	map__free_values(&sites->modules);
	sites->module_bytes = 0;
}

void code_sites__free(struct code_sites *sites)
{
	if (!sites)
		return;
	forget_modules(sites);
	map__free_values(&sites->known);
	jit_maps__clear(&sites->jit_maps);
	fetched_names__deinit(&sites->fetched_names);
	symbol_file__free(sites->kernel);
	free(sites);
}

static void copy_if_vdso(void *fd, const struct mapping *mapping)
{
	if (!strcmp(mapping->path, VDSO_MODULE))
		write_fully(*(int *)fd, (void *)mapping->start, mapping->end - mapping->start);
}

/* Every 64-bit process has the same one as we do. */
static int open_vdso(void)
{
	int fd = memfd_create("vdso", MFD_CLOEXEC);

	procfs__for_each_mapping(getpid(), copy_if_vdso, &fd);
	return fd;
}

static int keep_if_mapped(int fd, const struct mapping *mapping)
{
	struct stat file;

	if (fd >= 0 && (fstat(fd, &file) || file.st_ino != mapping->inode))
		close_fd(&fd);
	return fd;
}

/* A process that has ended has no view of the files left, but its parent's or ours may do. */
static int open_file(const struct address_space *space, const struct mapping *mapping,
		     pid_t *viewer)
{
	const pid_t viewers[] = { procfs__live_thread(space->pid), space->parent, getpid() };
	int fd;

	*viewer = getpid();
	if (!strcmp(mapping->path, VDSO_MODULE))
		return open_vdso();
	*viewer = viewers[0];
	fd = keep_if_mapped(procfs__open_mapping(*viewer, mapping), mapping);
	for (size_t i = 0; fd < 0 && i < ARRAY_SIZE(viewers); i++) {
		*viewer = viewers[i];
		fd = keep_if_mapped(procfs__open_path(*viewer, mapping->path), mapping);
	}
	return fd;
}

/* Returns NULL if the file cannot be opened; through another process it still may be. */
static const struct module *find_module(struct code_sites *sites, const struct address_space *space,
					const struct code_range *range)
{
	struct module *module = map__get(&sites->modules, range->file_key);
	pid_t viewer;
	int fd;

	if (module)
		return module;
	fd = open_file(space, &range->mapping, &viewer);
	if (fd < 0)
		return NULL;
	if (sites->modules.count >= MAX_MODULES || sites->module_bytes > MAX_MODULE_BYTES)
		forget_modules(sites);
	module = map__get_or_make(&sites->modules, range->file_key, sizeof(*module));
	module->table = unwind_table__read(fd);
	module->symbols = symbol_file__read(fd, range->mapping.path,
					    &(struct file_opener){ procfs__open_as, NULL, viewer });
	sites->module_bytes += module->symbols ? symbol_file__bytes(module->symbols) : 0;
	sites->module_bytes += module->table ? unwind_table__bytes(module->table) : 0;
	close(fd);
	return module;
}

static u64 site_key(u64 file_key, u64 offset, u64 space_serial)
{
	const u64 parts[] = { file_key, offset, space_serial };

	return hash_bytes(parts, sizeof(parts));
}

static struct code_site remember(struct code_sites *sites, u64 key, struct code_site site)
{
	if (sites->known.count >= MAX_SITES)
		map__free_values(&sites->known);
	map__put(&sites->known, key, xmemdup(&site, sizeof(site)));
	return site;
}

struct code_site code_sites__in_kernel(struct code_sites *sites, u64 address)
{
	u64 key = site_key(0, address, 0);
	struct code_site site = {}, *known = map__get(&sites->known, key);
	char *name;

	if (known)
		return *known;
	/* A bare address would tell every reader of the trace where the kernel lies. */
	name = symbol_file__name_at(sites->kernel, address) ?: xstrdup(UNKNOWN);
	site.frame = stack_writer__frame(sites->writer, name, KERNEL_MODULE, FRAME_IS_KERNEL, 0);
	site.is_scheduler = !strcmp(name, "__schedule");
	free(name);
	return remember(sites, key, site);
}

static struct code_site in_no_file(struct code_sites *sites, const struct address_space *space,
				   u64 address)
{
	struct jit_site site = jit_maps__find(&sites->jit_maps, space, address);

	return (struct code_site){ .frame = site.frame, .is_trampoline = site.is_in_python };
}

/* Code without a symbol is named by where its function starts, so that its samples add up. */
static u32 frame_in_module(struct code_sites *sites, const struct module *module, const char *path,
			   u64 address)
{
	struct frame_facts frame = { .module = path, .build_id = "" };
	char *name = NULL;
	u32 id;

	if (module) {
		frame.build_id = symbol_file__build_id(module->symbols);
		name = symbol_file__name_at(module->symbols, address);
	}
	if (name) {
		frame.function = name;
		id = stack_writer__find_frame(sites->writer, &frame);
	} else {
		address = module ? unwind_table__function_at(module->table, address) : address;
		frame.function = name =
			xasprintf("%s+0x%" PRIx64, basename(path), (uint64_t)address);
		id = fetched_names__add(&sites->fetched_names, sites->writer, &frame, address);
	}
	free(name);
	return id;
}

static bool is_in_file(const struct mapping *mapping)
{
	static const char *const not_files[] = {
		"//anon", "/anon_hugepage", "/dev/zero", "/memfd:",
		"/SYSV",  "[anon",	    "[heap]",	 "[stack]"
	};

	for (size_t i = 0; i < ARRAY_SIZE(not_files); i++)
		if (!strncmp(mapping->path, not_files[i], strlen(not_files[i])))
			return false;
	return *mapping->path;
}

struct code_site code_sites__in_range(struct code_sites *sites, const struct address_space *space,
				      const struct code_range *range, u64 address)
{
	const char *path = range->mapping.path;
	u64 offset = address - range->mapping.start + range->mapping.offset;
	u64 key = site_key(range->file_key, offset, 0), key_if_unread;
	struct code_site site = {}, *known = map__get(&sites->known, key);
	const struct module *module;
	bool is_elf;

	if (known)
		return *known;
	if (!is_in_file(&range->mapping))
		return in_no_file(sites, space, address);
	key_if_unread = site_key(range->file_key, offset, space->serial);
	known = map__get(&sites->known, key_if_unread);
	if (known)
		return *known;
	module = find_module(sites, space, range);
	is_elf = module && module->table && module->symbols;
	if (is_elf) {
		offset = unwind_table__address_of(module->table, offset);
		site.rule = unwind_table__rule_at(module->table, offset);
	}
	site.frame = frame_in_module(sites, is_elf ? module : NULL, path, offset);
	return remember(sites, module ? key : key_if_unread, site);
}

u32 code_sites__unknown_frame(struct code_sites *sites)
{
	return stack_writer__frame(sites->writer, UNKNOWN, UNKNOWN, 0, 0);
}

void code_sites__name_late(struct code_sites *sites, bool is_end)
{
	jit_maps__name_late(&sites->jit_maps, is_end);
	if (is_end)
		fetched_names__fetch(&sites->fetched_names, sites->writer);
}
