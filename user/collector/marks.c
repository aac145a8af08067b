// SPDX-License-Identifier: BSD-3-Clause
/* Events and marks: the old calls whose handle is an int. Ours is the id of their name. */
#include <string.h>

#include "collector/emit.h"
#include "collector/entry_point.h"
#include "collector/handles.h"
#include "collector/keys.h"

/* Intel SEAPI's own example passes a length of 0. */
static int event_create(const char *name, int length)
{
	struct name_key key = { .kind = NAME_OLD_HANDLE, .text = name };

	if (!name)
		return 0;
	key.length = length > 0 && length <= NAME_MAX_LENGTH ? strnlen(name, length)
							     : names__measure(name);
	return (int)intern_id(&key);
}

static int mark_create(const char *name)
{
	return event_create(name, 0);
}

static int emit_edge(enum event_op op, enum span_kind kind, enum scope scope, int handle,
		     const char *text)
{
	const __itt_domain *domain;

	if (!gate__is_open() || handle <= 0)
		return 0;
	domain = domain_create(kind == SPAN_EVENT ? "events" : "marks");
	if (domain->flags)
		emit(&(struct event){ .op = op,
				      .detail = kind | scope << 4,
				      .domain = domain__id(domain),
				      .name = handle,
				      .payload = text,
				      .size = text ? strnlen(text, EVENT_MAX_PAYLOAD + 1) : 0 });
	return 0;
}

static int event_start(int event)
{
	return emit_edge(OP_SPAN_BEGIN, SPAN_EVENT, SCOPE_THREAD, event, NULL);
}

static int event_end(int event)
{
	return emit_edge(OP_SPAN_END, SPAN_EVENT, SCOPE_THREAD, event, NULL);
}

static int mark(int type, const char *text)
{
	return emit_edge(OP_SPAN_BEGIN, SPAN_MARK, SCOPE_THREAD, type, text);
}

static int mark_off(int type)
{
	return emit_edge(OP_SPAN_END, SPAN_MARK, SCOPE_THREAD, type, NULL);
}

static int mark_global(int type, const char *text)
{
	return emit_edge(OP_SPAN_BEGIN, SPAN_MARK, SCOPE_PROCESS, type, text);
}

static int mark_global_off(int type)
{
	return emit_edge(OP_SPAN_END, SPAN_MARK, SCOPE_PROCESS, type, NULL);
}

const struct entry_point mark_entry_points[] = {
	ENTRY_POINT(event_create),
	ENTRY_POINT(event_start),
	ENTRY_POINT(event_end),
	ENTRY_POINT(mark_create),
	ENTRY_POINT(mark),
	ENTRY_POINT(mark_off),
	ENTRY_POINT(mark_global),
	ENTRY_POINT(mark_global_off),
	{},
};
