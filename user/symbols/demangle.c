// SPDX-License-Identifier: BSD-3-Clause
/* libiberty's header has helpers of the same names as util/base.h, so this file does without. */
#include "symbols/demangle.h"

#define HAVE_DECL_BASENAME 1
/* Debian keeps it in a folder, and Red Hat does not. */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif
#include <ctype.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

/* The demangler recurses, and its output can be exponential in its input. */
#define MAX_MANGLED_LENGTH 1024
#define MAX_RUST_LENGTH 8192
#define HASH_DIGITS 16

typedef int demangler_fn(const char *name, int options, demangle_callbackref append, void *context);

struct plain_name {
	jmp_buf too_long;
	size_t length;
	char text[MAX_PLAIN_LENGTH];
};

/* With a callback the demanglers keep no state, so they can be left at any point. */
static void append(const char *text, size_t size, void *context)
{
	struct plain_name *plain = context;

	if (size > sizeof(plain->text) - plain->length)
		longjmp(plain->too_long, 1);
	memcpy(plain->text + plain->length, text, size);
	plain->length += size;
}

static char *try_demangling(demangler_fn *demangler, const char *name, int options)
{
	struct plain_name plain;

	plain.length = 0;
	if (setjmp(plain.too_long))
		return NULL;
	if (!demangler(name, options, append, &plain))
		return NULL;
	return strndup(plain.text, plain.length);
}

static bool is_hash(const char *text)
{
	return *text == 'h' && strspn(text + 1, "0123456789abcdef") == HASH_DIGITS;
}

bool is_legacy_rust(const char *name)
{
	if (strncmp(name, "_ZN", 3) != 0)
		return false;
	while ((name = strstr(name + 1, "17h")))
		if (is_hash(name + 2) && name[3 + HASH_DIGITS] == 'E')
			return true;
	return false;
}

/* libiberty counts up to the number of a type's lifetimes, at times without calling us back. */
static bool has_endless_lifetimes(const char *name)
{
	for (const char *at = name; (at = strchr(at + 1, 'G'));) {
		size_t digits = 0;

		while (isalnum((unsigned char)at[1 + digits]))
			digits++;
		if (strchr("FD", at[-1]) && digits > 2 && at[1 + digits] == '_')
			return true;
	}
	return false;
}

static char *demangled_copy(const char *name)
{
	size_t length = strlen(name);
	char *plain = NULL;

	if (length <= MAX_RUST_LENGTH &&
	    (is_legacy_rust(name) || (!strncmp(name, "_R", 2) && !has_endless_lifetimes(name))))
		plain = try_demangling(rust_demangle_callback, name, 0);
	if (!plain && length <= MAX_MANGLED_LENGTH && !strncmp(name, "_Z", 2))
		plain = try_demangling(cplus_demangle_v3_callback, name, DMGL_PARAMS | DMGL_TYPES);
	return plain;
}

char *demangle(char *name)
{
	char *plain = demangled_copy(name), *last;

	if (plain) {
		free(name);
		return plain;
	}
	last = strrchr(name, ':');
	if (last && last > name && last[-1] == ':' && is_hash(last + 1) && !last[2 + HASH_DIGITS])
		last[-1] = '\0';
	return name;
}
