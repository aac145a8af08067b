/* SPDX-License-Identifier: BSD-3-Clause */
/* The functions of one ELF file, or of a list in text. */
#pragma once

#include "util/base.h"

/* Opens a path as the traced process sees it. Returns a descriptor, or a negative errno. */
struct file_opener {
	int (*open)(void *context, u32 pid, const char *path);
	void *context;
	u32 pid;
};

struct symbol_file;

/*
 * Reads all that is needed from `fd`, and from a separate debug file if there is an opener and it
 * finds one by build id or debug link. Returns NULL for what is no ELF file.
 */
struct symbol_file *symbol_file__read(int fd, const char *path, const struct file_opener *opener);

enum symbol_list {
	SYMBOLS_OF_KERNEL, /* /proc/kallsyms: ADDRESS TYPE NAME */
	SYMBOLS_OF_JIT,	   /* perf's map: ADDRESS SIZE NAME */
};

/* Skips lines that make no sense, and a last one that is not ended. */
struct symbol_file *symbol_file__parse(const char *text, enum symbol_list list);
/* What it took to make it. */
u64 symbol_file__bytes_read(const struct symbol_file *file);
void symbol_file__free(struct symbol_file *file);
/* The memory that its symbols take; 0 if it has none. */
size_t symbol_file__bytes(const struct symbol_file *file);

/* In hex; empty if it has none. */
const char *symbol_file__build_id(const struct symbol_file *file);
/* The demangled name of the function at an address as the file gives it, for free(); or NULL. */
char *symbol_file__name_at(const struct symbol_file *file, u64 address);

struct function_symbol {
	const char *name; /* as in the file; it lives as long as that */
	u64 address;
	u64 size;
	bool is_indirect; /* the code picks the function, and is not it */
};

/* False for a stripped file, which lists only what it exports. */
bool symbol_file__has_full_table(const struct symbol_file *file);
/* In order of address, aliases included. Returns false past the last. */
bool symbol_file__function(const struct symbol_file *file, size_t index,
			   struct function_symbol *function);
bool symbol_file__function_at(const struct symbol_file *file, u64 address,
			      struct function_symbol *function);
