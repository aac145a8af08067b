// SPDX-License-Identifier: BSD-3-Clause
#include "record/probes/binaries.h"

#include <glob.h>

#include "util/log.h"

#define DELETED " (deleted)"

struct walk {
	const struct binary_search *search;
	const char *binary; /* NULL for any */
	pid_t thread;	    /* whose view of the files is used */
	struct map seen;    /* by mapping */
	int error;
};

/* libfoo and libfoo.so both stand for libfoo.so.1.2. */
static bool is_named(const char *path, const char *binary)
{
	const char *name = basename(path);
	size_t length = strlen(binary);

	if (strchr(binary, '/'))
		return !strcmp(path, binary);
	return !strncmp(name, binary, length) && (!name[length] || name[length] == '.');
}

static void visit_mapping(void *context, const struct mapping *mapping)
{
	struct walk *walk = context;
	char *path, *deleted;
	int fd = -1;

	if (walk->error || !mapping->is_executable || !mapping->inode ||
	    map__get(&walk->seen, mapping__key(mapping)))
		return;
	path = xstrdup(mapping->path);
	deleted = strstr(path, DELETED);
	if (deleted)
		*deleted = '\0';
	if (!walk->binary || is_named(path, walk->binary))
		fd = procfs__open_mapping(walk->thread, mapping);
	if (fd >= 0) {
		map__put(&walk->seen, mapping__key(mapping), walk);
		walk->error = walk->search->visit(walk->search->context, fd, path, walk->thread);
	}
	free(path);
}

static void walk_process(struct walk *walk, pid_t pid)
{
	const struct launch *launch = walk->search->options->launch;

	walk->thread = procfs__live_thread(pid);
	if (walk->thread && !(launch && launch->pid == pid))
		procfs__for_each_mapping(walk->thread, visit_mapping, walk);
}

static void walk_roots(struct walk *walk)
{
	vec_for_each(root, &walk->search->targets->roots)
		walk_process(walk, root->pid);
}

/* Returns the real path, for free(); or NULL. */
static char *find_file(const char *binary)
{
	const char *folder = strchr(binary, '/') ? NULL : getenv("PATH");
	char *found = NULL;

	while (folder && !found) {
		const char *end = strchrnul(folder, ':');
		char *path = xasprintf("%.*s/%s", (int)(end - folder), folder, binary);

		found = access(path, X_OK) ? NULL : realpath(path, NULL);
		folder = *end ? end + 1 : NULL;
		free(path);
	}
	return found ?: realpath(binary, NULL);
}

int binary_search__by_name(const struct binary_search *search, const char *binary,
			   const char *option)
{
	struct walk walk = { .search = search, .binary = binary };
	char *path = find_file(binary);
	int fd;

	/* What a target maps comes first: the file of that name may be another by now. */
	walk_roots(&walk);
	if (!walk.seen.count && path) {
		walk.binary = path;
		walk_roots(&walk);
	}
	if (!walk.seen.count) {
		fd = path ? procfs__open_path(getpid(), path) : -ENOENT;
		if (fd >= 0)
			walk.error = search->visit(search->context, fd, path, getpid());
		else
			walk.error = fail(
				-fd,
				"cannot open %s: %s; %s takes a path, a program on PATH or, with -p, a file that the process maps",
				binary, fd == -EINVAL ? "it is no regular file" : strerror(-fd),
				option);
	}
	map__free(&walk.seen);
	free(path);
	return walk.error;
}

static int visit_if_there(const struct binary_search *search, const char *name)
{
	char *path = find_file(name);
	int fd = path ? procfs__open_path(getpid(), path) : -ENOENT;
	int err = fd < 0 ? 0 : search->visit(search->context, fd, path, getpid());

	free(path);
	return err;
}

int binary_search__in_targets(const struct binary_search *search)
{
	const struct launch *launch = search->options->launch;
	struct walk walk = { .search = search };

	walk_roots(&walk);
	vec_for_each(pid, &search->targets->adopted)
		walk_process(&walk, *pid);
	map__free(&walk.seen);
	if (walk.error || !launch)
		return walk.error;
	return visit_if_there(search, launch->options.argv[0]);
}

int binary_search__by_glob(const struct binary_search *search, const char *pattern)
{
	glob_t found = {};
	int err = 0;

	glob(pattern, GLOB_BRACE, NULL, &found);
	for (size_t i = 0; !err && i < found.gl_pathc; i++)
		err = visit_if_there(search, found.gl_pathv[i]);
	globfree(&found);
	return err;
}

pid_vec pids_to_probe(const struct session_options *options, const struct targets *targets,
		      const struct tracer *tracer)
{
	bool by_pid = options->no_children && tracer__can_attach_by_pid(tracer);
	pid_vec pids = {};

	vec_for_each(root, &targets->roots) {
		/* A probe for one process lapses when its main thread ends. */
		by_pid = by_pid && procfs__live_thread(root->pid) == root->pid;
		vec_push(&pids, root->pid);
	}
	if (!by_pid) {
		pids.count = 0;
		vec_push(&pids, ALL_PROCESSES);
	}
	return pids;
}
