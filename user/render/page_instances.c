// SPDX-License-Identifier: BSD-3-Clause
/* The instances that the page can explain: those of `why`, and those that a click leads to. */
#include "render/findings.h"
#include "render/page_parts.h"

#define LISTED 8
#define MAX_INSTANCES 200
/* Further instances go without a timeline. */
#define MAX_DRAWN_SLICES 40000
/* In the data, a leg takes about as much room as so many stretches. */
#define LEG_COST 4
/* The groups of so many tails get an example. */
#define MAX_TAILS 8

struct selection {
	VEC(const struct finding *) findings;
	struct map bars; /* of a name's distribution, that lead to one of those */
};

/* Returns its place. */
static size_t choose(struct selection *selection, const struct finding *finding)
{
	vec_for_each(chosen, &selection->findings)
		if (*chosen == finding)
			return chosen - selection->findings.items;
	vec_push(&selection->findings, finding);
	return selection->findings.count - 1;
}

/* One that has a timeline, if there is any. */
static const struct finding *example_of(const struct tail_group *group)
{
	vec_for_each(member, &group->members)
		if ((*member)->lanes.count)
			return *member;
	return group->example;
}

static void put_examples(struct json *json, struct selection *selection, const struct why *why)
{
	json__open(json, "examples", '[');
	for (size_t i = 0; i < MIN(why->tails.count, (size_t)MAX_TAILS); i++) {
		json__open(json, NULL, '[');
		vec_for_each(group, &why->tails.items[i].groups)
			json__unsigned(json, NULL, choose(selection, example_of(group)));
		json__close(json, ']');
	}
	json__close(json, ']');
}

static bool is_first_of_bar(struct selection *selection, const struct finding *finding)
{
	struct population *population = finding->candidate->usual->population;
	struct duration_bins bins;
	u64 key[2] = { (uintptr_t)population };

	distribution__bin(&population->durations, &bins);
	key[1] = duration_bins__find(&bins, instance__ns(&finding->candidate->instance));
	return !map__put(&selection->bars, hash_bytes(key, sizeof(key)), population);
}

/* First one for each bar of a distribution, and then the worst of the others. */
static void choose_further(struct selection *selection, const struct why *why)
{
	for (int round = 0; round < 2; round++)
		vec_for_each(finding, &why->findings)
			if (selection->findings.count < MAX_INSTANCES &&
			    !finding->candidate->instance.is_cut &&
			    (round || is_first_of_bar(selection, finding)))
				choose(selection, finding);
}

static void put_selection(struct json *json, const struct selection *selection,
			  const struct why *why)
{
	struct finding *copies = xcalloc(selection->findings.count + 1, sizeof(*copies));
	struct why shown = *why;
	size_t slices = 0;

	memset(&shown.listed, 0, sizeof(shown.listed));
	for (size_t i = 0; i < selection->findings.count; i++) {
		struct finding *copy = &copies[i];

		*copy = *selection->findings.items[i];
		slices += copy->path.count * LEG_COST;
		vec_for_each(lane, &copy->lanes)
			slices += lane->count;
		if (i >= why->listed.count && slices > MAX_DRAWN_SLICES)
			copy->path.count = copy->lanes.count = 0;
		vec_push(&shown.listed, copy);
	}
	put_findings(json, &shown, true);
	vec_free(&shown.listed);
	free(copies);
}

int put_page_instances(struct json *json, const struct filter *filter, struct trace_reader *reader)
{
	const struct why_options options = { .count = LISTED,
					     .fills_count = true,
					     .filter = *filter };
	struct timeline *timeline = timeline__new(filter);
	struct selection selection = {};
	struct why why;
	int err = why__run(&why, &options, timeline, reader);

	if (!err) {
		vec_for_each(finding, &why.listed)
			vec_push(&selection.findings, *finding);
		json__unsigned(json, "listed", why.listed.count);
		put_examples(json, &selection, &why);
		choose_further(&selection, &why);
		put_selection(json, &selection, &why);
	}
	vec_free(&selection.findings);
	map__free(&selection.bars);
	why__free(&why);
	timeline__free(timeline);
	return err;
}
