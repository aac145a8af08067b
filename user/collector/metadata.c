// SPDX-License-Identifier: BSD-3-Clause
/* Values that are attached to tasks and other things. */
#include <string.h>

#include "collector/emit.h"
#include "collector/entry_point.h"
#include "collector/handles.h"
#include "collector/settings.h"

/* What is given a value: an id, or a scope. */
struct subject {
	const __itt_domain *domain;
	const __itt_id *id;
	unsigned int scope;
};

static void emit_value(struct subject subject, const __itt_string_handle *key, enum value_type type,
		       const void *data, size_t size)
{
	emit(&(struct event){ .op = OP_METADATA,
			      .detail = type | (subject.scope <= SCOPE_TASK ? subject.scope : 0)
						       << 4,
			      .domain = domain__id(subject.domain),
			      .name = string__id(key),
			      .id = subject.id,
			      .payload = data,
			      .size = size });
}

static void add_values(struct subject subject, const __itt_string_handle *key, unsigned int type,
		       size_t count, const void *data)
{
	if (!gate__is_open())
		return;
	/* Intel SEAPI's way to pass the pointer itself. */
	if (type == VALUE_BLOB && !count)
		emit_value(subject, key, VALUE_U64, &data, sizeof(data));
	if (type > VALUE_DOUBLE)
		type = VALUE_BLOB;
	if (count && data)
		emit_value(subject, key, type, data,
			   (count > EVENT_MAX_PAYLOAD ? EVENT_MAX_PAYLOAD + 1 : count) *
				   value_type_size(type));
}

/* A length of 0 or -1 means that the text ends in a NUL. One byte too many shows that it is cut. */
static size_t readable_length(size_t length)
{
	return length && length <= EVENT_MAX_PAYLOAD ? length : EVENT_MAX_PAYLOAD + 1;
}

static void add_text(struct subject subject, const __itt_string_handle *key, const char *text,
		     size_t length)
{
	if (gate__is_open() && text)
		emit_value(subject, key, VALUE_TEXT, text, strnlen(text, readable_length(length)));
}

static void metadata_add(const __itt_domain *domain, __itt_id id, const __itt_string_handle *key,
			 unsigned int type, size_t count, const void *data)
{
	add_values((struct subject){ domain, &id, SCOPE_UNKNOWN }, key, type, count, data);
}

static void metadata_str_add(const __itt_domain *domain, __itt_id id,
			     const __itt_string_handle *key, const char *text, size_t length)
{
	bool may_be_command = !(id.d1 | id.d2 | id.d3) && key && key->strA &&
			      !strncmp(key->strA, COMMAND_PREFIX, strlen(COMMAND_PREFIX));

	if (!may_be_command || !settings__take_command(key->strA, text, readable_length(length)))
		add_text((struct subject){ domain, &id, SCOPE_UNKNOWN }, key, text, length);
}

static void metadata_add_with_scope(const __itt_domain *domain, unsigned int scope,
				    const __itt_string_handle *key, unsigned int type, size_t count,
				    const void *data)
{
	/* An unknown scope is the latest task, and no counter. */
	add_values((struct subject){ domain, NULL, scope ?: SCOPE_TASK }, key, type, count, data);
}

static void metadata_str_add_with_scope(const __itt_domain *domain, unsigned int scope,
					const __itt_string_handle *key, const char *text,
					size_t length)
{
	add_text((struct subject){ domain, NULL, scope ?: SCOPE_TASK }, key, text, length);
}

const struct entry_point metadata_entry_points[] = {
	ENTRY_POINT(metadata_add),
	ENTRY_POINT(metadata_str_add),
	ENTRY_POINT(metadata_add_with_scope),
	ENTRY_POINT(metadata_str_add_with_scope),
	{},
};
