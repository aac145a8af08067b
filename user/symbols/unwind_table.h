/* SPDX-License-Identifier: BSD-3-Clause */
/* How one ELF file is laid out in memory, and how its functions lay out their frames. */
#pragma once

#include "util/base.h"

/* The way from a frame to its caller's. Offsets count from the caller's stack pointer. */
struct unwind_rule {
	enum {
		UNWIND_UNKNOWN,
		UNWIND_FROM_SP,
		UNWIND_FROM_FP,
		UNWIND_OUTERMOST,
	} kind;
	s32 frame_size;	   /* from that register to the caller's stack pointer */
	s32 return_offset; /* 0 if the return address is still in its register */
	s32 fp_offset;	   /* likewise for the caller's frame pointer */
};

struct unwind_table;

/* Reads all that is needed from `fd`. Returns NULL for what is no ELF file. */
struct unwind_table *unwind_table__read(int fd);
void unwind_table__free(struct unwind_table *table);
/* Roughly the memory that it takes. */
size_t unwind_table__bytes(const struct unwind_table *table);

/* The address that the file gives to the code at an offset in it. */
u64 unwind_table__address_of(const struct unwind_table *table, u64 offset);
/* Where the function around an address starts; the address itself if the file does not tell. */
u64 unwind_table__function_at(struct unwind_table *table, u64 address);
struct unwind_rule unwind_table__rule_at(struct unwind_table *table, u64 address);
