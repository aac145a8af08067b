// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/why/why.h"

#include "analyze/why/agenda.h"
#include "analyze/why/baseline.h"

/* The paths of all that may be listed have about so many legs together, within these bounds. */
#define ALL_LEGS (200U << 10)
#define FEWEST_LEGS 100
#define MOST_LEGS 2000

struct second_pass {
	struct timeline *replay;
	struct evidence *evidence;
	struct map baselines; /* by usual */
	size_t legs, requests_left;
	bool needs_rest; /* of the trace, after the last request */
};

/* What a request is for: a finding, or else an example for a baseline. */
struct job {
	struct second_pass *pass;
	const struct instance *instance;
	const struct usual *usual;
	struct finding *finding;
};

typedef VEC(struct job) job_vec;

static void add_example(const struct job *job, const struct window *window, struct request *request)
{
	struct time_tally calls = {};
	struct straggler straggler;
	history legs = {};
	cause_vec causes;

	walk_request(window, request, job->usual->population->label, &legs, &straggler);
	causes = causes__find(window, &legs, NULL, 0);
	count_calls(&legs, &calls);
	baseline__add(map__get(&job->pass->baselines, (uintptr_t)job->usual), &causes, &calls);
	causes__free(&causes);
	time_tally__free(&calls);
	vec_free(&legs);
}

static void on_request(const struct window *window, struct request *request)
{
	const struct job *job = request->context;
	struct second_pass *pass = job->pass;

	/* Otherwise the file has changed since the first pass. */
	if (MAX(job->instance->thread_index, job->instance->ender_index) <
	    timeline__thread_count(pass->replay)) {
		if (job->finding)
			finding__explain(job->finding, window, pass->evidence, request, pass->legs);
		else
			add_example(job, window, request);
	}
	if (!--pass->requests_left && !pass->needs_rest)
		timeline__stop(pass->replay);
}

static job_vec list_jobs(struct why *why, struct second_pass *pass)
{
	job_vec jobs = {};

	vec_for_each(finding, &why->findings) {
		const struct usual *usual = finding->candidate->usual;

		vec_push(&jobs,
			 (struct job){ pass, &finding->candidate->instance, usual, finding });
		if (!finding->candidate->is_outlier || map__get(&pass->baselines, (uintptr_t)usual))
			continue;
		map__get_or_make(&pass->baselines, (uintptr_t)usual, sizeof(struct baseline));
		vec_for_each(example, &usual->examples)
			vec_push(&jobs, (struct job){ pass, example, usual });
	}
	return jobs;
}

static void gather_evidence(struct why *why, struct second_pass *pass, const struct window *window)
{
	s64 least = INT64_MAX;
	size_t listed = 1;

	vec_for_each(candidate, &why->outliers.candidates)
		if (candidate->may_be_listed)
			least = MIN(least, candidate__ns_to_explain(candidate) / 8);
	pass->evidence = evidence__new(window, least);
	vec_for_each(finding, &why->findings) {
		if (!finding->candidate->may_be_listed)
			continue;
		evidence__count_tracepoints(pass->evidence, &finding->candidate->instance,
					    &finding->tracepoints);
		listed++;
	}
	pass->legs = CLAMP(ALL_LEGS / listed, (size_t)FEWEST_LEGS, (size_t)MOST_LEGS);
}

static int replay(struct why *why, struct second_pass *pass, struct traits *traits,
		  struct trace_reader *reader)
{
	job_vec jobs = list_jobs(why, pass);
	VEC(struct request) requests = {};
	struct observer observer;
	struct agenda *agenda;
	int err;

	vec_for_each(job, &jobs)
		vec_push(&requests, (struct request){ job->instance, job });
	pass->requests_left = requests.count;
	agenda = agenda__new(why->replay, requests.items, requests.count, on_request);
	gather_evidence(why, pass, agenda__window(agenda));
	observer = evidence__observer(pass->evidence);
	timeline__observe(why->replay, &observer);
	pass->needs_rest = traits__are_wanted(traits);
	observer = traits__observer(traits);
	if (pass->needs_rest)
		timeline__observe(why->replay, &observer);
	else
		agenda__allow_skimming(agenda);
	err = agenda__play(agenda, reader);
	evidence__free(pass->evidence);
	agenda__free(agenda);
	vec_free(&requests);
	vec_free(&jobs);
	return err;
}

static void subtract_baselines(struct why *why, struct map *baselines)
{
	vec_for_each(finding, &why->findings) {
		if (finding->candidate->is_outlier)
			baseline__subtract(
				map__get(baselines, (uintptr_t)finding->candidate->usual),
				&finding->causes, &finding->calls);
		finding__conclude(finding);
	}
	map_for_each(entry, baselines)
		baseline__free(entry->value);
	map__free_values(baselines);
}

static s64 duration_of(const struct finding *finding)
{
	return instance__ns(&finding->candidate->instance);
}

static bool is_incident(const struct finding *finding)
{
	return finding->candidate->is_outlier || finding->candidate->rank <= RANK_UNENDED;
}

/* Of two that are about as long, the one that waited tells the other's story too. */
static s64 weight_of(const struct finding *finding)
{
	bool has_waited = finding->causes.count &&
			  cause__root(finding->causes.items)->thread != finding->thread;

	return duration_of(finding) + (has_waited ? duration_of(finding) / 4 : 0);
}

/* One incident is told once: by the task that fired a trigger, or else by the longest outlier. */
static bool is_told_already(struct why *why, const struct finding *finding)
{
	vec_for_each(told, &why->listed) {
		const struct candidate *old = (*told)->candidate, *new = finding->candidate;

		if (!is_incident(*told) || !(is_incident(finding) || old->rank == RANK_TRIGGER) ||
		    !findings__share_incident(*told, finding))
			continue;
		if (old->rank != RANK_TRIGGER && new->rank <= old->rank &&
		    weight_of(finding) > weight_of(*told))
			*told = finding;
		return true;
	}
	return false;
}

static bool is_listed(const struct why *why, const struct finding *finding)
{
	vec_for_each(told, &why->listed)
		if (*told == finding)
			return true;
	return false;
}

static int compare_listed(const void *left, const void *right)
{
	const struct finding *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(b->candidate->rank == RANK_TRIGGER, a->candidate->rank == RANK_TRIGGER)
		       ?: compare_instances(&a->candidate->instance, &b->candidate->instance);
}

static void choose_listed(struct why *why, const struct why_options *options)
{
	bool has_unended = false;

	vec_for_each(finding, &why->findings) {
		const struct candidate *candidate = finding->candidate;

		if (!candidate->may_be_listed || candidate->rank == RANK_FILLER ||
		    (!options->task && is_told_already(why, finding)))
			continue;
		if (why->listed.count < options->count)
			vec_push(&why->listed, finding);
		else if (candidate->rank == RANK_UNENDED && !has_unended && !options->fills_count)
			why->listed.items[why->listed.count - 1] = finding;
		has_unended |= candidate->rank == RANK_UNENDED;
	}
	/* Further incidents go before further views of the same ones. */
	for (int round = 0; options->fills_count && round < 2; round++)
		vec_for_each(finding, &why->findings)
			if (why->listed.count < options->count &&
			    finding->candidate->may_be_listed && !is_listed(why, finding) &&
			    (round ||
			     (finding->candidate->is_outlier && !is_told_already(why, finding))))
				vec_push(&why->listed, finding);
	vec_sort(&why->listed, compare_listed);
}

static int choose_candidates(struct why *why, const struct why_options *options,
			     struct timeline *timeline, struct trace_reader *reader)
{
	struct harvest *harvest =
		harvest__new(options->task, options->count, &why->summary->host.trigger_task);
	const struct observer observer = harvest__observer(harvest);
	int err = timeline__play(timeline, reader, &observer);

	why->outliers = outliers__choose(harvest, options->count, options->task);
	harvest__free(harvest);
	vec_for_each(candidate, &why->outliers.candidates) {
		struct finding finding = {
			candidate, timeline__thread(timeline, candidate->instance.thread_index)
		};

		memcpy(finding.state_ns, candidate->instance.state_ns, sizeof(finding.state_ns));
		vec_push(&why->findings, finding);
	}
	return err;
}

int why__run(struct why *why, const struct why_options *options, struct timeline *timeline,
	     struct trace_reader *reader)
{
	struct second_pass pass = {};
	struct traits *traits;
	int err;

	*why = (struct why){ .summary = timeline__summary(timeline) };
	err = choose_candidates(why, options, timeline, reader);
	if (err || !why->findings.count)
		return err;
	/* Culprits may be in any process and domain. */
	why->replay = pass.replay = timeline__new_replay(timeline);
	traits = traits__new(&why->outliers, &options->filter);
	err = replay(why, &pass, traits, reader);
	subtract_baselines(why, &pass.baselines);
	choose_listed(why, options);
	why->tails = tails__find(why->findings.items, why->findings.count, traits);
	traits__free(traits);
	return err;
}

void why__free(struct why *why)
{
	tails__free(&why->tails);
	vec_for_each(finding, &why->findings)
		finding__deinit(finding);
	vec_free(&why->findings);
	vec_free(&why->listed);
	outliers__free(&why->outliers);
	timeline__free(why->replay);
}
