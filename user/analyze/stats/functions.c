// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/stats/functions.h"

static void add_sample(void *context, const struct sample *sample)
{
	const struct hot_function wanted = { sample->thread->process->name,
					     sample->stack->frames[0] };
	struct hot_functions *functions = context;
	struct hot_function *row;

	if (!thread__is_selected(sample->thread))
		return;
	row = map__get_or_make(&functions->by_key, hash_bytes(&wanted, sizeof(wanted)),
			       sizeof(*row));
	if (!row->samples) {
		*row = wanted;
		vec_push(&functions->rows, row);
	}
	row->samples++;
	row->ns += sample->period_ns;
	functions->samples++;
	functions->ns += sample->period_ns;
}

struct observer hot_functions__observer(struct hot_functions *functions)
{
	return (struct observer){ functions, .sample = add_sample };
}

static int compare_rows(const void *left, const void *right)
{
	const struct hot_function *a = *(void *const *)left, *b = *(void *const *)right;
	int order = COMPARE(b->ns, a->ns) ?: strcmp(a->process, b->process);

	return order ?: COMPARE(a->frame->index, b->frame->index);
}

void hot_functions__sort(struct hot_functions *functions)
{
	vec_sort(&functions->rows, compare_rows);
}

void hot_functions__free(struct hot_functions *functions)
{
	map__free_values(&functions->by_key);
	vec_free(&functions->rows);
}
