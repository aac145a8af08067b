// SPDX-License-Identifier: BSD-3-Clause
/* Values that are attached to tasks and other things. */
#include <string.h>

#include "collector/emit.h"
#include "collector/entry_point.h"
#include "collector/handles.h"

static void metadata_add(const __itt_domain *domain, __itt_id id, const __itt_string_handle *key,
			 unsigned int type, size_t count, const void *data)
{
	struct event event = { .op = OP_METADATA, .id = &id, .payload = data };

	if (!gate__is_open())
		return;
	event.detail = type <= VALUE_DOUBLE ? type : VALUE_BLOB;
	if (type == VALUE_BLOB && !count) {
		/* Intel SEAPI's way to pass the pointer itself. */
		event.detail = VALUE_U64;
		event.payload = &data;
		count = 1;
	}
	if (!count || !event.payload)
		return;
	event.domain = domain__id(domain);
	event.name = string__id(key);
	event.size = (count > EVENT_MAX_PAYLOAD ? EVENT_MAX_PAYLOAD + 1 : count) *
		     value_type_size(event.detail);
	emit(&event);
}

/* A length of 0 or -1 means that the text ends in a NUL. */
static void metadata_str_add(const __itt_domain *domain, __itt_id id,
			     const __itt_string_handle *key, const char *text, size_t length)
{
	if (!gate__is_open() || !text)
		return;
	if (!length || length > EVENT_MAX_PAYLOAD)
		length = EVENT_MAX_PAYLOAD + 1;
	emit(&(struct event){ .op = OP_METADATA,
			      .detail = VALUE_TEXT,
			      .domain = domain__id(domain),
			      .name = string__id(key),
			      .id = &id,
			      .payload = text,
			      .size = strnlen(text, length) });
}

const struct entry_point metadata_entry_points[] = {
	ENTRY_POINT(metadata_add),
	ENTRY_POINT(metadata_str_add),
	{},
};
