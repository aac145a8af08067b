// SPDX-License-Identifier: BSD-3-Clause
#include "record/probes/usdt.h"

#include <sys/stat.h>

#include "record/probes/binaries.h"
#include "record/probes/preset.h"
#include "record/probes/probe_meaning.h"
#include "record/probes/usdt_notes.h"
#include "util/log.h"

#define MAX_LISTED_BYTES 4096

/* Each is attached once, however many specs name it, so that its steps have an order. */
struct probe {
	const struct usdt_note *note; /* of its first site */
	struct probe_meaning meaning;
};

struct file {
	int fd;
	char *path;
	struct stat status;
	usdt_note_vec notes;
	VEC(struct probe) probes;
};

typedef VEC(struct file *) file_vec;

struct usdt {
	const struct session_options *options;
	const struct targets *targets;
	VEC(struct preset) presets; /* the first holds the specs of --probe */
	file_vec files;
	file_vec in_targets; /* those of them that the targets run */
	bool has_searched_targets;
};

struct finding {
	struct usdt *usdt;
	file_vec *files;
	bool keeps_all; /* even those with no probe */
};

static void free_file(struct file *file)
{
	vec_for_each(probe, &file->probes)
		probe_meaning__deinit(&probe->meaning);
	vec_free(&file->probes);
	usdt_notes__free(&file->notes);
	close(file->fd);
	free(file->path);
	free(file);
}

static int note_file(void *context, int fd, const char *path, pid_t thread)
{
	const struct finding *finding = context;
	struct file *file = xmalloc(sizeof(*file));

	*file = (struct file){ .fd = fd, .path = xstrdup(path) };
	fstat(fd, &file->status);
	vec_for_each(known, &finding->usdt->files) {
		if ((*known)->status.st_dev == file->status.st_dev &&
		    (*known)->status.st_ino == file->status.st_ino) {
			vec_push(finding->files, *known);
			free_file(file);
			return 0;
		}
	}
	file->notes = usdt_notes__read(fd);
	if (!file->notes.count && !finding->keeps_all) {
		free_file(file);
		return 0;
	}
	vec_push(&finding->usdt->files, file);
	vec_push(finding->files, file);
	return 0;
}

/* `name` may be NULL, for any of the provider. */
static bool is_site_of(const struct usdt_note *note, const char *provider, const char *name)
{
	return !strcmp(note->provider, provider) && (!name || !strcmp(note->name, name));
}

static const struct usdt_note *find_note(const struct file *file, const char *provider,
					 const char *name)
{
	vec_for_each(note, &file->notes)
		if (is_site_of(note, provider, name))
			return note;
	return NULL;
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Lists the provider's probes, or all if it has none. */
static int explain_absence(const struct file *file, const char *provider, const char *name)
{
	bool has_provider = find_note(file, provider, NULL);
	VEC(char *) names = {};
	byte_vec list = {};

	if (!file->notes.count)
		return fail(
			ENOENT,
			"%s has no USDT probes, or is no 64-bit program or library; use a build that has them (often --enable-dtrace), or -u",
			file->path);
	vec_for_each(note, &file->notes) {
		if (!has_provider)
			vec_push(&names, xasprintf("%s:%s", note->provider, note->name));
		else if (is_site_of(note, provider, NULL))
			vec_push(&names, xstrdup(note->name));
	}
	vec_sort(&names, compare_texts);
	vec_for_each(each, &names) {
		if (each > names.items && !strcmp(each[-1], *each))
			continue;
		vec_append(&list, ", ", list.count ? 2 : 0);
		vec_append(&list, *each, strlen(*each));
	}
	log_error("%s has no probe %s:%s; it has %.*s%s", file->path, provider, name,
		  (int)MIN(list.count, (size_t)MAX_LISTED_BYTES), (char *)list.items,
		  list.count > MAX_LISTED_BYTES ? "... (readelf -n lists all)" : "");
	vec_for_each(each, &names)
		free(*each);
	vec_free(&names);
	vec_free(&list);
	return -ENOENT;
}

static struct probe *probe_at(struct file *file, const struct usdt_note *note)
{
	vec_for_each(probe, &file->probes)
		if (probe->note == note)
			return probe;
	vec_push(&file->probes, (struct probe){ note });
	return &file->probes.items[file->probes.count - 1];
}

static int add_step(struct file *file, const struct probe_spec *spec,
		    const struct probe_point *point, enum probe_step step)
{
	const struct usdt_note *note = find_note(file, spec->provider, point->probe);
	argument_vec arguments = {};
	int err = 0;

	if (!note)
		return explain_absence(file, spec->provider, point->probe);
	vec_append(&arguments, point->arguments.items, point->arguments.count);
	vec_for_each(argument, &arguments) {
		struct fetch *fetch = &argument->fetch;
		u32 count = usdt_note__argument_count(note);
		u32 needed = fetch->argument + (fetch->kind == FETCH_SIZED_TEXT ? 2 : 1);

		if (!err && needed > count)
			err = fail(EINVAL, "%s needs arg%u of %s, which has %u argument%s in %s",
				   argument->key, needed, note->name, count, count == 1 ? "" : "s",
				   file->path);
		if (fetch->kind)
			continue;
		fetch->kind =
			usdt_note__is_u64(note, fetch->argument) ? FETCH_UNSIGNED : FETCH_SIGNED;
		fetch->bits = 64; /* libbpf has widened it */
	}
	if (!err &&
	    !probe_meaning__add(&probe_at(file, note)->meaning, step, spec->name, &arguments))
		err = fail(
			E2BIG,
			"too much is asked of the probe %s; it can give %d arguments, and serve %d tasks and markers",
			note->name, PROBE_MAX_VALUES, PROBE_MAX_STEPS);
	vec_free(&arguments);
	return err;
}

static int add_to_file(struct file *file, const struct probe_spec *spec)
{
	const struct probe_point *first = spec->points.items;
	enum probe_step step = spec->points.count == 1 ? STEP_MARK : STEP_BEGIN;
	int err;

	for (size_t i = 1; i < spec->points.count; i++)
		if (!strcmp(first[i].probe, first->probe))
			step = STEP_RENEW;
	err = add_step(file, spec, first, spec->is_gaps ? STEP_OPEN_GAPS : step);
	for (size_t i = 1; !err && i < spec->points.count; i++) {
		if (!strcmp(first[i].probe, first->probe))
			continue;
		step = i == 1 ? STEP_END : STEP_END_IF_OPEN;
		err = add_step(file, spec, &first[i], spec->is_gaps ? STEP_CLOSE_GAPS : step);
	}
	return err;
}

/* Adds the spec to those that have its first probe. Returns how many, or an error. */
static int add_where_it_fits(const file_vec *files, const struct probe_spec *spec)
{
	const char *name = spec->points.items[0].probe;
	const struct file *nearest = NULL;
	int count = 0, err = 0;

	vec_for_each(file, files) {
		if (!err && find_note(*file, spec->provider, name)) {
			err = add_to_file(*file, spec);
			count++;
		} else if (find_note(*file, spec->provider, NULL)) {
			nearest = *file;
		}
	}
	if (!count && nearest)
		return explain_absence(nearest, spec->provider, name);
	return err ?: count;
}

static int add_spec(struct usdt *usdt, const struct probe_spec *spec, const struct preset *preset)
{
	const struct session_options *options = usdt->options;
	file_vec files = {};
	struct finding finding = { usdt, &usdt->in_targets };
	struct binary_search search = { options, usdt->targets, note_file, &finding };
	int result;

	if (spec->binary) {
		finding = (struct finding){ usdt, &files, true };
		result = binary_search__by_name(&search, spec->binary, "--probe");
		vec_for_each(file, &files)
			result = result ?: add_to_file(*file, spec);
		vec_free(&files);
		return result;
	}
	if (!usdt->has_searched_targets)
		binary_search__in_targets(&search);
	usdt->has_searched_targets = true;
	result = add_where_it_fits(&usdt->in_targets, spec);
	/* A command has loaded no library yet, and -a and --cgroup also mean later processes. */
	if (!result && (options->launch || options->scope != TARGET_SCOPE_CHOSEN)) {
		finding.files = &files;
		vec_for_each(place, &preset->places)
			binary_search__by_glob(&search, *place);
		result = add_where_it_fits(&files, spec);
		vec_free(&files);
	}
	if (result)
		return MIN(result, 0);
	return fail(
		ENOENT,
		"no file that the targets run has probes of %s; their build may lack them (readelf -n lists a file's). If the file is yet to be loaded, name it, as in FILE:%s:%s",
		spec->provider, spec->provider, spec->points.items[0].probe);
}

static int load_presets(struct usdt *usdt, const char *list)
{
	char *copy = xstrdup(list), *rest = copy;
	int err = 0;

	while (!err && rest) {
		struct preset preset = {};

		err = preset__load(&preset, strsep(&rest, ","));
		vec_push(&usdt->presets, preset);
	}
	free(copy);
	return err;
}

int usdt__new(const struct session_options *options, struct usdt **result)
{
	struct usdt *usdt = xcalloc(1, sizeof(*usdt));
	struct preset typed = {};
	int err = 0;

	usdt->options = options;
	vec_for_each(text, &options->probes) {
		struct probe_spec spec;

		free(probe_spec__parse(&spec, *text)); /* it has been checked */
		vec_push(&typed.specs, spec);
	}
	vec_push(&usdt->presets, typed);
	vec_for_each(list, &options->presets)
		err = err ?: load_presets(usdt, *list);
	if (err)
		usdt__free(usdt);
	else
		*result = usdt;
	return err;
}

bool usdt__gives_requests(const struct usdt *usdt)
{
	vec_for_each(preset, &usdt->presets)
		if (preset->serves)
			return true;
	return false;
}

void usdt__free(struct usdt *usdt)
{
	if (!usdt)
		return;
	vec_for_each(file, &usdt->files)
		free_file(*file);
	vec_free(&usdt->files);
	vec_free(&usdt->in_targets);
	vec_for_each(preset, &usdt->presets)
		preset__deinit(preset);
	vec_free(&usdt->presets);
	free(usdt);
}

static u64 id_of(const struct probe *probe)
{
	return probe_meaning__id(&probe->meaning, probe->note->provider);
}

/*
 * A probe whose arguments are not wanted goes round libbpf, which refuses one with an operand that
 * it does not know, as PostgreSQL's checkpoint__done has. Those also share a link, which is quicker
 * to remove.
 */
static int attach_file(const struct file *file, struct tracer *tracer, pid_t pid)
{
	VEC(u64) offsets = {}, semaphores = {}, cookies = {};
	int err = 0;

	vec_for_each(probe, &file->probes) {
		const struct usdt_note *first = probe->note;
		const struct usdt_probe usdt = {
			file->fd,    file->path,      first->provider,
			first->name, first->operands, id_of(probe) << CALL_FLAG_BITS | CALL_IS_PROBE
		};

		if (probe->meaning.plan.values[0].kind) {
			err = err ?: tracer__plan_fetch(tracer, id_of(probe), &probe->meaning.plan);
			err = err ?: tracer__attach_usdt(tracer, &usdt, pid);
			continue;
		}
		vec_for_each(note, &file->notes) {
			if (!is_site_of(note, first->provider, first->name))
				continue;
			vec_push(&offsets, note->offset);
			vec_push(&semaphores, note->semaphore);
			vec_push(&cookies, usdt.site);
		}
	}
	if (!err && offsets.count)
		err = tracer__attach_sites(tracer,
					   &(struct probe_sites){ file->fd, file->path,
								  offsets.items, cookies.items,
								  semaphores.items, offsets.count },
					   pid);
	vec_free(&offsets);
	vec_free(&semaphores);
	vec_free(&cookies);
	return err;
}

int usdt__attach(struct usdt *usdt, const struct targets *targets, struct tracer *tracer)
{
	pid_vec pids = pids_to_probe(usdt->options, targets, tracer);
	int err = 0;

	usdt->targets = targets;
	vec_for_each(preset, &usdt->presets)
		vec_for_each(spec, &preset->specs)
			err = err ?: add_spec(usdt, spec, preset);
	vec_for_each(file, &usdt->files)
		vec_for_each(pid, &pids)
			err = err ?: attach_file(*file, tracer, *pid);
	vec_free(&pids);
	return err;
}

int usdt__define(const struct usdt *usdt, struct chunk_sink sink)
{
	struct chunk_builder builder;
	int err = 0;

	chunk_builder__init(&builder, sink, CHUNK_DEFINITIONS, CHUNK_NO_CPU);
	vec_for_each(file, &usdt->files)
		vec_for_each(probe, &(*file)->probes)
			err = err
				      ?: probe_meaning__define(&probe->meaning, id_of(probe),
							       probe->note->provider, &builder);
	err = err ?: chunk_builder__flush(&builder);
	chunk_builder__deinit(&builder);
	return err;
}
