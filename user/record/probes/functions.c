// SPDX-License-Identifier: BSD-3-Clause
#include "record/probes/functions.h"

#include <sys/stat.h>

#include "record/probes/binaries.h"
#include "record/probes/function_sites.h"

struct probed_file {
	struct function_sites sites;
	struct stat status;
};

struct functions {
	const struct session_options *options;
	const struct targets *targets;
	VEC(struct probed_file) files;
	VEC(struct probe_meaning *) meanings;
};

/* One -u. */
struct request {
	struct functions *functions;
	const char *glob;
	const struct probe_meaning *arguments; /* or NULL */
};

static int select_in(void *context, int fd, const char *path, pid_t thread)
{
	const struct request *request = context;
	struct file_opener opener = { procfs__open_as, NULL, thread };
	struct functions *functions = request->functions;
	struct probed_file *file = NULL;
	struct stat status = {};
	int err = 0;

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
		err = code_file__init(&file->sites.file, fd, path, &opener);
	}
	return err ?: function_sites__select(&file->sites, request->glob, request->arguments);
}

static int add_request(struct functions *functions, const char *text)
{
	struct request request = { functions };
	struct binary_search search = { functions->options, functions->targets, select_in,
					&request };
	struct probe_spec spec;
	int err;

	free(probe_spec__parse_function(&spec, text)); /* the options have been checked */
	request.glob = spec.name;
	if (spec.points.items[0].arguments.count) {
		struct probe_meaning *meaning = xcalloc(1, sizeof(*meaning));

		probe_meaning__add(meaning, STEP_ENTER, "", &spec.points.items[0].arguments);
		vec_push(&functions->meanings, meaning);
		request.arguments = meaning;
	}
	err = binary_search__by_name(&search, spec.binary, "-u");
	probe_spec__deinit(&spec);
	return err;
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
	vec_for_each(meaning, &functions->meanings) {
		probe_meaning__deinit(*meaning);
		free(*meaning);
	}
	vec_free(&functions->meanings);
	free(functions);
}

/* Entries whose arguments are wanted take another program than the rest. */
static int attach_some(const struct function_sites *sites, bool has_values, struct tracer *tracer,
		       pid_t pid)
{
	const struct site_list *list = has_values ? &sites->with_values : &sites->plain;
	struct probe_sites probes = { .fd = sites->file.fd,
				      .name = sites->path,
				      .offsets = list->offsets.items,
				      .cookies = list->cookies.items,
				      .count = list->offsets.count,
				      .has_values = has_values };

	return probes.count ? tracer__attach_sites(tracer, &probes, pid) : 0;
}

int functions__attach(struct functions *functions, struct tracer *tracer)
{
	pid_vec pids = pids_to_probe(functions->options, functions->targets, tracer);
	int err = 0;

	vec_for_each(file, &functions->files) {
		vec_for_each(function, &file->sites.functions)
			if (!err && function->arguments)
				err = tracer__plan_fetch(tracer, function->id,
							 &function->arguments->plan);
		vec_for_each(pid, &pids) {
			err = err ?: attach_some(&file->sites, false, tracer, *pid);
			err = err ?: attach_some(&file->sites, true, tracer, *pid);
		}
	}
	vec_free(&pids);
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
	if (!err && function->arguments)
		err = probe_meaning__define(function->arguments, function->id, "", builder);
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
