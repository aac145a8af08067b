// SPDX-License-Identifier: BSD-3-Clause
/* libiberty's header has helpers of the same names as util/base.h, so this file does without. */
#include "symbols/demangle.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

/* The demangler recurses, and its output can be exponential in its input. */
#define MAX_MANGLED_LENGTH 1024

struct plain_name {
	jmp_buf too_long;
	size_t length;
	char text[MAX_PLAIN_LENGTH];
};

/* With a callback the demangler allocates nothing, so it can be left at any point. */
static void append(const char *text, size_t size, void *context)
{
	struct plain_name *plain = context;

	if (size > sizeof(plain->text) - plain->length)
		longjmp(plain->too_long, 1);
	memcpy(plain->text + plain->length, text, size);
	plain->length += size;
}

static char *try_demangling(const char *name)
{
	struct plain_name plain;

	plain.length = 0;
	if (setjmp(plain.too_long))
		return NULL;
	if (!cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_TYPES, append, &plain))
		return NULL;
	return strndup(plain.text, plain.length);
}

char *demangle(char *name)
{
	char *plain = !strncmp(name, "_Z", 2) && strlen(name) <= MAX_MANGLED_LENGTH
			      ? try_demangling(name)
			      : NULL;

	if (!plain)
		return name;
	free(name);
	return plain;
}
