// SPDX-License-Identifier: BSD-3-Clause
#include "symbols/function_match.h"

#include <fnmatch.h>

#include "symbols/demangle.h"
#include "util/text.h"

#define MAX_NEAR_MATCHES 5
#define MAX_TYPOS 2

/* Without its version, and without the suffix of a copy such as f.constprop.0. */
static char *plain_name(const char *symbol)
{
	return demangle(xasprintf("%.*s", (int)strcspn(symbol, "@."), symbol));
}

/* Cuts the parameters, qualifiers and ABI tag off, and returns what follows the return type. */
static char *shorten(char *name)
{
	char *at = strrchr(name, ')'), *start = name;
	int depth = 0;

	for (; at && at > name; at--) {
		depth += (*at == ')') - (*at == '(');
		if (!depth) {
			*at = '\0';
			break;
		}
	}
	at = strstr(name, "[abi:");
	if (at && strchr(at, ']') && !strchr(at, ']')[1])
		*at = '\0';
	depth = 0;
	for (at = name; *at && strncmp(at, "operator", 8) != 0; at++) {
		depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
		if (*at == ' ' && !depth)
			start = at + 1;
	}
	return start;
}

/* Names hold * and [ too, so one may be given as it is. */
static bool fits(const char *name, const char *glob)
{
	return !strcmp(name, glob) || !fnmatch(glob, name, 0);
}

char *function__match(const char *symbol, const char *glob)
{
	char *name, *copy;
	bool is_match;

	/* A piece that the compiler split off is no call. */
	if (strstr(symbol, ".cold") || (strstr(symbol, ".part.") && strcmp(symbol, glob) != 0))
		return NULL;
	name = plain_name(symbol);
	copy = xstrdup(name);
	/* With parameters, the * of a pointer must not select other overloads. */
	if (strchr(glob, '(') && !strncmp(symbol, "_Z", 2) && strstr(glob, "*)") &&
	    !strstr(glob, "(*)"))
		is_match = !strcmp(name, glob);
	else
		is_match = fits(symbol, glob) || fits(name, glob);
	is_match = is_match || fits(shorten(copy), glob);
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

	wanted = shorten(copy);
	for (size_t i = 0; found < MAX_NEAR_MATCHES && symbol_file__function(file, i, &function);
	     i++) {
		char *name = plain_name(function.name), *whole = xstrdup(name), *longer;

		if (resembles(shorten(name), wanted) && !(list && strstr(list, whole))) {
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
