// SPDX-License-Identifier: BSD-3-Clause
#include "symbols/function_match.h"

#include <fnmatch.h>

#include "symbols/demangle.h"

#define MAX_NEAR_MATCHES 5
#define MAX_COMPARED_LENGTH 128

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

static size_t edit_distance(const char *a, const char *b)
{
	size_t length = strnlen(b, MAX_COMPARED_LENGTH), row[MAX_COMPARED_LENGTH + 1];

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t replaced = diagonal + (*a != b[j - 1]);

			diagonal = row[j];
			row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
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
		const char *brief = shorten(name);

		if ((strcasestr(brief, wanted) || edit_distance(brief, wanted) <= 2) &&
		    !(list && strstr(list, whole))) {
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
