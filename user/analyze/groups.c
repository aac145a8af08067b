// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/groups.h"

/* A program that never reuses an id has its groups ended in bulk. */
#define MAX_OPEN_GROUPS 65536

static void end_group(struct groups *groups, struct group *group)
{
	if (group && group->time.end > group->time.start)
		groups->on_end(groups->context, group);
	free(group);
}

void groups__begin(struct groups *groups, const struct point *point)
{
	struct group group = { point->label,
			       point->thread,
			       open_tasks_of(point->thread),
			       { point->time, point->time } };

	if (groups->open.count == MAX_OPEN_GROUPS)
		groups__end_all(groups);
	end_group(groups, map__put(&groups->open, id_key(point->thread->process, &point->id),
				   xmemdup(&group, sizeof(group))));
}

bool groups__add_task(struct groups *groups, const struct span *ended)
{
	struct group *group = entity_id_is_null(&ended->parent_id)
				      ? NULL
				      : map__get(&groups->open,
						 id_key(ended->thread->process, &ended->parent_id));
	bool is_stand_in = group && stands_for_group(ended, group->label);

	if (group && !ended->cut && (!is_stand_in || ended->thread == group->thread))
		group->time.end = MAX(group->time.end, ended->end);
	if (is_stand_in && ended->thread == group->thread)
		group->depth = ended->depth + 1;
	return is_stand_in;
}

static int compare_starts(const void *left, const void *right)
{
	const struct group *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(a->time.start, b->time.start) ?: COMPARE(a->thread->index, b->thread->index);
}

void groups__end_all(struct groups *groups)
{
	VEC(struct group *) all = {};

	map_for_each(entry, &groups->open)
		vec_push(&all, entry->value);
	map__free(&groups->open);
	vec_sort(&all, compare_starts);
	vec_for_each(group, &all)
		end_group(groups, *group);
	vec_free(&all);
}
