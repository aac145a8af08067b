/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds the length of an x86-64 instruction, and where it sends control. */
#pragma once

#include "util/base.h"

enum x86_kind {
	X86_OTHER,
	X86_RETURN,
	X86_JUMP,
	X86_BRANCH, /* a jump on a condition */
	X86_INDIRECT_JUMP,
	X86_TABLE_JUMP, /* an indirect one that can only be a switch statement's */
	X86_TABLE_LOAD, /* of a 32-bit offset, as ahead of a switch's jump in movable code */
	X86_CALL,
};

struct x86_instruction {
	enum x86_kind kind;
	u32 length;
	s32 distance; /* of a jump or branch, from the instruction's end */
	bool can_be_probed;
};

/* Returns false for what is cut off or not known. */
bool x86__decode(const u8 *code, size_t size, struct x86_instruction *instruction);
