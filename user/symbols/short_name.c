// SPDX-License-Identifier: BSD-3-Clause
#include "symbols/short_name.h"

#include <ctype.h>

#include "util/vec.h"

#define OPERATOR "operator"

static bool starts_operator(const char *name, const char *at)
{
	size_t length = strlen(OPERATOR);

	return !strncmp(at, OPERATOR, length) && (at == name || strchr(": ", at[-1])) &&
	       !isalnum((u8)at[length]) && at[length] != '_';
}

char *strip_signature(char *name)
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
	for (at = name; *at && (depth || !starts_operator(name, at)); at++) {
		depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
		/* A blank also follows the parameters of the function around a lambda. */
		if (*at == ' ' && !depth && strncmp(at, " const::", 8) != 0)
			start = at + 1;
	}
	return start;
}

/* Whether it ends in parameters, with nothing after them but qualifiers. */
static bool is_signature(const char *name)
{
	static const char *const qualifiers[] = { " const", " volatile", " &&", " &" };
	const char *at = strrchr(name, ')'), *open = strchr(name, '(');

	if (!at || !open || (open > name && open[-1] == ' ' && !strstr(name, "::")))
		return false;
	at++;
	for (size_t i = 0; i < ARRAY_SIZE(qualifiers); i++)
		if (!strncmp(at, qualifiers[i], strlen(qualifiers[i])))
			at += strlen(qualifiers[i]);
	return !*at || !strncmp(at, " [clone ", 8);
}

char *short_function_name(const char *name)
{
	VEC(char) result = {};
	const char *start, *at;
	int depth = 0;
	char *copy;

	if (!is_signature(name))
		return xstrdup(name);
	copy = xstrdup(name);
	for (at = start = strip_signature(copy); *at; at++) {
		/* Its own brackets open and close nothing. */
		if (!depth && starts_operator(start, at)) {
			size_t length = strlen(OPERATOR) + strspn(at + strlen(OPERATOR), "<=>-");

			vec_append(&result, at, length);
			at += length - 1;
			continue;
		}
		depth -= depth && *at == '>';
		if (!depth)
			vec_push(&result, *at);
		if (*at == '<' && !depth++)
			vec_append(&result, "...", 3);
	}
	vec_push(&result, '\0');
	free(copy);
	return result.items;
}
