// SPDX-License-Identifier: BSD-3-Clause
#include "record/probes/survey.h"

#include "record/host/capabilities.h"
#include "record/probes/collector_file.h"
#include "record/probes/probe_notes.h"
#include "util/file.h"
#include "util/log.h"

#define DELETED " (deleted)"
#define COLLECTOR_STEM "libseatrace.so"
#define BLOCK_SIZE (1U << 20)
/* A process can map a sparse file of any size. */
#define MAX_BYTES_TO_SEARCH (2ULL << 30)

/* The value in `known_files`; only its address matters. */
static char is_other_file;

struct visit {
	struct survey *survey;
	struct map *known_files;
};

static bool has_collector_name(const struct survey *survey, const char *path)
{
	return strstr(path, "/" COLLECTOR_STEM) ||
	       (survey->named && survey->named_file != NAMED_FOREIGN &&
		!strcmp(path, survey->named));
}

static void visit_mapping(void *context, const struct mapping *mapping)
{
	struct visit *visit = context;
	struct survey *survey = visit->survey;
	size_t length = strlen(mapping->path), suffix = strlen(DELETED);
	u64 key = mapping__key(mapping);
	bool is_deleted = length > suffix && !strcmp(mapping->path + length - suffix, DELETED);
	char *path;
	int fd;

	if (!mapping->is_executable || !mapping->inode)
		return;
	survey->has_libgomp |= !!strstr(mapping->path, "/libgomp");
	if (survey->loaded || map__get(visit->known_files, key))
		return;
	path = xasprintf("%.*s", (int)(length - (is_deleted ? suffix : 0)), mapping->path);
	fd = procfs__open_mapping(survey->thread, mapping);
	if (fd >= 0 ? is_collector_file(fd) : has_collector_name(survey, path)) {
		survey->loaded = xstrdup(path);
		survey->is_deleted = is_deleted;
		survey->is_unreachable = fd < 0;
	} else if (fd >= 0) {
		map__put(visit->known_files, key, &is_other_file);
	}
	close_fd(&fd);
	free(path);
}

static enum named_file judge_named(const struct survey *survey)
{
	bool is_collector;
	int fd;

	if (!survey->named || !*survey->named)
		return NAMED_NOTHING;
	fd = procfs__open_path(survey->thread, survey->named);
	if (fd < 0)
		return fd == -EACCES   ? NAMED_UNREADABLE
		       : fd == -EINVAL ? NAMED_FOREIGN
				       : NAMED_MISSING;
	is_collector = is_collector_file(fd);
	close(fd);
	return is_collector ? NAMED_COLLECTOR : NAMED_FOREIGN;
}

void survey__take(struct survey *survey, pid_t pid, struct map *known_files)
{
	*survey = (struct survey){ .thread = procfs__live_thread(pid) };
	if (!survey->thread)
		return;
	survey->lacking = capabilities__lacking_for_process(survey->thread);
	survey->is_hidden = capabilities__is_process_hidden(survey->thread);
	survey->named = named_collector(survey->thread);
	survey->named_file = judge_named(survey);
	procfs__for_each_mapping(survey->thread, visit_mapping,
				 &(struct visit){ survey, known_files });
}

void survey__deinit(struct survey *survey)
{
	free(survey->loaded);
	free(survey->named);
}

u64 survey__lacking_for_loaded(const struct survey *survey)
{
	if (!survey->is_deleted)
		return CAPABILITY(DAC_READ_SEARCH);
	/* Only /proc/PID/map_files leads to a file that has no name. */
	return survey->lacking |
	       (capabilities__lacking(CAPABILITY(SYS_ADMIN)) ? CAPABILITY(CHECKPOINT_RESTORE) : 0);
}

void warn_of_unreachable_collector(pid_t pid)
{
	pid_t thread = procfs__live_thread(pid);
	struct map known_files = {};
	struct survey survey;

	if (!capabilities__lacking(CAPABILITY(SYS_ADMIN)) &&
	    !capabilities__lacking_for_process(thread))
		return;
	survey__take(&survey, pid, &known_files);
	if (survey.is_unreachable)
		log_warning(
			"cannot open %s, the %scollector of process %d, without %s; its ITT events will be missing",
			survey.loaded, survey.is_deleted ? "deleted " : "", pid,
			capabilities__names(survey__lacking_for_loaded(&survey)).text);
	else if (survey.lacking && !survey.loaded)
		log_warning(
			"cannot look for the collector of process %d without %s; it is recorded only if it uses the one that came with this program",
			pid, capabilities__names(survey.lacking).text);
	survey__deinit(&survey);
	map__free(&known_files);
}

struct loader_search {
	pid_t thread;
	enum itt_loader found;
	u64 searched;
	char *block;
};

/* Symbols may be stripped, but a loader cannot do without these two strings. */
static void search_file(struct loader_search *search, int fd)
{
	const char *variable = is_i386_file(fd) ? COLLECTOR_VARIABLE_32 : COLLECTOR_VARIABLE;
	bool has_variable = false, has_default = false;
	ssize_t size = BLOCK_SIZE;

	/* Blocks overlap, so that no string is missed at a seam. */
	for (off_t at = 0; fd >= 0 && size == BLOCK_SIZE && search->searched < MAX_BYTES_TO_SEARCH;
	     at += BLOCK_SIZE - sizeof(COLLECTOR_VARIABLE)) {
		size = pread_fully(fd, search->block, BLOCK_SIZE, at);
		if (size < 0)
			break;
		search->searched += size;
		has_variable |= !!memmem(search->block, size, variable, sizeof(COLLECTOR_VARIABLE));
		has_default |=
			!!memmem(search->block, size, COLLECTOR_STEM, strlen(COLLECTOR_STEM));
	}
	if (has_variable && search->found != ITT_LOADER_DEFAULT)
		search->found = has_default ? ITT_LOADER_DEFAULT : ITT_LOADER_PLAIN;
}

static void search_mapping(void *context, const struct mapping *mapping)
{
	struct loader_search *search = context;
	int fd;

	if (!mapping->is_executable || !mapping->inode)
		return;
	fd = procfs__open_mapping(search->thread, mapping);
	search_file(search, fd);
	close_fd(&fd);
}

bool file_has_itt_loader(int fd)
{
	struct loader_search search = { .block = xmalloc(BLOCK_SIZE) };

	search_file(&search, fd);
	free(search.block);
	return search.found != ITT_LOADER_NONE;
}

enum itt_loader survey__find_loader(const struct survey *survey)
{
	struct loader_search search = { .thread = survey->thread, .block = xmalloc(BLOCK_SIZE) };

	procfs__for_each_mapping(survey->thread, search_mapping, &search);
	free(search.block);
	return search.found;
}
