// SPDX-License-Identifier: BSD-3-Clause
#include "record/stacks/unwind.h"

/* On arm64 a return address can carry a signature in its high bits. */
#ifdef __aarch64__
#define ADDRESS_MASK ((1ULL << 48) - 1)
#else
#define ADDRESS_MASK UINT64_MAX
#endif

struct registers {
	u64 ip, sp, fp;
	u64 link; /* 0 once it is out of date */
};

static const struct unwind_rule by_frame_pointer = { UNWIND_FROM_FP, 16, -8, -16 };
/* On x86-64, CPython's trampolines only align the stack, unless they are built to keep a frame. */
static const struct unwind_rule by_alignment = { UNWIND_FROM_SP, 16, -8, 0 };

static bool read_word(const struct raw_stack *raw, u64 address, u64 *word)
{
	u64 offset = address - raw->top_address, link = raw->fp;

	if (offset < raw->top_size && raw->top_size - offset >= sizeof(*word)) {
		memcpy(word, raw->top + offset, sizeof(*word));
		return true;
	}
	for (u32 i = 0; i < raw->link_count; link = raw->links[i++].fp) {
		if (address == link || address == link + 8) {
			*word = address == link ? raw->links[i].fp : raw->links[i].return_address;
			return true;
		}
	}
	return false;
}

static bool step(const struct raw_stack *raw, struct unwind_rule rule, struct registers *regs)
{
	u64 base = (rule.kind == UNWIND_FROM_FP ? regs->fp : regs->sp) + rule.frame_size;
	struct registers caller = { .ip = regs->link, .sp = base, .fp = regs->fp };

	if (rule.kind == UNWIND_UNKNOWN || base < regs->sp + !regs->link ||
	    (rule.return_offset && !read_word(raw, base + rule.return_offset, &caller.ip)))
		return false;
	/* In an epilogue the rule still names a slot that has been popped. */
	if (rule.fp_offset && base + rule.fp_offset >= regs->sp &&
	    !read_word(raw, base + rule.fp_offset, &caller.fp))
		caller.fp = 0;
	caller.ip &= ADDRESS_MASK;
	*regs = caller;
	return true;
}

static void walk_kernel(struct code_sites *sites, const struct raw_stack *raw,
			struct unwound_stack *stack)
{
	bool is_blocking = raw->record.head.kind == RECORD_BLOCKING;

	for (u32 i = 0; i < raw->kernel_depth; i++) {
		/* A return address can lie just past the function that made the call. */
		struct code_site site = code_sites__in_kernel(sites, raw->kernel[i] - !!i);

		/* What the scheduler called is only our own hook. */
		if (is_blocking && site.is_scheduler)
			stack->depth = 0;
		stack->frames[stack->depth++] = site.frame;
	}
}

/* The C library's frames around main() and a thread's function are no loss, and not the user's. */
static bool lacks_frame_pointer(const char *path, struct unwind_rule rule)
{
	return rule.kind != UNWIND_FROM_FP && path[0] == '/' && path[1] != '/' &&
	       !strstr(path, "/libc.so") && !strstr(path, "/ld-");
}

static void walk_user(struct code_sites *sites, const struct address_space *space,
		      const struct raw_stack *raw, struct unwound_stack *stack)
{
	struct registers regs = { raw->ip, raw->sp, raw->fp, raw->link_register };
	const struct code_range *range;

	for (u64 at = regs.ip;
	     stack->depth < STACK_MAX_DEPTH && (range = address_space__range_at(space, at));
	     at = regs.ip - 1) {
		struct code_site site = code_sites__in_range(sites, space, range, at);

		stack->frames[stack->depth++] = site.frame;
		stack->is_python |= site.is_trampoline;
		if (site.is_trampoline && regs.fp != regs.sp)
			site.rule = by_alignment;
		if (site.rule.kind == UNWIND_OUTERMOST)
			return;
		if (step(raw, site.rule, &regs) || step(raw, by_frame_pointer, &regs))
			continue;
		/* Code with no table, such as Go's, ends its chain with a null frame pointer. */
		if ((regs.fp || site.rule.kind != UNWIND_UNKNOWN) &&
		    lacks_frame_pointer(range->mapping.path, site.rule))
			stack->stuck_in = range->mapping.path;
		return;
	}
}

void unwind(struct code_sites *sites, const struct address_space *space,
	    const struct raw_stack *raw, struct unwound_stack *stack)
{
	stack->depth = 0;
	stack->stuck_in = NULL;
	stack->is_python = false;
	walk_kernel(sites, raw, stack);
	if (space)
		walk_user(sites, space, raw, stack);
	if (!stack->depth)
		stack->frames[stack->depth++] = code_sites__unknown_frame(sites);
}
