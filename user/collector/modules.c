// SPDX-License-Identifier: BSD-3-Clause
/* Code that the dynamic linker knows nothing of: modules, and methods of the JIT API. */
#include <jitprofiling.h>

#include "collector/emit.h"
#include "collector/entry_point.h"
#include "collector/keys.h"
#include "collector/put.h"
#include "collector/start.h"

#define MAX_RANGE_NAME 1024

/* Ranges go into the table of names, since they name addresses for recorders yet to come. */
static u32 define_range(const void *start, u64 size, const char *scope, const char *name)
{
	struct name_key key = address_key(NAME_CODE_RANGE, (uintptr_t)start);
	char text[MAX_RANGE_NAME], *at = put_hex(text, size), *end = text + sizeof(text);

	at = put_text(at, end, " ");
	if (scope && *scope)
		at = put_text(put_text(at, end, scope), end, "::");
	key.text = text;
	key.length = put_text(at, end, name) - text;
	key.is_cut = key.length == sizeof(text);
	return intern_id(&key);
}

static void emit_code(enum code_action action, u32 range, const void *start, u64 size)
{
	u64 payload[] = { (uintptr_t)start, size };

	if (gate__is_open())
		emit(&(struct event){ .op = OP_CODE,
				      .detail = action,
				      .name = range,
				      .payload = payload,
				      .size = sizeof(payload) });
}

static void module_load(const void *start, const void *end, const char *path)
{
	u64 size = (uintptr_t)end > (uintptr_t)start ? (uintptr_t)end - (uintptr_t)start : 0;

	emit_code(CODE_MODULE_LOAD, define_range(start, size, NULL, path), start, size);
}

static void module_unload(const void *start)
{
	emit_code(CODE_MODULE_UNLOAD, 0, start, 0);
}

/* From the lowest address of its sections to the highest, or else its buffer. */
static void find_extent(const __itt_module_object *module, const char **start, const char **end)
{
	*start = module->module_buffer;
	*end = (const char *)((uintptr_t)*start + module->module_size);
	for (size_t i = 0; module->section_array && i < module->section_number; i++) {
		uintptr_t first = (uintptr_t)module->section_array[i].start_addr;
		uintptr_t last = first + module->section_array[i].size;

		if (!i || first < (uintptr_t)*start)
			*start = (const char *)first;
		if (!i || last > (uintptr_t)*end)
			*end = (const char *)last;
	}
}

static void module_load_with_sections(const __itt_module_object *module)
{
	const char *start, *end;

	if (!module)
		return;
	find_extent(module, &start, &end);
	module_load(start, end, module->module_name);
}

static void module_unload_with_sections(const __itt_module_object *module)
{
	const char *start, *end;

	if (!module)
		return;
	find_extent(module, &start, &end);
	module_unload(start);
}

static bool load_method(const void *start, u64 size, const char *class, const char *name)
{
	if (start && size)
		emit_code(CODE_JIT_LOAD, define_range(start, size, class, name), start, size);
	return start && size;
}

/* The JIT API has a static part of its own, which looks up these two. */
exported unsigned int Initialize(void);
exported unsigned int NotifyEvent(unsigned int type, const void *data);

unsigned int Initialize(void)
{
	collector__start();
	return iJIT_SAMPLING_ON;
}

unsigned int NotifyEvent(unsigned int type, const void *data)
{
	const iJIT_Method_Load_V2 *newer = data; /* V3 starts the same */
	const iJIT_Method_Load *method = data;

	if (!data)
		return type == iJVM_EVENT_TYPE_SHUTDOWN;
	switch (type) {
	case iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED:
		return load_method(method->method_load_address, method->method_size,
				   method->class_file_name, method->method_name);
	case iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V2:
	case iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V3:
		return load_method(newer->method_load_address, newer->method_size,
				   newer->class_file_name, newer->method_name);
	case iJVM_EVENT_TYPE_METHOD_UNLOAD_START:
		emit_code(CODE_JIT_UNLOAD, 0, method->method_load_address, 0);
		return 1;
	default:
		/* Inlined and rewritten code keeps the name of the method that it lies in. */
		return 1;
	}
}

const struct entry_point module_entry_points[] = {
	ENTRY_POINT(module_load),
	ENTRY_POINT(module_unload),
	ENTRY_POINT(module_load_with_sections),
	ENTRY_POINT(module_unload_with_sections),
	{},
};
