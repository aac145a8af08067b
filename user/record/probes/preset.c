// SPDX-License-Identifier: BSD-3-Clause
#include "record/probes/preset.h"

#include <fcntl.h>
#include <glob.h>

#include "util/file.h"
#include "util/log.h"

#define FOLDER "lib/seatrace/probes" /* beside the folder of the program */
#define ENDING ".probes"
#define MAX_PRESET_BYTES (64U << 10)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SEARCH "search"

void preset__deinit(struct preset *preset)
{
	vec_for_each(spec, &preset->specs)
		probe_spec__deinit(spec);
	vec_free(&preset->specs);
	vec_for_each(place, &preset->places)
		free(*place);
	vec_free(&preset->places);
}

/* Returns as probe_spec__parse(). */
static char *parse_line(struct preset *preset, char *line)
{
	char *end, *problem;
	struct probe_spec spec;

	line += strspn(line, " \t");
	for (end = line; *end && !(*end == '#' && (end == line || strchr(" \t", end[-1])));)
		end++;
	while (end > line && strchr(" \t", end[-1]))
		end--;
	*end = '\0';
	if (!*line)
		return NULL;
	if (!strcmp(line, "serves")) {
		preset->serves = true;
		return NULL;
	}
	if (strcspn(line, " \t") == strlen(SEARCH) && !strncmp(line, SEARCH, strlen(SEARCH))) {
		line += strlen(SEARCH);
		line += strspn(line, " \t");
		if (*line != '/')
			return xstrdup("needs an absolute path or glob after '" SEARCH "'");
		vec_push(&preset->places, xstrdup(line));
		return NULL;
	}
	problem = probe_spec__parse(&spec, line);
	vec_push(&preset->specs, spec);
	return problem;
}

int preset__parse(struct preset *preset, const char *path, char *text, size_t size)
{
	if (size > MAX_PRESET_BYTES)
		return fail(EFBIG, "%s is over %u KiB, which is too much for a preset", path,
			    MAX_PRESET_BYTES >> 10);
	if (strlen(text) != size)
		return fail(EINVAL, "%s is no preset, or is in UTF-16; save it as UTF-8", path);
	if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		text += strlen(BYTE_ORDER_MARK);
	for (int number = 1; *text; number++) {
		char *line = text, *end = text + strcspn(text, "\r\n"), *problem;

		text = end + (end[0] == '\r' && end[1] == '\n' ? 2 : !!*end);
		*end = '\0';
		problem = parse_line(preset, line);
		if (problem) {
			log_error("%s:%d: a line %s", path, number, problem);
			free(problem);
			return -EINVAL;
		}
	}
	if (!preset->specs.count)
		return fail(EINVAL, "%s names no probe; give each a line, as for --probe", path);
	return 0;
}

static char *installed_folder(void)
{
	char *program = realpath("/proc/self/exe", NULL), *folder;

	for (int up = 0; program && up < 2 && strchr(program, '/'); up++)
		*strrchr(program, '/') = '\0';
	folder = xasprintf("%s/" FOLDER, program ?: "");
	free(program);
	return folder;
}

static int explain_absence(const char *folder, const char *name)
{
	char *pattern = xasprintf("%s/*" ENDING, folder);
	byte_vec names = {};
	glob_t found = {};

	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *file = basename(found.gl_pathv[i]);

		vec_append(&names, ", ", i ? 2 : 0);
		vec_append(&names, file, strlen(file) - strlen(ENDING));
	}
	vec_push(&names, '\0');
	log_error(
		"there is no preset '%s'; %s has %s. A file of your own needs a slash, as in ./%s",
		name, folder, found.gl_pathc ? (char *)names.items : "none", *name ? name : "FILE");
	globfree(&found);
	vec_free(&names);
	free(pattern);
	return -ENOENT;
}

int preset__load(struct preset *preset, const char *name)
{
	char *folder = strchr(name, '/') ? NULL : installed_folder();
	char *path = folder ? xasprintf("%s/%s" ENDING, folder, name) : xstrdup(name);
	byte_vec text = {};
	int err = read_file_at(AT_FDCWD, path, MAX_PRESET_BYTES + 1, &text);

	if (err == -ENOENT && folder)
		err = explain_absence(folder, name);
	else if (err < 0)
		err = fail(-err, "cannot read the preset %s: %s", path, strerror(-err));
	else
		err = preset__parse(preset, path, (char *)text.items, text.count);
	vec_free(&text);
	free(path);
	free(folder);
	return err;
}
