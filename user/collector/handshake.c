// SPDX-License-Identifier: BSD-3-Clause
/*
 * The meeting with a client's static part. A process can have many of those, of different ages,
 * and any of them can be unloaded without notice, so nothing here keeps a pointer into one.
 */
#include <stdlib.h>
#include <string.h>

#include "collector/counters.h"
#include "collector/emit.h"
#include "collector/entry_point.h"
#include "collector/formatted.h"
#include "collector/handles.h"
#include "collector/names.h"
#include "collector/start.h"
#include "wire/itt_groups.h"

#define PREFIX "__itt_"

static const struct entry_point *const entry_point_lists[] = {
	control_entry_points, counter_entry_points,   formatted_entry_points, handle_entry_points,
	heap_entry_points,    histogram_entry_points, mark_entry_points,      metadata_entry_points,
	module_entry_points,  relation_entry_points,  span_entry_points,      sync_entry_points,
	task_entry_points,    time_entry_points,      track_entry_points,
};

void *find_entry_point(const char *name)
{
	if (strncmp(name, PREFIX, strlen(PREFIX)) != 0)
		return NULL;
	for (size_t i = 0; i < sizeof(entry_point_lists) / sizeof(void *); i++)
		for (const struct entry_point *entry = entry_point_lists[i]; entry->name; entry++)
			if (!strcmp(entry->name, name + strlen(PREFIX)))
				return entry->function;
	return NULL;
}

static bool client_knows(const __itt_global *global, const char *name)
{
	for (const __itt_api_info *api = global->api_list_ptr; api->name; api++)
		if (!strcmp(api->name, name))
			return true;
	return false;
}

static void adopt_handles(const void *context)
{
	const __itt_global *global = context;

	for (const __itt_domain *domain = global->domain_list; domain; domain = domain->next)
		domain__adopt(domain);
	for (const __itt_string_handle *string = global->string_list; string; string = string->next)
		string__adopt(string);
	/* The global has no size field; only the calls that it lists tell where it ends. */
	if (client_knows(global, PREFIX "counter_create_typed"))
		for (__itt_counter_info_t *info = global->counter_list; info; info = info->next)
			counter__adopt(info);
	if (client_knows(global, PREFIX "bind_context_metadata_to_counter"))
		for (__itt_counter_metadata *fact = global->counter_metadata_list; fact;
		     fact = fact->next)
			counter__describe((__itt_counter_info_t *)fact->counter, fact->type,
					  fact->str_valueA, fact->value);
}

/* A static part applies the user's groups only for older kinds of collector. */
static void fill_slots(const __itt_global *global)
{
	const char *list = secure_getenv(ITT_GROUPS_VARIABLE);
	int groups = list ? itt_groups_parse(list) : __itt_group_all;

	for (const __itt_api_info *api = global->api_list_ptr; api->name; api++) {
		/* Old clients have calls that are in no group. */
		bool is_wanted = groups == __itt_group_all || api->group & groups;
		void *function = is_wanted ? find_entry_point(api->name) : NULL;

		__atomic_store_n(api->func_ptr, function ?: api->null_func, __ATOMIC_RELEASE);
	}
}

void __itt_api_init(__itt_global *global, int groups)
{
	if (!global || !global->api_list_ptr)
		return;
	collector__start();
	/* Another thread may call through a slot the moment it is filled, so handles go first. */
	names__make_many(adopt_handles, global);
	fill_slots(global);
	/* Lets a recorder tell a program that stays silent from one that never loaded us. */
	if (!gate__is_dormant())
		emit__catch_up();
	formatted__note_handshake();
}

const char *__itt_api_version(void)
{
	return "seatrace " SEATRACE_VERSION;
}
