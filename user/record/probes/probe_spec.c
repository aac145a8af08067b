// SPDX-License-Identifier: BSD-3-Clause
#include "record/probes/probe_spec.h"

#include <ctype.h>

#include "util/units.h"

#define BLANKS " \t\r\n"
#define MAX_USDT_ARGUMENTS 12
#define MAX_REGISTER_ARGUMENTS 6
#define MAX_NAME 255
#define MAX_ENDS 8
#define TYPE_NAMES "s8 to s64, u8 to u64, str or strn"

static const struct {
	const char *name;
	u8 kind, bits;
} types[] = {
	{ "s8", FETCH_SIGNED, 8 },     { "s16", FETCH_SIGNED, 16 },   { "s32", FETCH_SIGNED, 32 },
	{ "s64", FETCH_SIGNED, 64 },   { "u8", FETCH_UNSIGNED, 8 },   { "u16", FETCH_UNSIGNED, 16 },
	{ "u32", FETCH_UNSIGNED, 32 }, { "u64", FETCH_UNSIGNED, 64 }, { "str", FETCH_TEXT },
	{ "strn", FETCH_SIZED_TEXT },
};

void probe_spec__deinit(struct probe_spec *spec)
{
	vec_for_each(point, &spec->points)
		vec_free(&point->arguments);
	vec_free(&spec->points);
	free(spec->words);
	free(spec->name);
}

static char *parse_argument(argument_vec *arguments, char *word, int most)
{
	struct probe_argument argument = { .key = strsep(&word, "=") };
	const char *source = strsep(&word, ":"), *type = word;
	s64 number;

	if (!*argument.key || strlen(argument.key) > MAX_NAME)
		return xasprintf("needs a key of 1 to %d bytes before =%s", MAX_NAME, source);
	if (strncmp(source, "arg", 3) != 0 || !parse_integer(source + 3, 1, most, &number))
		return xasprintf("takes arg1 to arg%d after %s=, not '%s'", most, argument.key,
				 source);
	for (size_t i = 0; type && i < ARRAY_SIZE(types); i++)
		if (!strcmp(type, types[i].name))
			argument.fetch = (struct fetch){ types[i].kind, .bits = types[i].bits };
	if (type && !argument.fetch.kind)
		return xasprintf("takes the types " TYPE_NAMES ", not '%s'", type);
	if (argument.fetch.kind == FETCH_SIZED_TEXT && number == most)
		return xasprintf("has no argument after arg%d to hold the length of %s", most,
				 argument.key);
	if (arguments->count == PROBE_MAX_VALUES)
		return xasprintf("takes at most %d arguments in one place", PROBE_MAX_VALUES);
	argument.fetch.argument = number - 1;
	vec_push(arguments, argument);
	return NULL;
}

static char *without_blanks_around(const char *text)
{
	size_t length;

	text += strspn(text, BLANKS);
	for (length = strlen(text); length && strchr(BLANKS, text[length - 1]);)
		length--;
	return xasprintf("%.*s", (int)length, text);
}

/* gc__start begins the task gc. */
static char *default_name(const struct probe_spec *spec)
{
	static const char *const endings[] = { "_start", "_begin", "_entry" };
	char *name = xstrdup(spec->points.items[0].probe), *end = strrchr(name, '_');

	for (size_t i = 0; end && spec->points.count > 1 && i < ARRAY_SIZE(endings); i++)
		if (!strcmp(end, endings[i]) && end > name + 1)
			end[end[-1] == '_' ? -1 : 0] = '\0';
	return name;
}

static char *parse_words(struct probe_spec *spec, char *rest)
{
	char *word, *problem = NULL;

	while (!problem && !spec->name && (word = strtok_r(NULL, BLANKS, &rest))) {
		bool is_task = spec->points.count > 1;

		if (strchr(word, '=')) {
			problem = parse_argument(
				&spec->points.items[spec->points.count - 1].arguments, word,
				MAX_USDT_ARGUMENTS);
		} else if (!strcmp(word, is_task ? "or" : "to")) {
			const char *probe = strtok_r(NULL, BLANKS, &rest);

			if (!probe || strpbrk(probe, ":="))
				return xasprintf("needs a probe after '%s', with no provider",
						 word);
			if (spec->points.count > MAX_ENDS)
				return xasprintf("takes at most %d ends of one task", MAX_ENDS);
			vec_push(&spec->points, (struct probe_point){ probe });
		} else if (is_task && !strcmp(word, "gaps")) {
			spec->is_gaps = true;
		} else if (!strcmp(word, "as")) {
			spec->name = without_blanks_around(rest);
		} else {
			return xasprintf("expects KEY=argN, %s or 'as NAME', not '%s'",
					 is_task ? "'or PROBE', 'gaps'" : "'to PROBE'", word);
		}
	}
	return problem;
}

char *probe_spec__parse(struct probe_spec *spec, const char *text)
{
	char *words = without_blanks_around(text), *rest = strchrnul(words, ':');
	char *probe, *provider, *problem;

	*spec = (struct probe_spec){ .words = words };
	/* A path may have blanks. */
	rest += strcspn(rest, BLANKS);
	if (*rest)
		*rest++ = '\0';
	probe = strrchr(words, ':');
	if (probe)
		*probe++ = '\0';
	provider = strrchr(words, ':');
	if (provider) {
		*provider++ = '\0';
		spec->binary = words;
	}
	spec->provider = provider ?: words;
	if (!probe || !*probe || !*spec->provider || !*words ||
	    strpbrk(spec->provider, BLANKS "=/"))
		return xasprintf(
			"begins with [BINARY:]PROVIDER:PROBE, as in 'python:gc__start to gc__done', not '%s'",
			text);
	vec_push(&spec->points, (struct probe_point){ probe });
	problem = parse_words(spec, rest);
	if (problem)
		return problem;
	spec->name = spec->name ?: default_name(spec);
	if (!*spec->name || MAX(strlen(spec->name), strlen(spec->provider)) > MAX_NAME)
		return xasprintf("needs a provider and a name of 1 to %d bytes", MAX_NAME);
	vec_for_each(point, &spec->points)
		if (spec->is_gaps && point->arguments.count)
			return xstrdup(
				"takes no arguments with 'gaps', which have those of the task before");
	return NULL;
}

/* A C++ name has blanks too, and can have an equals sign, but no letter right after that. */
static char *find_arguments(char *function)
{
	for (char *at = function; (at = strpbrk(at, BLANKS)); at++) {
		const char *end = at + 1 + strcspn(at + 1, BLANKS "=");

		if (*end == '=' && (isalnum((u8)end[1]) || end[1] == '%'))
			return at;
	}
	return function + strlen(function);
}

char *probe_spec__parse_function(struct probe_spec *spec, const char *text)
{
	char *words = xstrdup(text), *function = strchr(words, ':'), *rest, *word, *problem = NULL;
	argument_vec *arguments;

	*spec = (struct probe_spec){ .words = words, .binary = words };
	if (!function || function == words || !function[1] || function[1] == ':')
		return xasprintf("takes BINARY:FUNCTION, as in ./server:parse, not '%s'", text);
	*function++ = '\0';
	rest = find_arguments(function);
	if (*rest)
		*rest++ = '\0';
	spec->name = without_blanks_around(function);
	vec_push(&spec->points, (struct probe_point){ spec->name });
	arguments = &spec->points.items[0].arguments;
	while (!problem && (word = strtok_r(NULL, BLANKS, &rest))) {
		if (!strchr(word, '='))
			return xasprintf("expects KEY=argN:TYPE, not '%s'", word);
		problem = parse_argument(arguments, word, MAX_REGISTER_ARGUMENTS);
	}
	vec_for_each(argument, arguments)
		if (!problem && !argument->fetch.kind)
			return xasprintf(
				"needs the type of %s, as in %s=arg%d:s32; there are " TYPE_NAMES,
				argument->key, argument->key, argument->fetch.argument + 1);
	return problem;
}
