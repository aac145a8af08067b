// SPDX-License-Identifier: BSD-3-Clause
/* Stacks from their records to the observer, and lists of symbols. */
#include "symbols/symbol_file.h"
#include "tests/unit/testing.h"
#include "tests/unit/trace_builder.h"
#include "timeline/timeline.h"

#define TID 7

struct seen {
	const struct stack *stacks[8];
	size_t count;
};

static void on_sample(void *context, const struct sample *sample)
{
	struct seen *seen = context;

	assert_true(seen->count < ARRAY_SIZE(seen->stacks));
	seen->stacks[seen->count++] = sample->stack;
}

static void on_state(void *context, const struct stretch *state)
{
	if (state->state == STATE_BLOCKED)
		on_sample(context, &(struct sample){ .stack = state->stack });
	else
		assert_null(state->stack);
}

static struct timeline *play(struct made_up_trace *trace, struct seen *seen)
{
	const struct observer observer = { .context = seen,
					   .sample = on_sample,
					   .stretch = on_state };
	struct timeline *timeline = timeline__new(NULL);
	struct trace_reader *reader;

	assert_int_equal(trace_reader__open_fd(made_up__end(trace, 1000), "made up", &reader), 0);
	assert_int_equal(timeline__play(timeline, reader, &observer), 0);
	trace_reader__close(reader);
	return timeline;
}

static void a_stack_holds_for_one_wait(void **state)
{
	struct made_up_trace trace;
	struct timeline *timeline;
	struct seen seen = {};

	made_up__begin(&trace, "");
	made_up__switch(&trace, 0, 10, 0, SWITCH_RUNNABLE, TID);
	made_up__blocking(&trace, 0, 19, TID, made_up__stack(&trace, "main;k:schedule"));
	made_up__switch(&trace, 0, 20, TID, SWITCH_SLEEPING, 0);
	made_up__wake(&trace, 0, 30, 0, TID);
	made_up__switch(&trace, 0, 40, 0, SWITCH_RUNNABLE, TID);
	made_up__switch(&trace, 0, 50, TID, SWITCH_SLEEPING, 0);
	timeline = play(&trace, &seen);
	assert_int_equal(seen.count, 2);
	assert_int_equal(seen.stacks[0]->depth, 2);
	assert_true(seen.stacks[0]->frames[0]->is_kernel);
	assert_string_equal(seen.stacks[0]->frames[1]->function, "main");
	assert_null(seen.stacks[1]);
	timeline__free(timeline);
}

static void a_stack_that_is_defined_twice_is_one(void **state)
{
	struct made_up_trace trace;
	struct timeline *timeline;
	struct seen seen = {};

	made_up__begin(&trace, "");
	made_up__sample(&trace, 0, 10, TID, made_up__stack(&trace, "main;work"));
	stack_writer__deinit(&trace.stacks);
	assert_int_equal(made_up__stack(&trace, "main;work"), 2);
	made_up__sample(&trace, 1, 20, TID, 2);
	timeline = play(&trace, &seen);
	assert_int_equal(seen.count, 2);
	assert_ptr_equal(seen.stacks[0], seen.stacks[1]);
	timeline__free(timeline);
}

static void broken_stacks_are_counted(void **state)
{
	struct made_up_trace trace;
	struct timeline *timeline;
	const u32 no_frame = 99;
	struct seen seen = {};

	made_up__begin(&trace, "");
	made_up__sample(&trace, 0, 10, TID, 99);
	made_up__sample(&trace, 0, 20, TID, stack_writer__stack(&trace.stacks, &no_frame, 1));
	made_up__sample(&trace, 0, 30, TID, stack_writer__stack(&trace.stacks, &no_frame, 0));
	timeline = play(&trace, &seen);
	assert_int_equal(seen.count, 0);
	assert_int_equal(timeline__summary(timeline)->anomalies[ANOMALY_UNNAMED], 3);
	assert_int_equal(timeline__summary(timeline)->anomalies[ANOMALY_MALFORMED], 1);
	timeline__free(timeline);
}

static void assert_name(const struct symbol_file *file, u64 address, const char *expected)
{
	char *name = symbol_file__name_at(file, address);

	assert_string_equal(name ?: "", expected);
	free(name);
}

static void lists_of_symbols(void **state)
{
	struct symbol_file *file = symbol_file__parse(
		"0 T hidden\n10 t one\n20 D data\n30 T two\t[module]\n40 \n50 T\n60 T cut",
		SYMBOLS_OF_KERNEL);

	assert_name(file, 0x1, "");
	assert_name(file, 0x2f, "one");
	assert_name(file, 0x60, "two");
	symbol_file__free(file);
	file = symbol_file__parse("10 8 old\n0x10 4 new one\n20 4\n30 4 \n40 4 cut",
				  SYMBOLS_OF_JIT);
	assert_name(file, 0x13, "new one");
	for (u64 address = 0x20; address <= 0x40; address += 0x10)
		assert_name(file, address, "");
	symbol_file__free(file);
	file = symbol_file__parse("150 30 old\n100 200 new\n", SYMBOLS_OF_JIT);
	assert_name(file, 0x160, "new");
	assert_name(file, 0x200, "new");
	symbol_file__free(file);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stack_holds_for_one_wait),
		cmocka_unit_test(a_stack_that_is_defined_twice_is_one),
		cmocka_unit_test(broken_stacks_are_counted),
		cmocka_unit_test(lists_of_symbols),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
