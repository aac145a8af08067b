// SPDX-License-Identifier: BSD-3-Clause
/* Virtual processes and threads. Equal names give the same one. */
#include "collector/emit.h"
#include "collector/entry_point.h"
#include "collector/handles.h"
#include "collector/keys.h"

static void init_group(void *handle, const struct name_entry *entry)
{
	((__itt_track_group *)handle)->extra1 = (int)entry->id;
}

static void init_track(void *handle, const struct name_entry *entry)
{
	((__itt_track *)handle)->extra1 = (int)entry->id;
}

/* A group with no name is the real process, as is no group. */
static __itt_track_group *track_group_create(const __itt_string_handle *name, int type)
{
	static const struct handle_type handle_type = { sizeof(__itt_track_group), init_group };
	static __itt_track_group real_process;
	struct name_key key = text_key(NAME_TRACK_GROUP, 0, 0, name ? name->strA : NULL);
	__itt_track_group *group = name ? names__intern(&key, &handle_type) : NULL;

	if (group)
		__atomic_store_n(&group->name, string_handle_create(key.text), __ATOMIC_RELAXED);
	return group ?: &real_process;
}

static __itt_track *track_create(__itt_track_group *group, const __itt_string_handle *name,
				 int type)
{
	static const struct handle_type handle_type = { sizeof(__itt_track), init_track };
	static __itt_track overflow = { .extra1 = NAME_ID_OVERFLOW };
	struct name_key key =
		text_key(NAME_TRACK, group ? group->extra1 : 0, 0, name ? name->strA : NULL);
	__itt_track *track = names__intern(&key, &handle_type);

	if (!track)
		return &overflow;
	__atomic_store_n(&track->name, string_handle_create(key.text), __ATOMIC_RELAXED);
	__atomic_store_n(&track->group, group, __ATOMIC_RELAXED);
	return track;
}

/* Each batch also says which track it starts on, for a recorder that missed this call. */
static void set_track(const __itt_track *track)
{
	u32 id = track ? track->extra1 : 0;

	if (id == self.track)
		return;
	self.track = id;
	if (!gate__is_dormant())
		emit(&(struct event){ .op = OP_TRACK, .name = id });
}

const struct entry_point track_entry_points[] = {
	ENTRY_POINT(track_group_create),
	ENTRY_POINT(track_create),
	ENTRY_POINT(set_track),
	{},
};
