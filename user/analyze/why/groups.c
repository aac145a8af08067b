// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/why/groups.h"

#include "util/vec.h"

/* Nothing says that a group is over, so they are ended in bulk, but for the newer half. */
#define MAX_OPEN_GROUPS 65536

struct group {
	const struct label *label;
	struct instance instance;
};

static int compare_serials(const void *left, const void *right)
{
	const struct group *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(a->instance.serial, b->instance.serial);
}

static void end_oldest(struct groups *groups, size_t count)
{
	VEC(struct group *) all = {};

	map_for_each(entry, &groups->open)
		vec_push(&all, entry->value);
	vec_sort(&all, compare_serials);
	all.count = MIN(all.count, count);
	vec_for_each(group, &all) {
		struct instance *instance = &(*group)->instance;

		instance->state_ns[STATE_UNKNOWN] = instance__ns(instance);
		if (instance__ns(instance))
			groups->on_end(groups->context, (*group)->label, instance);
		free(map__remove(&groups->open, instance->serial));
	}
	vec_free(&all);
}

void groups__begin(struct groups *groups, const struct point *point)
{
	u32 thread = point->thread->index;
	const struct group group = { point->label,
				     { { point->time, point->time },
				       point->serial,
				       thread,
				       thread,
				       .depth = open_tasks_of(point->thread),
				       .covers_thread = true } };

	if (groups->open.count == MAX_OPEN_GROUPS)
		end_oldest(groups, MAX_OPEN_GROUPS / 2);
	map__put(&groups->open, point->serial, xmemdup(&group, sizeof(group)));
}

void groups__link(struct groups *groups, const struct link *link)
{
	if (link->kind == LINK_PARENT && link->from.is_group && link->to.span)
		link->to.span->observer_data = link->from.serial;
}

/* A worker stays in its stand-in after the end, so only the leader's tells when that was. */
void groups__end_task(struct groups *groups, const struct span *ended)
{
	struct group *group = map__get(&groups->open, ended->observer_data);
	bool is_stand_in = ended->stands_for_group, is_on_leader;

	if (!group)
		return;
	is_on_leader = ended->thread->index == group->instance.thread_index;
	if (!ended->cut && (!is_stand_in || is_on_leader) &&
	    ended->end > group->instance.time.end) {
		group->instance.time.end = ended->end;
		group->instance.ender_index = ended->ender->index;
	}
	if (is_stand_in && is_on_leader)
		group->instance.depth = ended->depth + 1;
}

void groups__end_all(struct groups *groups)
{
	end_oldest(groups, SIZE_MAX);
	map__free(&groups->open);
}
