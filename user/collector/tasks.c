// SPDX-License-Identifier: BSD-3-Clause
/* Tasks that nest on their thread. */
#include "collector/emit.h"
#include "collector/entry_point.h"
#include "collector/handles.h"

#define SHORT_BEGIN ((u64)OP_SHORT_BEGIN << EVENT_OP_SHIFT)
#define SHORT_END ((u64)OP_SHORT_END << EVENT_OP_SHIFT)

static __attribute__((noinline)) void begin_in_full(const __itt_domain *domain, const __itt_id *id,
						    const __itt_id *parent,
						    const __itt_string_handle *name)
{
	if (gate__is_paused()) {
		self.hidden_tasks++;
		if (self.buffer)
			self.buffer->lifetime = 0;
		return;
	}
	emit(&(struct event){ .op = OP_TASK_BEGIN,
			      .domain = domain__id(domain),
			      .name = string__id(name),
			      .id = id,
			      .other = parent });
}

static void task_begin(const __itt_domain *domain, __itt_id id, __itt_id parent,
		       const __itt_string_handle *name)
{
	u64 domain_bits, name_bits;

	if (gate__is_dormant())
		return;
	domain_bits = domain__short_bits(domain);
	name_bits = string__short_bits(name);
	if (unlikely(!domain_bits || !name_bits || gate__is_paused() ||
		     (id.d1 | id.d2 | id.d3 | parent.d1 | parent.d2 | parent.d3)))
		begin_in_full(domain, &id, &parent, name);
	else if (unlikely(gate.detours))
		emit_short(SHORT_BEGIN | domain_bits | name_bits);
	else
		emit_short_quickly(SHORT_BEGIN | domain_bits | name_bits);
}

/* A pause does not hide the end of a task that began before it. */
static void task_end(const __itt_domain *domain)
{
	if (gate__is_dormant())
		return;
	if (likely(!gate.detours))
		emit_short_quickly(SHORT_END);
	else if (gate__is_paused() && self.hidden_tasks)
		self.hidden_tasks--;
	else
		emit_short(SHORT_END);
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
	ENTRY_POINT(task_begin),
	ENTRY_POINT(task_end),
	ENTRY_POINT(task_group),
	{},
};
