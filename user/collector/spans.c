// SPDX-License-Identifier: BSD-3-Clause
/* What is outside the stack of tasks: overlapped tasks, regions, frames and markers. */
#include "collector/spans.h"

#include <string.h>

#include "collector/emit.h"
#include "collector/entry_point.h"
#include "collector/handles.h"
#include "collector/times.h"
#include "collector/tracers.h"

#define UNNAMED_OPENMP "unknown$omp$"

/* Fills in what the callers have in common. */
static void emit_in(const __itt_domain *domain, const __itt_string_handle *name, struct event event)
{
	event.domain = domain__id(domain);
	event.name = string__id(name);
	emit(&event);
}

static void task_begin_overlapped_ex(const __itt_domain *domain, const __itt_clock_domain *clock,
				     u64 timestamp, __itt_id id, __itt_id parent,
				     const __itt_string_handle *name)
{
	if (gate__has_tracers())
		tracers__begin_span(SPAN_OVERLAPPED, domain, &id, name);
	if (gate__is_open())
		emit_in(domain, name,
			(struct event){ .op = OP_SPAN_BEGIN,
					.detail = SPAN_OVERLAPPED,
					.time = own_time(clock, timestamp),
					.id = &id,
					.other = &parent });
}

static void task_begin_overlapped(const __itt_domain *domain, __itt_id id, __itt_id parent,
				  const __itt_string_handle *name)
{
	task_begin_overlapped_ex(domain, NULL, 0, id, parent, name);
}

static void task_end_overlapped_ex(const __itt_domain *domain, const __itt_clock_domain *clock,
				   u64 timestamp, __itt_id id)
{
	if (gate__is_open())
		emit_in(domain, NULL,
			(struct event){ .op = OP_SPAN_END,
					.detail = SPAN_OVERLAPPED,
					.time = own_time(clock, timestamp),
					.id = &id });
	if (gate__has_tracers())
		tracers__end_span(SPAN_OVERLAPPED, domain, &id);
}

static void task_end_overlapped(const __itt_domain *domain, __itt_id id)
{
	task_end_overlapped_ex(domain, NULL, 0, id);
}

void spans__resume(const __itt_domain *domain, const __itt_id *id, u64 ready_for)
{
	if (!gate__is_open()) {
		spans__suspend();
		return;
	}
	self.has_resumed = true;
	emit_in(domain, NULL,
		(struct event){ .op = OP_RESUME,
				.id = id,
				.payload = &ready_for,
				.size = ready_for ? sizeof(ready_for) : 0 });
}

/* A pause does not hide this, or the task would get all that the thread does afterwards. */
void spans__suspend(void)
{
	if (self.has_resumed && !gate__is_dormant() && !(gate__detours() & DETOUR_DETACHED))
		emit(&(struct event){ .op = OP_SUSPEND });
	self.has_resumed = false;
}

static void region_begin(const __itt_domain *domain, __itt_id id, __itt_id parent,
			 const __itt_string_handle *name)
{
	if (gate__has_tracers())
		tracers__begin_span(SPAN_REGION, domain, &id, name);
	if (gate__is_open())
		emit_in(domain, name,
			(struct event){ .op = OP_SPAN_BEGIN,
					.detail = SPAN_REGION,
					.id = &id,
					.other = &parent });
}

static void region_end(const __itt_domain *domain, __itt_id id)
{
	if (gate__is_open())
		emit_in(domain, NULL,
			(struct event){ .op = OP_SPAN_END, .detail = SPAN_REGION, .id = &id });
	if (gate__has_tracers())
		tracers__end_span(SPAN_REGION, domain, &id);
}

static void frame_begin_v3(const __itt_domain *domain, const __itt_id *id)
{
	if (gate__is_open())
		emit_in(domain, NULL,
			(struct event){ .op = OP_SPAN_BEGIN, .detail = SPAN_FRAME, .id = id });
}

static void frame_end_v3(const __itt_domain *domain, const __itt_id *id)
{
	if (gate__is_open())
		emit_in(domain, NULL,
			(struct event){ .op = OP_SPAN_END, .detail = SPAN_FRAME, .id = id });
}

/* The old kind of frame handle is opaque, so the domain can serve as one. */
static void frame_begin(const __itt_domain *frame)
{
	if (frame && frame->flags)
		frame_begin_v3(frame, NULL);
}

static void frame_end(const __itt_domain *frame)
{
	if (frame && frame->flags)
		frame_end_v3(frame, NULL);
}

/*
 * GCC never tells OpenMP's runtime where a region is, and Clang only with -g. A region's frame
 * follows that of its last barrier and ends with it, so one search serves both.
 */
static struct call_site site_of_frame(const __itt_domain *domain, const void *caller, u64 end)
{
	struct thread_buffer *buffer = self.buffer;
	struct call_site site;

	if (!domain || !domain->nameA ||
	    strncmp(domain->nameA, UNNAMED_OPENMP, strlen(UNNAMED_OPENMP)) != 0)
		return (struct call_site){};
	if (buffer && buffer->frame_end == end)
		return buffer->frame_site;
	site = code__find_call_into(caller, "omp");
	if (buffer) {
		buffer->frame_end = end;
		buffer->frame_site = site;
	}
	return site;
}

static void frame_submit_v3(const __itt_domain *domain, const __itt_id *id, u64 begin, u64 end)
{
	struct call_site site;

	if (!gate__is_open())
		return;
	if (!end || end == __itt_timestamp_none)
		end = get_timestamp();
	site = site_of_frame(domain, __builtin_return_address(0), end);
	emit(&(struct event){
		.op = OP_SPAN_WHOLE,
		.detail = SPAN_FRAME,
		.domain = domain__id(domain),
		.name = site.call,
		.time = begin && begin < end ? begin : end,
		.id = id,
		.payload = (u64[]){ end - clock_shifts[CLOCK_MONOTONIC_RAW], site.callee },
		.size = site.callee ? 2 * sizeof(u64) : sizeof(u64) });
}

static void marker_ex(const __itt_domain *domain, const __itt_clock_domain *clock, u64 timestamp,
		      __itt_id id, const __itt_string_handle *name, unsigned int scope)
{
	if (gate__has_tracers())
		tracers__marker(domain, name);
	if (gate__is_open())
		emit_in(domain, name,
			(struct event){ .op = OP_MARKER,
					.detail = scope <= SCOPE_TASK ? scope : SCOPE_UNKNOWN,
					.time = own_time(clock, timestamp),
					.id = &id });
}

static void marker(const __itt_domain *domain, __itt_id id, const __itt_string_handle *name,
		   unsigned int scope)
{
	marker_ex(domain, NULL, 0, id, name, scope);
}

const struct entry_point span_entry_points[] = {
	ENTRY_POINT(task_begin_overlapped),
	ENTRY_POINT(task_end_overlapped),
	ENTRY_POINT(region_begin),
	ENTRY_POINT(region_end),
	ENTRY_POINT(frame_begin_v3),
	ENTRY_POINT(frame_end_v3),
	ENTRY_POINT(frame_submit_v3),
	ENTRY_POINT_AS("frame_create", domain_create),
	ENTRY_POINT(frame_begin),
	ENTRY_POINT(frame_end),
	ENTRY_POINT(task_begin_overlapped_ex),
	ENTRY_POINT(task_end_overlapped_ex),
	ENTRY_POINT(marker_ex),
	ENTRY_POINT(marker),
	{},
};
