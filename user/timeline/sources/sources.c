// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/sources/sources.h"

extern const struct source_type sched_source, wait_source, tick_source, itt_source, call_source,
	probe_source, sample_source, tracepoint_source, socket_source, process_source;

static const struct source_type *const types[] = {
	&sched_source, &wait_source,   &tick_source,	   &itt_source,	   &call_source,
	&probe_source, &sample_source, &tracepoint_source, &socket_source, &process_source,
};

struct sources {
	struct model *model;
	struct source *all[ARRAY_SIZE(types)];
	u32 takers[RECORD_KINDS]; /* a bit for each source */
};

struct sources *sources__new(struct model *model)
{
	struct sources *sources = xcalloc(1, sizeof(*sources));

	sources->model = model;
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		sources->all[i] = xcalloc(1, types[i]->size);
		sources->all[i]->model = model;
		if (types[i]->init)
			types[i]->init(sources->all[i]);
		for (int kind = 0; kind < RECORD_KINDS; kind++)
			sources->takers[kind] |= (types[i]->kinds >> kind & 1) << i;
	}
	return sources;
}

void sources__free(struct sources *sources)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if (types[i]->deinit)
			types[i]->deinit(sources->all[i]);
		free(sources->all[i]);
	}
	free(sources);
}

struct source *sources__get(const struct sources *sources, const struct source_type *type)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (types[i] == type)
			return sources->all[i];
	return NULL;
}

void sources__ignore(struct sources *sources, u64 kinds)
{
	for (int kind = 0; kind < RECORD_KINDS; kind++)
		if (kinds >> kind & 1)
			sources->takers[kind] = 0;
}

static void hand_out(struct sources *sources, const struct record *record, u32 cpu)
{
	for (u32 takers = sources->takers[record->kind]; takers; takers &= takers - 1) {
		int i = __builtin_ctz(takers);

		types[i]->play(sources->all[i], record, cpu);
	}
}

void sources__define(struct sources *sources, const struct record *record)
{
	const struct record_layout *layout = record__layout(record);
	struct model *model = sources->model;

	/* A program pays for its own. */
	if (!layout->image)
		model->budget.definition_bytes += record__size(record) + TEXT_COST;
	model__check_budget(model);
	if (!(layout->traits & IS_DEFINITION))
		return;
	if (record__is_whole(record))
		hand_out(sources, record, NO_CPU);
	else
		model__note(model, ANOMALY_MALFORMED);
}

void sources__play(struct sources *sources, const struct record *record, u32 cpu)
{
	const struct record_layout *layout = record__layout(record);
	struct model *model = sources->model;

	if (record__size(record) < layout->size || (layout->traits & NEEDS_CPU && cpu == NO_CPU)) {
		model__note(model, ANOMALY_MALFORMED);
		return;
	}
	model->now = MAX(model->now, time_from_wire(record->time));
	/* A thread may be described at any time. */
	if (layout->size && (!(layout->traits & IS_DEFINITION) || record->kind == RECORD_EXISTS))
		hand_out(sources, record, cpu);
}

void sources__finish(struct sources *sources)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (types[i]->finish)
			types[i]->finish(sources->all[i]);
}

void sources__expire(struct sources *sources, s64 time)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (types[i]->expire)
			types[i]->expire(sources->all[i], time);
}

void sources__sweep(struct sources *sources)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (types[i]->sweep)
			types[i]->sweep(sources->all[i]);
}
