// SPDX-License-Identifier: BSD-3-Clause
#include "record/probes/collector_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "record/probes/probe_notes.h"
#include "symbols/elf_file.h"
#include "util/file.h"
#include "util/log.h"
#include "util/map.h"

#define COLLECTOR_NAME "libseatrace.so.1"
#define MAX_SECTION_BYTES (1U << 20) /* of all together */

struct file_identity identify_file(int fd)
{
	struct statx status = {};

	statx(fd, "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &status);
	return (struct file_identity){
		.key = hash_bytes(
			(u64[]){ status.stx_dev_major, status.stx_dev_minor, status.stx_ino },
			3 * sizeof(u64)),
		.inode = status.stx_ino,
		.birth = (u64)status.stx_btime.tv_sec * NS_PER_S + status.stx_btime.tv_nsec,
	};
}

typedef bool section_test(Elf *elf, const GElf_Shdr *header, Elf_Data *data, const char *wanted);

static bool any_section(int fd, u32 type, section_test *test, const char *wanted)
{
	Elf_Scn *section = NULL;
	bool found = false;
	GElf_Shdr header;
	Elf_Data *data;
	Elf *elf = open_elf(fd);
	u64 allowance = MAX_SECTION_BYTES;

	while (elf && !found && (section = elf_nextscn(elf, section))) {
		if (!gelf_getshdr(section, &header) || header.sh_type != type ||
		    header.sh_size > allowance)
			continue;
		allowance -= header.sh_size;
		data = elf_getdata(section, NULL);
		found = data && data->d_buf && test(elf, &header, data, wanted);
	}
	elf_end(elf);
	return found;
}

static bool holds_probe(Elf *elf, const GElf_Shdr *header, Elf_Data *data, const char *unused)
{
	static const char probe[] = "seatrace\0batch";

	return memmem(data->d_buf, data->d_size, probe, sizeof(probe));
}

bool is_collector_file(int fd)
{
	return any_section(fd, SHT_NOTE, holds_probe, NULL);
}

bool mapping_lacks_probe(pid_t thread, const struct mapping *mapping)
{
	int fd = procfs__open_mapping(thread, mapping);
	struct probe_notes notes = {};
	u32 in_file, in_memory;
	bool lacks = false;

	if (fd >= 0)
		probe_notes__read(&notes, fd);
	for (u64 i = 0; !lacks && i < notes.count; i++) {
		const struct probe_note *note = &notes.items[i];
		u64 distance = note->offset - mapping->offset;

		/* A probe is a breakpoint in the place of the file's instruction. */
		lacks = note->kind == PROBE_BATCH && distance < mapping->end - mapping->start &&
			pread_fully(fd, &in_file, sizeof(in_file), (off_t)note->offset) ==
				sizeof(in_file) &&
			procfs__read_memory(thread, mapping->start + distance, &in_memory,
					    sizeof(in_memory)) &&
			in_memory == in_file;
	}
	close_fd(&fd);
	return lacks;
}

static bool names_library(Elf *elf, const GElf_Shdr *header, Elf_Data *data, const char *prefix)
{
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(data, i, &entry); i++) {
		const char *name = entry.d_tag == DT_NEEDED
					   ? elf_strptr(elf, header->sh_link, entry.d_un.d_val)
					   : NULL;

		if (name && !strncmp(name, prefix, strlen(prefix)))
			return true;
	}
	return false;
}

bool file_needs_library(int fd, const char *prefix)
{
	return any_section(fd, SHT_DYNAMIC, names_library, prefix);
}

/* Returns the path made absolute, if a collector is there. Frees `path`. */
static char *collector_at(char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char *found = fd >= 0 && is_collector_file(fd) ? realpath(path, NULL) : NULL;

	close_fd(&fd);
	free(path);
	return found;
}

static char *collector_in(const char *folder)
{
	char *program = realpath("/proc/self/exe", NULL), *found;

	if (!program)
		return NULL;
	*strrchr(program, '/') = '\0';
	found = collector_at(xasprintf("%s/../%s/" COLLECTOR_NAME, program, folder));
	free(program);
	return found;
}

char *own_collector_path(void)
{
	/* `make install` leaves a link in the first, wherever LIBDIR is. A build has the second. */
	return collector_in("lib/seatrace") ?: collector_in("lib");
}

char *own_collector32_path(void)
{
	return collector_in("lib32");
}

bool is_32_bit_process(pid_t thread)
{
	char *path = xasprintf("/proc/%d/exe", thread);
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	bool is_32_bit = fd >= 0 && is_i386_file(fd);

	close_fd(&fd);
	free(path);
	return is_32_bit;
}

char *named_collector(pid_t thread)
{
	return procfs__getenv(thread, is_32_bit_process(thread) ? COLLECTOR_VARIABLE_32
								: COLLECTOR_VARIABLE);
}

int choose_collector(char **path)
{
	const char *named = getenv(COLLECTOR_VARIABLE);

	*path = named && *named ? collector_at(xstrdup(named)) : NULL;
	if (*path)
		return 0;
	*path = own_collector_path();
	if (!*path)
		return fail(
			ENOENT,
			"cannot find " COLLECTOR_NAME
			" in ../lib/seatrace or ../lib from this program's folder; name it in " COLLECTOR_VARIABLE);
	if (named && *named)
		log_note(COLLECTOR_VARIABLE " names %s, which is no seatrace collector; using %s",
			 named, *path);
	return 0;
}
