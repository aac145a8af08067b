/* SPDX-License-Identifier: BSD-3-Clause */
/* The machine code of one ELF file, and the ways out of its functions. */
#pragma once

#include <gelf.h>

#include "symbols/symbol_file.h"
#include "util/vec.h"

struct code_file {
	int fd; /* borrowed */
	Elf *elf;
	struct symbol_file *symbols;
};

/* An instruction at which control can leave a function, or come back to its start. */
struct way_out {
	enum {
		WAY_RETURN,
		WAY_JUMP,
		WAY_BRANCH,
		WAY_INDIRECT
	} kind;
	u64 address;
	u64 target; /* of a jump or branch */
};

typedef VEC(struct way_out) way_out_vec;

/* Refuses, with a message, all but x86-64 programs and libraries that Go did not build. */
int code_file__init(struct code_file *file, int fd, const char *path,
		    const struct file_opener *opener);
void code_file__deinit(struct code_file *file);

/* Where in the file that much code lies, or 0 if it is no code. */
u64 code_file__offset_of(const struct code_file *file, u64 address, u64 size);
/* Returns NULL, or why the function's instructions cannot be told apart with certainty. */
const char *code_file__find_ways_out(const struct code_file *file,
				     const struct function_symbol *function, way_out_vec *ways);
bool code_file__can_probe(const struct code_file *file, u64 address);
/* Whether the debugging information in the file knows an inlined function of this name. */
bool code_file__has_inlined(const struct code_file *file, const char *name);
