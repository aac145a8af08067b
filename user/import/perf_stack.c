// SPDX-License-Identifier: BSD-3-Clause
#include "import/perf_stack.h"

#include "symbols/demangle.h"

#define UNKNOWN "[unknown]"

static u32 unknown_frame(struct stack_writer *writer)
{
	return stack_writer__frame(writer, UNKNOWN, UNKNOWN, 0, 0);
}

static bool is_jit_map(const char *module)
{
	const char *name = basename(module), *end = strrchr(name, '.');

	return !strncmp(name, "perf-", 5) && end && !strcmp(end, ".map");
}

static u32 user_frame(struct stack_writer *writer, const struct perf_frame *frame)
{
	bool is_jit = is_jit_map(frame->module);
	const char *module = is_jit ? "[jit]" : *frame->module ? frame->module : UNKNOWN;
	char *name;
	u32 id;

	if (*frame->function) {
		name = demangle(xstrdup(frame->function));
		id = stack_writer__frame(writer, name, module, 0, 0);
		free(name);
		return id;
	}
	if (!*frame->module)
		return unknown_frame(writer);
	/* With its address, code in no file may yet be named by the ITT JIT API. */
	if (is_jit)
		module = "[anon]";
	name = xasprintf("%s+0x%" PRIx64, basename(module), (uint64_t)frame->address);
	id = stack_writer__frame(writer, name, module, 0, is_jit ? frame->address : 0);
	free(name);
	return id;
}

void perf_stack__add(struct perf_stack *stack, const struct perf_frame *frame)
{
	bool is_kernel = frame->address >> 56 == 0xff || !strncmp(frame->module, "[kernel.", 8);

	/* The tracepoint's own handler is no part of why a thread blocked. */
	if (stack->depth == STACK_MAX_DEPTH ||
	    (!stack->depth && !strcmp(frame->function, "perf_trace_sched_switch")))
		return;
	/* A bare address would tell every reader of the trace where the kernel lies. */
	stack->frames[stack->depth++] =
		is_kernel ? stack_writer__frame(&stack->writer,
						*frame->function ? frame->function : UNKNOWN,
						"[kernel]", FRAME_IS_KERNEL, 0)
			  : user_frame(&stack->writer, frame);
}

u32 perf_stack__take(struct perf_stack *stack)
{
	u32 depth = stack->depth ?: 1;

	if (!stack->depth)
		stack->frames[0] = unknown_frame(&stack->writer);
	stack->depth = 0;
	return stack_writer__stack(&stack->writer, stack->frames, depth);
}
