// SPDX-License-Identifier: BSD-3-Clause
#include "symbols/function_match.h"

#include <fnmatch.h>

#include "symbols/demangle.h"
#include "symbols/short_name.h"
#include "util/text.h"

#define MAX_NEAR_MATCHES 5
#define MAX_TYPOS 2

/* Where its version starts, or the suffix of a copy such as f.constprop.0. */
static const char *suffix_of(const char *symbol)
{
	const char *from = is_legacy_rust(symbol) ? strrchr(symbol, 'E') : symbol;

	return from + strcspn(from, "@.");
}

static char *plain_name(const char *symbol)
{
	return demangle(xasprintf("%.*s", (int)(suffix_of(symbol) - symbol), symbol));
}

/* Names hold * and [ too, so one may be given as it is. */
static bool fits(const char *name, const char *glob)
{
	return !strcmp(name, glob) || !fnmatch(glob, name, 0);
}

char *function__match(const char *symbol, const char *glob)
{
	const char *suffix = suffix_of(symbol);
	char *name, *copy;
	bool is_match;

	/* A piece that the compiler split off is no call. */
	if (strstr(suffix, ".cold") || (strstr(suffix, ".part.") && strcmp(symbol, glob) != 0))
		return NULL;
	name = plain_name(symbol);
	copy = xstrdup(name);
	/* With parameters, the * of a pointer must not select other overloads. */
	if (strchr(glob, '(') && !strncmp(symbol, "_Z", 2) && strstr(glob, "*)") &&
	    !strstr(glob, "(*)"))
		is_match = !strcmp(name, glob);
	else
		is_match = fits(symbol, glob) || fits(name, glob);
	is_match = is_match || fits(strip_signature(copy), glob);
	free(copy);
	if (is_match)
		return name;
	free(name);
	return NULL;
}

static bool resembles(const char *name, const char *wanted)
{
	size_t length = strlen(wanted);

	/* The length spares the comparison of names that are far too long. */
	return strcasestr(name, wanted) ||
	       (strlen(name) <= length + MAX_TYPOS && edit_distance(name, wanted) <= MAX_TYPOS);
}

char *function__near_matches(const struct symbol_file *file, const char *wanted)
{
	char *copy = xstrdup(wanted), *list = NULL;
	struct function_symbol function;
	size_t found = 0;

	wanted = strip_signature(copy);
	for (size_t i = 0; found < MAX_NEAR_MATCHES && symbol_file__function(file, i, &function);
	     i++) {
		char *name = plain_name(function.name), *whole = xstrdup(name), *longer;

		if (resembles(strip_signature(name), wanted) && !(list && strstr(list, whole))) {
			longer = xasprintf("%s%s%s", list ?: "", list ? ", " : "", whole);
			free(list);
			list = longer;
			found++;
		}
		free(whole);
		free(name);
	}
	free(copy);
	return list;
}
