// SPDX-License-Identifier: BSD-3-Clause
/*
 * The stubs of the calls with variable arguments. C cannot pass those on, so a stub saves the
 * registers that carry arguments, loads the collector, restores them and jumps.
 */
#include "loader/loader.h"

#if defined(__x86_64__)
// clang-format off
#define EACH_REGISTER(move) \
	move("movaps", "%xmm0", 0) move("movaps", "%xmm1", 16) move("movaps", "%xmm2", 32) \
	move("movaps", "%xmm3", 48) move("movaps", "%xmm4", 64) move("movaps", "%xmm5", 80) \
	move("movaps", "%xmm6", 96) move("movaps", "%xmm7", 112) move("mov", "%rdi", 128) \
	move("mov", "%rsi", 136) move("mov", "%rdx", 144) move("mov", "%rcx", 152) \
	move("mov", "%r8", 160) move("mov", "%r9", 168) move("mov", "%rax", 176)
#define SAVE(op, name, offset) op " " name ", " #offset "(%rsp)\n"
#define RESTORE(op, name, offset) op " " #offset "(%rsp), " name "\n"
#define JUMP_THROUGH(resolver) \
	"endbr64\n" \
	"sub $184, %rsp\n" \
	".cfi_adjust_cfa_offset 184\n" \
	EACH_REGISTER(SAVE) \
	"call " resolver "\n" \
	"mov %rax, %r11\n" \
	EACH_REGISTER(RESTORE) \
	"add $184, %rsp\n" \
	".cfi_adjust_cfa_offset -184\n" \
	"jmp *%r11\n"
#elif defined(__aarch64__)
#define EACH_PAIR(op) \
	op " q0, q1, [sp, 16]\n" op " q2, q3, [sp, 48]\n" op " q4, q5, [sp, 80]\n" \
	op " q6, q7, [sp, 112]\n" op " x0, x1, [sp, 144]\n" op " x2, x3, [sp, 160]\n" \
	op " x4, x5, [sp, 176]\n" op " x6, x7, [sp, 192]\n"
#define JUMP_THROUGH(resolver) \
	"hint 34\n" /* bti c */ \
	"stp x29, x30, [sp, -208]!\n" \
	".cfi_adjust_cfa_offset 208\n" \
	".cfi_rel_offset x30, 8\n" \
	EACH_PAIR("stp") \
	"bl " resolver "\n" \
	"mov x16, x0\n" \
	EACH_PAIR("ldp") \
	"ldp x29, x30, [sp], 208\n" \
	".cfi_adjust_cfa_offset -208\n" \
	".cfi_restore x30\n" \
	"br x16\n"
#endif

#ifdef JUMP_THROUGH
static void ignore(void)
{
}

#define DEFINE_VARIADIC(name, parameters) \
	__attribute__((used, visibility("hidden"))) void *__itt_resolve_##name(void); \
	void *__itt_resolve_##name(void) \
	{ \
		return (void *)RESOLVE(name) ?: (void *)ignore; \
	} \
	__asm__(".pushsection .text\n" \
		".balign 16\n" \
		".globl __itt_stub_" #name "\n" \
		".hidden __itt_stub_" #name "\n" \
		".type __itt_stub_" #name ", %function\n" \
		"__itt_stub_" #name ":\n" \
		".cfi_startproc\n" \
		JUMP_THROUGH("__itt_resolve_" #name) \
		".cfi_endproc\n" \
		".size __itt_stub_" #name ", . - __itt_stub_" #name "\n" \
		".popsection");
// clang-format on
#else
/* On other machines the call that loads is dropped, which is better than passing garbage. */
#define DEFINE_VARIADIC(name, parameters) \
	void STUB(name) parameters        \
	{                                 \
		(void)RESOLVE(name);      \
	}
#endif

#define DEFINE_OWN(name, parameters)
#define DEFINE_VALUE(name, parameters)
#define DEFINE_VOID(name, parameters)
#define ENTRY(name, listed, groups, stub, wakes, result, parameters, arguments) \
	DEFINE_##stub(name, parameters)
#include "itt_entry_points.h"
