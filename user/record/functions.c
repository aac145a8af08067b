// SPDX-License-Identifier: BSD-3-Clause
#include "record/functions.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "record/function_sites.h"
#include "util/log.h"

#define DELETED " (deleted)"

struct probed_file {
	struct function_sites sites;
	struct stat status;
};

struct functions {
	const struct session_options *options;
	const struct targets *targets;
	VEC(struct probed_file) files;
};

/* The files that one BINARY stands for: each target may map its own. */
struct search {
	struct functions *functions;
	const char *binary;
	const char *glob;
	pid_t thread;	   /* whose view of the files is used */
	struct map chosen; /* by index of the file */
	int error;
};

/* Takes over `fd`. */
static void select_in(struct search *search, int fd, const char *path)
{
	struct file_opener opener = { procfs__open_as, NULL, search->thread };
	struct functions *functions = search->functions;
	struct probed_file *file = NULL;
	struct stat status = {};

	fstat(fd, &status);
	vec_for_each(known, &functions->files)
		if (known->status.st_dev == status.st_dev && known->status.st_ino == status.st_ino)
			file = known;
	if (file) {
		close(fd);
	} else {
		vec_push(&functions->files,
			 (struct probed_file){ .sites.path = xstrdup(path), .status = status });
		file = &functions->files.items[functions->files.count - 1];
		search->error = code_file__init(&file->sites.file, fd, path, &opener);
	}
	if (!search->error && !map__put(&search->chosen, file - functions->files.items + 1, search))
		search->error = function_sites__select(&file->sites, search->glob);
}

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
	struct search *search = context;
	char *path, *deleted;
	int fd = -1;

	if (search->error || !mapping->is_executable || !mapping->inode)
		return;
	path = xstrdup(mapping->path);
	deleted = strstr(path, DELETED);
	if (deleted)
		*deleted = '\0';
	if (is_named(path, search->binary))
		fd = procfs__open_mapping(search->thread, mapping);
	if (fd >= 0)
		select_in(search, fd, path);
	free(path);
}

/* What a target maps comes first: the file of that name may be another by now. */
static void search_targets(struct search *search)
{
	const struct launch *launch = search->functions->options->launch;

	vec_for_each(root, &search->functions->targets->roots) {
		search->thread = procfs__live_thread(root->pid);
		if (search->thread && !(launch && launch->pid == root->pid))
			procfs__for_each_mapping(search->thread, visit_mapping, search);
	}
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

static int add_request(struct functions *functions, const char *request)
{
	const char *colon = strchr(request, ':');
	char *binary = xasprintf("%.*s", (int)(colon - request), request);
	char *path = find_file(binary);
	struct search search = { .functions = functions, .binary = binary, .glob = colon + 1 };
	int fd;

	search_targets(&search);
	if (!search.error && !search.chosen.count && path) {
		search.binary = path;
		search_targets(&search);
	}
	if (!search.error && !search.chosen.count) {
		search.thread = getpid();
		fd = path ? procfs__open_path(search.thread, path) : -ENOENT;
		if (fd >= 0)
			select_in(&search, fd, path);
		else
			search.error = fail(
				-fd,
				"cannot open %s: %s; -u takes a path, a program on PATH or, with -p, a file that the process maps",
				binary, fd == -EINVAL ? "it is no regular file" : strerror(-fd));
	}
	map__free(&search.chosen);
	free(path);
	free(binary);
	return search.error;
}

int functions__new(const struct session_options *options, const struct targets *targets,
		   struct functions **result)
{
	struct functions *functions = xcalloc(1, sizeof(*functions));
	int err = 0;

	functions->options = options;
	functions->targets = targets;
	for (size_t i = 0; !err && i < options->functions.count; i++)
		err = add_request(functions, options->functions.items[i]);
	if (err) {
		functions__free(functions);
		return err;
	}
	vec_for_each(file, &functions->files)
		function_sites__place(&file->sites);
	*result = functions;
	return 0;
}

void functions__free(struct functions *functions)
{
	if (!functions)
		return;
	vec_for_each(file, &functions->files) {
		function_sites__deinit(&file->sites);
		close_fd(&file->sites.file.fd);
	}
	vec_free(&functions->files);
	free(functions);
}

/* A probe for one process lapses when its main thread ends. */
static bool can_attach_by_pid(const struct functions *functions)
{
	vec_for_each(root, &functions->targets->roots)
		if (procfs__live_thread(root->pid) != root->pid)
			return false;
	return functions->options->no_children;
}

int functions__attach(struct functions *functions, struct tracer *tracer)
{
	const struct targets *targets = functions->targets;
	bool by_pid = can_attach_by_pid(functions) && tracer__can_attach_by_pid(tracer);
	int err = 0;

	vec_for_each(file, &functions->files) {
		const struct function_sites *sites = &file->sites;
		struct probe_sites probes = { .fd = sites->file.fd,
					      .name = sites->path,
					      .offsets = sites->offsets.items,
					      .cookies = sites->cookies.items,
					      .count = sites->offsets.count };

		for (size_t i = 0; !err && i < (by_pid ? targets->roots.count : 1); i++)
			err = tracer__attach_sites(tracer, &probes,
						   by_pid ? targets->roots.items[i].pid
							  : ALL_PROCESSES);
	}
	return err;
}

static int define(struct chunk_builder *builder, const char *module,
		  const struct probed_function *function)
{
	size_t module_size = strlen(module) + 1, length = strnlen(function->name, NAME_MAX_LENGTH);
	size_t words = (sizeof(struct record_function) + module_size + length) / 8 + 1;
	struct record_function *record = xcalloc(words, 8);
	int err;

	record->head = (struct record){ .kind = RECORD_FUNCTION, .words = words };
	record->id = function->id;
	memcpy(mempcpy(record->texts, module, module_size), function->name, length);
	err = chunk_builder__add(builder, &record->head);
	free(record);
	return err;
}

int functions__define(const struct functions *functions, struct chunk_sink sink)
{
	struct chunk_builder builder;
	int err = 0;

	chunk_builder__init(&builder, sink, CHUNK_DEFINITIONS, CHUNK_NO_CPU);
	vec_for_each(file, &functions->files)
		vec_for_each(function, &file->sites.functions)
			err = err ?: define(&builder, basename(file->sites.path), function);
	err = err ?: chunk_builder__flush(&builder);
	chunk_builder__deinit(&builder);
	return err;
}
