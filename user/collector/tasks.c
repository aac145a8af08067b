// SPDX-License-Identifier: BSD-3-Clause
/* Tasks that nest on their thread. */
#include "collector/code.h"
#include "collector/emit.h"
#include "collector/entry_point.h"
#include "collector/handles.h"
#include "collector/times.h"
#include "collector/tracers.h"

#define SHORT_BEGIN ((u64)OP_SHORT_BEGIN << EVENT_OP_SHIFT)
#define SHORT_END ((u64)OP_SHORT_END << EVENT_OP_SHIFT)

/* A task's begin in the long form. It is named by `function` if there is one. */
struct long_begin {
	const __itt_domain *domain;
	const __itt_clock_domain *clock;
	u64 timestamp;
	const __itt_id *id;
	const __itt_id *parent;
	const __itt_string_handle *name;
	const void *function;
};

static __attribute__((noinline)) void begin_in_full(const struct long_begin *begin)
{
	if (!gate__listeners() || domain__is_off(begin->domain))
		return;
	if (gate__has_tracers())
		tracers__begin_task(begin->domain, begin->name, begin->function);
	if (gate__is_dormant())
		return;
	if (gate__is_paused()) {
		self.hidden_tasks++;
		if (self.buffer)
			self.buffer->lifetime = 0;
		return;
	}
	emit(&(struct event){ .op = OP_TASK_BEGIN,
			      .domain = domain__id(begin->domain),
			      .name = begin->function ? code__id(begin->function)
						      : string__id(begin->name),
			      .time = own_time(begin->clock, begin->timestamp),
			      .id = begin->id,
			      .other = begin->parent });
	code__add_stack();
}

static inline u64 id_bits(const __itt_id *id)
{
	return id->d1 | id->d2 | id->d3;
}

static inline u64 *put_id(u64 *at, const __itt_id *id)
{
	at[0] = id->d1;
	at[1] = id->d2;
	at[2] = id->d3;
	return at + 3;
}

/* As emit() would, for a process with no detour. Returns false if the long way is due. */
static inline __attribute__((always_inline)) bool begin_with_ids(u64 names, const __itt_id *id,
								 const __itt_id *parent)
{
	struct append append;
	u32 flags = 0;
	u64 *at;

	if (unlikely(!append__begin(&append, 2 + 2 * sizeof(*id) / 8)))
		return false;
	append.place[1] = names;
	at = append.place + 2;
	if (id_bits(id)) {
		at = put_id(at, id);
		flags |= EVENT_HAS_ID;
	}
	if (id_bits(parent)) {
		at = put_id(at, parent);
		flags |= EVENT_HAS_OTHER;
	}
	append.place[0] =
		event_long_header(OP_TASK_BEGIN, at - append.place, flags, 0, 0) | append.ticks;
	append__end_long(&append, at - append.place, append.place);
	return true;
}

/* Apart from task_begin, which would otherwise set up a stack frame for every task. */
static __attribute__((noinline)) void begin_named(const __itt_domain *domain, __itt_id id,
						  __itt_id parent, const __itt_string_handle *name)
{
	u64 domain_bits = domain__short_bits(domain), name_bits = string__short_bits(name);

	if (!gate__detours() && !gate__has_tracers() && domain_bits && name_bits &&
	    begin_with_ids(domain_bits >> EVENT_DOMAIN_SHIFT << 32 | name_bits >> EVENT_NAME_SHIFT,
			   &id, &parent))
		return;
	if (gate__detours() == DETOUR_CLOCK && !gate__has_tracers() && domain_bits && name_bits &&
	    !(id_bits(&id) | id_bits(&parent)))
		emit_short(SHORT_BEGIN | domain_bits | name_bits);
	else
		begin_in_full(&(struct long_begin){ domain, NULL, 0, &id, &parent, name, NULL });
}

/* Nonzero if a task cannot take the short way. It is one word, so that one branch tests it. */
static inline u64 obstacles(u64 listeners)
{
	return listeners / ((u64)ONLY_RECORDERS + 1) | gate__detours();
}

static void task_begin(const __itt_domain *domain, __itt_id id, __itt_id parent,
		       const __itt_string_handle *name)
{
	u64 listeners = gate__listeners(), domain_bits, name_bits;

	if (!listeners)
		return;
	domain_bits = domain__short_bits(domain);
	name_bits = string__short_bits(name);
	if (unlikely(!domain_bits || !name_bits ||
		     obstacles(listeners) | id_bits(&id) | id_bits(&parent)))
		begin_named(domain, id, parent, name);
	else
		emit_short_quickly(SHORT_BEGIN | domain_bits | name_bits);
}

static void task_begin_ex(const __itt_domain *domain, const __itt_clock_domain *clock,
			  u64 timestamp, __itt_id id, __itt_id parent,
			  const __itt_string_handle *name)
{
	begin_in_full(&(struct long_begin){ domain, clock, timestamp, &id, &parent, name, NULL });
}

static void task_begin_fn_ex(const __itt_domain *domain, const __itt_clock_domain *clock,
			     u64 timestamp, __itt_id id, __itt_id parent, const void *function)
{
	begin_in_full(
		&(struct long_begin){ domain, clock, timestamp, &id, &parent, NULL, function });
}

static void task_begin_fn(const __itt_domain *domain, __itt_id id, __itt_id parent,
			  const void *function)
{
	begin_in_full(&(struct long_begin){ domain, NULL, 0, &id, &parent, NULL, function });
}

/* A pause does not hide the end of a task that began before it. */
static void record_end(const __itt_domain *domain, const __itt_clock_domain *clock, u64 timestamp)
{
	if (gate__is_dormant() || gate__detours() & DETOUR_DETACHED)
		return;
	if (gate__is_paused() && self.hidden_tasks)
		self.hidden_tasks--;
	else if (clock || timestamp)
		emit(&(struct event){ .op = OP_TASK_END, .time = own_time(clock, timestamp) });
	else
		emit_short(SHORT_END | domain__short_bits(domain));
}

/* Other tracers come last here and first in a begin, to keep their cost out of the task. */
static __attribute__((noinline)) void task_end_ex(const __itt_domain *domain,
						  const __itt_clock_domain *clock, u64 timestamp)
{
	record_end(domain, clock, timestamp);
	if (gate__has_tracers())
		tracers__end_task(domain);
}

static void task_end(const __itt_domain *domain)
{
	u64 listeners = gate__listeners();

	if (!listeners)
		return;
	if (likely(!obstacles(listeners)))
		emit_short_quickly(SHORT_END | domain__short_bits(domain));
	else
		task_end_ex(domain, NULL, 0);
}

static void task_group(const __itt_domain *domain, __itt_id id, __itt_id parent,
		       const __itt_string_handle *name)
{
	if (gate__is_open())
		emit(&(struct event){ .op = OP_GROUP,
				      .domain = domain__id(domain),
				      .name = string__id(name),
				      .id = &id,
				      .other = &parent });
}

const struct entry_point task_entry_points[] = {
	ENTRY_POINT(task_begin),    ENTRY_POINT(task_begin_ex),
	ENTRY_POINT(task_begin_fn), ENTRY_POINT(task_begin_fn_ex),
	ENTRY_POINT(task_end),	    ENTRY_POINT(task_end_ex),
	ENTRY_POINT(task_group),    {},
};
