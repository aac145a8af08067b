// SPDX-License-Identifier: BSD-3-Clause
/* What is outside the stack of tasks: overlapped tasks, regions, frames and markers. */
#include "collector/emit.h"
#include "collector/entry_point.h"
#include "collector/handles.h"

static void begin_span(enum span_kind kind, const __itt_domain *domain, const __itt_id *id,
		       const __itt_id *parent, const __itt_string_handle *name)
{
	if (gate__is_open())
		emit(&(struct event){ .op = OP_SPAN_BEGIN,
				      .detail = kind,
				      .domain = domain__id(domain),
				      .name = string__id(name),
				      .id = id,
				      .other = parent });
}

static void end_span(enum span_kind kind, const __itt_domain *domain, const __itt_id *id)
{
	if (gate__is_open())
		emit(&(struct event){ .op = OP_SPAN_END,
				      .detail = kind,
				      .domain = domain__id(domain),
				      .id = id });
}

static void task_begin_overlapped(const __itt_domain *domain, __itt_id id, __itt_id parent,
				  const __itt_string_handle *name)
{
	begin_span(SPAN_OVERLAPPED, domain, &id, &parent, name);
}

static void task_end_overlapped(const __itt_domain *domain, __itt_id id)
{
	end_span(SPAN_OVERLAPPED, domain, &id);
}

static void region_begin(const __itt_domain *domain, __itt_id id, __itt_id parent,
			 const __itt_string_handle *name)
{
	begin_span(SPAN_REGION, domain, &id, &parent, name);
}

static void region_end(const __itt_domain *domain, __itt_id id)
{
	end_span(SPAN_REGION, domain, &id);
}

static void frame_begin_v3(const __itt_domain *domain, const __itt_id *id)
{
	begin_span(SPAN_FRAME, domain, id, NULL, NULL);
}

static void frame_end_v3(const __itt_domain *domain, const __itt_id *id)
{
	end_span(SPAN_FRAME, domain, id);
}

/* The old kind of frame handle is opaque, so the domain can serve as one. */
static void frame_begin(const __itt_domain *frame)
{
	if (frame)
		frame_begin_v3(frame, NULL);
}

static void frame_end(const __itt_domain *frame)
{
	if (frame)
		frame_end_v3(frame, NULL);
}

/* Programs written for Intel SEAPI count on this clock and this unit. */
static u64 get_timestamp(void)
{
	return read_clock(CLOCK_MONOTONIC_RAW);
}

static void frame_submit_v3(const __itt_domain *domain, const __itt_id *id, u64 begin, u64 end)
{
	if (!gate__is_open())
		return;
	if (!end || end == __itt_timestamp_none)
		end = get_timestamp();
	emit(&(struct event){ .op = OP_SPAN_WHOLE,
			      .detail = SPAN_FRAME,
			      .domain = domain__id(domain),
			      .time = begin && begin < end ? begin : end,
			      .id = id,
			      .payload = &end,
			      .size = sizeof(end) });
}

static void marker(const __itt_domain *domain, __itt_id id, const __itt_string_handle *name,
		   unsigned int scope)
{
	if (gate__is_open())
		emit(&(struct event){ .op = OP_MARKER,
				      .detail = scope <= SCOPE_TASK ? scope : SCOPE_UNKNOWN,
				      .domain = domain__id(domain),
				      .name = string__id(name),
				      .id = &id });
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
	ENTRY_POINT(get_timestamp),
	ENTRY_POINT(marker),
	{},
};
