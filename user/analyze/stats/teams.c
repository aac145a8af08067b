// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/stats/teams.h"

#include "analyze/stats/labels.h"

static void add_team(void *context, const struct team *team)
{
	struct teams *teams = context;
	struct team_stats *row =
		map__get_or_make(&teams->by_label, team->label->index, sizeof(*row));
	u64 duration = team->end - team->start, work = 0, most = 0, least = UINT64_MAX;

	if (!row->count++)
		vec_push(&teams->rows, row);
	for (u32 i = 0; i < team->size; i++) {
		u64 own = team->members[i].work_ns;

		work += own;
		most = MAX(most, own);
		least = MIN(least, own);
		row->runnable_ns += team->members[i].runnable_ns;
	}
	row->label = team->label;
	row->threads = MAX(row->threads, team->size);
	row->total_ns += duration;
	row->thread_ns += duration * team->size;
	row->work_ns += work;
	row->most_work_ns += most;
	row->least_work_ns += least;
	row->saving_ns += most - work / MAX(team->size, 1U);
}

struct observer teams__observer(struct teams *teams)
{
	return (struct observer){ teams, .team = add_team };
}

static int compare_rows(const void *left, const void *right)
{
	const struct team_stats *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(b->saving_ns, a->saving_ns) ?: compare_labels(a->label, b->label);
}

void teams__sort(struct teams *teams)
{
	vec_sort(&teams->rows, compare_rows);
}

void teams__free(struct teams *teams)
{
	map__free_values(&teams->by_label);
	vec_free(&teams->rows);
}
