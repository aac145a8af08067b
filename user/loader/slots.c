// SPDX-License-Identifier: BSD-3-Clause
/* The slots, the stubs that they start at, and the list of both that a collector is given. */
#include "loader/loader.h"

#define MODULE_OBJECT_VERSION 1

#define DEFINE_OWN(name, result, parameters, arguments)
#define DEFINE_VARIADIC(name, result, parameters, arguments)

#define DEFINE_VOID(name, result, parameters, arguments)      \
	void STUB(name) parameters                            \
	{                                                     \
		SEATRACE_ITT_TYPE(name) call = RESOLVE(name); \
		if (call)                                     \
			call arguments;                       \
	}

#define DEFINE_VALUE(name, result, parameters, arguments)     \
	result STUB(name) parameters                          \
	{                                                     \
		SEATRACE_ITT_TYPE(name) call = RESOLVE(name); \
		return call ? call arguments : 0;             \
	}

#define ENTRY(name, listed, groups, stub, wakes, result, parameters, arguments) \
	SEATRACE_ITT_TYPE(name) ITTNOTIFY_NAME(name) = STUB(name);              \
	DEFINE_##stub(name, result, parameters, arguments)
#include "itt_entry_points.h"
#undef ENTRY

#define ENTRY(name, listed, groups, stub, wakes, result, parameters, arguments) \
	{ listed, (void **)&ITTNOTIFY_NAME(name), STUB(name), wakes ? STUB(name) : NULL, groups },
__itt_api_info __itt_loader_api_list[] = {
#include "itt_entry_points.h" // NOLINT(readability-duplicate-include)
	{},
};

/* Means something on Android alone, and is no reason to load. */
void STUB(enable_attach)(void)
{
}

int STUB(thr_name_set)(const char *name, int length)
{
	SEATRACE_ITT_TYPE(thr_name_set) call = RESOLVE(thr_name_set);

	if (call)
		return call(name, length);
	__itt_thread_set_name(name);
	return 0;
}

void STUB(thr_ignore)(void)
{
	SEATRACE_ITT_TYPE(thr_ignore) call = RESOLVE(thr_ignore) ?: TARGET(thread_ignore);

	if (call)
		call();
}

static void pass_module(void (*call)(__itt_module_object *), __itt_module_object *object)
{
	if (call && object) {
		object->version = MODULE_OBJECT_VERSION;
		call(object);
	}
}

void STUB(module_load_with_sections)(__itt_module_object *object)
{
	pass_module(RESOLVE(module_load_with_sections), object);
}

void STUB(module_unload_with_sections)(__itt_module_object *object)
{
	pass_module(RESOLVE(module_unload_with_sections), object);
}

void __itt_mark_pt_region_begin(__itt_pt_region region)
{
}

void __itt_mark_pt_region_end(__itt_pt_region region)
{
}
