// SPDX-License-Identifier: BSD-3-Clause
/*
 * Ranges of two domains may cross, but seldom do. So they are nested tasks, and one that is popped
 * from under another ends once that has, at the time of its own pop. A thread where this has
 * happened nests only one domain's ranges from then on, and overlaps the rest.
 */
#include "collector/ranges.h"

#include <pthread.h>
#include <string.h>

#include "collector/flat.h"
#include "collector/memory.h"
#include "collector/thread.h"

#define MAX_RANGES 65536
#define NOT_TRACKED (-2)
#define NO_RANGE (-1)

enum range_form {
	RANGE_UNRECORDED,
	RANGE_NESTED,
	RANGE_OVERLAPPED,
	RANGE_POPPED, /* nested, and its end is still to be recorded */
};

struct range {
	__itt_domain *domain;
	int level;
	enum range_form form;
	union {
		u64 id;
		u64 popped_at;
	};
};

struct stack {
	u32 count;
	u32 too_deep; /* open ranges beyond the last, which are taken to nest */
	bool has_crossed;
	struct range ranges[MAX_RANGES];
};

static __thread struct stack *own_stack __attribute__((tls_model("initial-exec")));
static pthread_key_t end_key;
static bool has_end_key;

static void free_stack(void *stack)
{
	own_stack = NULL;
	memory__unmap(stack, sizeof(struct stack));
}

static void make_end_key(void)
{
	has_end_key = !pthread_key_create(&end_key, free_stack);
}

static __attribute__((noinline)) struct stack *make_stack(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, make_end_key);
	own_stack = memory__map(sizeof(*own_stack));
	if (own_stack && has_end_key)
		pthread_setspecific(end_key, own_stack);
	return own_stack;
}

u64 ranges__new_id(void)
{
	static u64 last_id;

	return __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
}

static struct range *innermost_of(struct stack *stack, const __itt_domain *domain)
{
	for (u32 i = stack->count; i--;)
		if (stack->ranges[i].domain == domain && stack->ranges[i].form != RANGE_POPPED)
			return &stack->ranges[i];
	return NULL;
}

static struct range *innermost_task(struct stack *stack)
{
	for (u32 i = stack->count; i--;)
		if (stack->ranges[i].form == RANGE_NESTED || stack->ranges[i].form == RANGE_POPPED)
			return &stack->ranges[i];
	return NULL;
}

static void remove_range(struct stack *stack, struct range *range)
{
	struct range *last = &stack->ranges[--stack->count];

	if (unlikely(range != last))
		memmove(range, range + 1, (last - range) * sizeof(*range));
}

int ranges__push(__itt_domain *domain, void *name, u64 *id)
{
	struct stack *stack = own_stack ?: make_stack();
	struct range *outer, *range;

	*id = 0;
	if (unlikely(!stack)) {
		thread__count_drop();
		return NOT_TRACKED;
	}
	if (unlikely(stack->count == MAX_RANGES)) {
		stack->too_deep++;
		itt_task_begin(domain, 0, 0, name, 0);
		return NOT_TRACKED;
	}
	outer = innermost_of(stack, domain);
	range = &stack->ranges[stack->count];
	range->domain = domain;
	range->level = outer ? outer->level + 1 : 0;
	range->form = name ? RANGE_NESTED : RANGE_UNRECORDED;
	outer = unlikely(stack->has_crossed) ? innermost_task(stack) : NULL;
	stack->count++;
	if (unlikely(name && outer && outer->domain != domain)) {
		range->form = RANGE_OVERLAPPED;
		range->id = *id = ranges__new_id();
		itt_task_begin_overlapped(domain, *id, 0, name, 0);
	} else if (name) {
		itt_task_begin(domain, 0, 0, name, 0);
	}
	return range->level;
}

static __attribute__((noinline)) void end_popped_ranges(struct stack *stack)
{
	struct range *range;

	while ((range = innermost_task(stack)) && range->form == RANGE_POPPED) {
		itt_task_end(range->domain, range->popped_at);
		remove_range(stack, range);
	}
}

int ranges__pop(__itt_domain *domain)
{
	struct stack *stack = own_stack;
	struct range *range;
	int level;

	if (unlikely(!stack))
		return NO_RANGE;
	if (unlikely(stack->too_deep)) {
		stack->too_deep--;
		itt_task_end(domain, 0);
		return NOT_TRACKED;
	}
	range = innermost_of(stack, domain);
	if (unlikely(!range))
		return NO_RANGE;
	level = range->level;
	if (range->form == RANGE_NESTED && unlikely(range != innermost_task(stack))) {
		range->form = RANGE_POPPED;
		range->popped_at = itt_get_timestamp();
		stack->has_crossed = true;
		return level;
	}
	if (range->form == RANGE_NESTED)
		itt_task_end(domain, 0);
	else if (range->form == RANGE_OVERLAPPED)
		itt_task_end_overlapped(domain, 0, range->id);
	remove_range(stack, range);
	if (unlikely(stack->has_crossed))
		end_popped_ranges(stack);
	return level;
}
