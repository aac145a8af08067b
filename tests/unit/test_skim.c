// SPDX-License-Identifier: BSD-3-Clause
/*
 * Skimming changes no answer. Each random trace is written twice: once plainly, and once with an
 * unused op after every event, which means nothing and leaves nothing to skim.
 */
#include "render/findings.h"
#include "tests/unit/testing.h"
#include "tests/unit/trace_builder.h"
#include "timeline/timeline.h"

#define RUNS 60
#define ROUNDS 60
#define ROUND_NS (200 * NS_PER_US)
#define MAX_EVENTS 200 /* of a batch */
#define NAMES "abcdefgh"

struct author {
	u32 tid, depth;
	u64 sequence;
	bool is_blocked;
};

typedef VEC(u64) word_vec;

static void add_long(word_vec *words, u32 op, u32 detail, u32 ticks, u64 id)
{
	vec_push(words, event_long_header(op, 5, EVENT_HAS_ID, 0, detail) | ticks);
	vec_push(words, 1ULL << 32 | 1);
	vec_push(words, id);
	vec_push(words, 0);
	vec_push(words, 0);
}

static void add_event(word_vec *words, struct author *author, u32 ticks, u64 *seed)
{
	static const u32 ops[] = { OP_SPAN_BEGIN, OP_SPAN_END, OP_RESUME, OP_SUSPEND, OP_SUSPEND };
	u32 die = random_below(seed, 1000), pick = random_below(seed, 1000);

	if (die < 10) {
		add_long(words, ops[pick % ARRAY_SIZE(ops)], SPAN_OVERLAPPED, ticks, 1 + die % 3);
	} else if (die < (author->depth < 3 ? 550U : 400U) + (author->depth ? 0 : 440)) {
		/* The last name is not defined. */
		vec_push(words, begin_word(pick ? 1 + pick % strlen(NAMES) : sizeof(NAMES), ticks));
		author->depth++;
	} else {
		vec_push(words, end_word(ticks) | (u64)(pick < 20 ? 2 : pick % 2)
							  << EVENT_DOMAIN_SHIFT);
		author->depth -= author->depth != 0;
	}
}

static void add_batch(struct made_up_trace *trace, u32 cpu, struct author *author, s64 base,
		      bool is_padded, u64 *seed)
{
	u32 count = 1 + random_below(seed, MAX_EVENTS), ticks = 0;
	word_vec words = {};

	while (count--) {
		/* Now and then an event is earlier than the one before it. */
		u32 early = random_below(seed, 200) ? 0 : random_below(seed, ticks + 1);

		ticks += random_magnitude(seed, 9);
		add_event(&words, author, ticks - early, seed);
		if (is_padded)
			vec_push(&words, ticks - early);
	}
	vec_push(&words, ticks);
	author->sequence += !random_below(seed, 40);
	made_up__batch(trace, cpu, author->tid, author->sequence, base, words.items, words.count);
	author->sequence += words.count;
	vec_free(&words);
}

static struct trace_reader *write_trace(u64 seed, bool is_padded)
{
	struct author authors[MADE_UP_CPUS] = { { 101 }, { 102 } };
	struct trace_reader *reader;
	struct made_up_trace trace;

	made_up__begin(&trace, NAMES);
	for (s64 time = 0; time < ROUNDS * ROUND_NS; time += ROUND_NS) {
		for (u32 cpu = 0; cpu < MADE_UP_CPUS; cpu++) {
			struct author *author = &authors[cpu];

			/* Now and then its switch is missing. */
			if ((author->is_blocked || !time) && random_below(&seed, 10))
				made_up__switch(&trace, cpu, time, 0, 0, author->tid);
			add_batch(&trace, cpu, author, time + random_below(&seed, ROUND_NS / 4),
				  is_padded, &seed);
			author->is_blocked = !random_below(&seed, 3);
			if (author->is_blocked)
				made_up__switch(&trace, cpu, time + ROUND_NS * 7 / 8, author->tid,
						1, 0);
		}
	}
	assert_int_equal(
		trace_reader__open_fd(made_up__end(&trace, ROUNDS * ROUND_NS), "made up", &reader),
		0);
	return reader;
}

static struct filter random_range(u64 seed)
{
	s64 from = 1 + random_below(&seed, ROUNDS * ROUND_NS * 11 / 10);

	return (struct filter){ from, from + 1 + random_magnitude(&seed, 21) };
}

static void print_span(void *out, struct span *span)
{
	output__printf(out, "%s %u #%llu on %u at %u: %lld to %lld, %lld in children, cut %u:",
		       span->label->name, span->label->index, (unsigned long long)span->serial,
		       span->thread->tid, span->depth, (long long)span->start, (long long)span->end,
		       (long long)span->children_ns, span->cut);
	for (int state = 0; state < THREAD_STATES; state++)
		output__printf(out, " %lld", (long long)span->state_ns[state]);
	output__char(out, '\n');
}

static void print_segment(void *out, const struct segment *segment)
{
	output__printf(out, "%u in #%llu: %lld to %lld\n", segment->thread->tid,
		       segment->span ? (unsigned long long)segment->span->serial : 0,
		       (long long)segment->start, (long long)segment->end);
}

static void print_range(struct output *out, struct trace_reader *reader, u64 seed)
{
	const struct filter filter = random_range(seed);
	struct timeline *timeline = timeline__new(&filter);
	const struct observer observer = { out, .span_end = print_span,
					   .segment = seed % 2 ? print_segment : NULL };

	assert_int_equal(timeline__play(timeline, reader, &observer), 0);
	for (int i = 0; i < ANOMALIES; i++)
		output__printf(out, " %lld", (long long)timeline__summary(timeline)->anomalies[i]);
	timeline__free(timeline);
}

static void print_why(struct output *out, struct trace_reader *reader, u64 seed)
{
	const struct why_options options = { seed % 2 ? "[a-c]" : NULL, 5, true,
					     seed % 3 ? (struct filter){} : random_range(seed) };
	struct timeline *timeline = timeline__new(&options.filter);
	struct json json = { .out = out };
	struct why why;

	assert_int_equal(why__run(&why, &options, timeline, reader), 0);
	json__open(&json, NULL, '{');
	put_findings(&json, &why, true);
	json__end_line(&json);
	why__free(&why);
	timeline__free(timeline);
}

static void assert_same_when_padded(void (*print)(struct output *, struct trace_reader *, u64))
{
	size_t printed = 0;

	for (u64 seed = 0; seed < RUNS; seed++) {
		struct output texts[2];

		for (int is_padded = 0; is_padded < 2; is_padded++) {
			struct trace_reader *reader = write_trace(seed, is_padded);

			output__open_memory(&texts[is_padded]);
			print(&texts[is_padded], reader, seed);
			output__char(&texts[is_padded], '\0');
			trace_reader__close(reader);
		}
		assert_string_equal(texts[0].buffer, texts[1].buffer);
		printed += strlen(texts[0].buffer);
		output__discard(&texts[0]);
		output__discard(&texts[1]);
	}
	assert_true(printed > (size_t)RUNS * 1000);
}

static void a_range_is_as_if_all_before_it_had_been_played(void **state)
{
	assert_same_when_padded(print_range);
}

static void why_is_as_if_all_between_its_instances_had_been_played(void **state)
{
	assert_same_when_padded(print_why);
}

static void count_span(void *count, struct span *span)
{
	++*(u64 *)count;
}

static u64 count_skimmed_spans(bool is_padded, s64 until)
{
	struct trace_reader *reader = write_trace(0, is_padded);
	struct timeline *timeline = timeline__new(NULL);
	u64 count = 0;

	timeline__skim_until(timeline, until);
	assert_int_equal(timeline__play(timeline, reader,
					&(struct observer){ &count, .span_end = count_span }),
			 0);
	timeline__free(timeline);
	trace_reader__close(reader);
	return count;
}

static void only_the_plain_trace_is_skimmed(void **state)
{
	u64 all = count_skimmed_spans(false, 0);

	assert_int_equal(count_skimmed_spans(true, INT64_MAX), all);
	assert_in_range(count_skimmed_spans(false, INT64_MAX), 1, all * 3 / 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_range_is_as_if_all_before_it_had_been_played),
		cmocka_unit_test(why_is_as_if_all_between_its_instances_had_been_played),
		cmocka_unit_test(only_the_plain_trace_is_skimmed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
