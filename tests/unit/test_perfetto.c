// SPDX-License-Identifier: BSD-3-Clause
/* The parts of the Perfetto export that need no trace. The system tests ask Perfetto itself. */
#include "testing.h"

#include "export/perfetto_sched.h"
#include "export/perfetto_tracks.h"

#define SPANS 1500

struct message {
	const u8 *next;
	const u8 *end;
};

static u64 read_varint(struct message *message)
{
	u64 value = 0;

	for (int shift = 0;; shift += 7) {
		assert_true(message->next < message->end);
		value |= (u64)(*message->next & 0x7f) << shift;
		if (*message->next++ < 0x80)
			return value;
	}
}

/* Moves past the next such field, and returns its bytes: none if there is no such field. */
static struct message read_field(struct message *message, u32 field)
{
	while (message->next < message->end) {
		u64 tag = read_varint(message);
		const u8 *start = message->next;
		u64 value = read_varint(message);

		if ((tag & 7) == PROTO_LENGTH) {
			start = message->next;
			message->next += value;
		}
		if (tag >> 3 == field)
			return (struct message){ start, message->next };
	}
	return *message;
}

static struct message field_of(struct message message, u32 field)
{
	return read_field(&message, field);
}

static u64 integer_of(struct message message, u32 field)
{
	struct message value = read_field(&message, field);

	return read_varint(&value);
}

static struct message written(const byte_vec *bytes)
{
	return (struct message){ bytes->items, bytes->items + bytes->count };
}

static void nested_lengths_grow_as_needed(void **state)
{
	static const size_t sizes[] = { 1, 125, 126, 127, 128, 16383, 16384, 3000000 };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		char *text = memset(xcalloc(sizes[i] + 1, 1), 'a', sizes[i]);
		byte_vec bytes = {};
		size_t outer = proto__begin(&bytes, 236);
		struct message inner;

		proto__string(&bytes, 2, text);
		proto__end(&bytes, outer);
		proto__integer(&bytes, 1, -1);
		inner = field_of(field_of(written(&bytes), 236), 2);
		assert_int_equal(inner.end - inner.next, sizes[i]);
		assert_memory_equal(inner.next, text, sizes[i]);
		assert_int_equal(integer_of(written(&bytes), 1), UINT64_MAX);
		vec_free(&bytes);
		free(text);
	}
}

static const struct process process = { .pid = 10, .name = "app" };
static const struct thread threads[] = {
	{ .tid = 10, .index = 0, .process = &process, .comm = "a", .name = "a" },
	{ .tid = 11, .index = 1, .process = &process, .comm = "b", .name = "b" },
	{ .tid = 12, .index = 2, .process = &process, .comm = "c", .name = "c" },
};

static void spans_in_one_lane_never_overlap(void **state)
{
	static struct span spans[SPANS];
	static u64 lanes[SPANS];
	const struct label label = { "app", "frame", 0 };
	struct output out;
	struct packets packets = { .out = &out };
	struct tracks tracks = { .packets = &packets };
	u64 seed = 6;

	output__open_memory(&out);
	for (int i = 0; i < SPANS; i++) {
		/* The first half comes in reverse, as frames submitted after the fact may. */
		s64 start = 4 * (i < SPANS / 2 ? SPANS / 2 - i : i) + (s64)random_below(&seed, 9);

		spans[i] = (struct span){ .label = &label,
					  .kind = SPAN_FRAME,
					  .thread = threads,
					  .start = start,
					  .end = start + (s64)random_below(&seed, 9) };
		lanes[i] = tracks__lane(&tracks, &spans[i]);
		for (int j = 0; j < i; j++)
			assert_true(lanes[j] != lanes[i] || spans[j].end <= start ||
				    spans[i].end < spans[j].start);
	}
	assert_in_range(tracks.last_uuid, 2, 10);
	tracks__free(&tracks);
	vec_free(&packets.bytes);
	output__discard(&out);
}

static struct sched_event switched(s64 time, u32 cpu, int from, int to)
{
	return (struct sched_event){ .kind = SCHED_SWITCH,
				     .time = time,
				     .cpu = cpu,
				     .thread = &threads[from],
				     .other = &threads[to] };
}

/* Returns the first bundle. */
static struct message bundle_of(struct packets *packets, const struct sched_event *events,
				size_t count)
{
	struct bundles bundles = { .packets = packets };

	for (size_t i = 0; i < count; i++)
		bundles__add(&bundles, &events[i]);
	bundles__finish(&bundles, false);
	return field_of(field_of(written(&packets->bytes), TRACE_PACKET), PACKET_FTRACE_EVENTS);
}

static void check_compact(struct message bundle, u32 field, const char *expected, size_t count)
{
	struct message array = field_of(field_of(bundle, BUNDLE_COMPACT), field);

	assert_int_equal(array.end - array.next, count);
	assert_memory_equal(array.next, expected, count);
}

static void a_gap_is_bridged_through_the_idle_task(void **state)
{
	const struct sched_event events[] = { switched(10, 0, 0, 1), switched(20, 0, 1, 0),
					      switched(50, 0, 2, 1) };
	struct packets packets = {};
	struct message bundle = bundle_of(&packets, events, ARRAY_SIZE(events));

	assert_int_equal(integer_of(field_of(bundle, BUNDLE_EVENT), FTRACE_TIMESTAMP), 10);
	check_compact(bundle, COMPACT_SWITCH_TID, (char[]){ 10, 0, 12, 11 }, 4);
	check_compact(bundle, COMPACT_SWITCH_TIME, (char[]){ 20, 0, 30, 0 }, 4);
	vec_free(&packets.bytes);
}

static void a_thread_is_on_one_cpu_at_a_time(void **state)
{
	const struct sched_event events[] = { switched(10, 0, 0, 1), switched(20, 0, 1, 0),
					      switched(50, 1, 2, 0) };
	struct packets packets = {};

	check_compact(bundle_of(&packets, events, ARRAY_SIZE(events)), COMPACT_SWITCH_TID,
		      (char[]){ 10, 0 }, 2);
	vec_free(&packets.bytes);
}

static void an_interrupted_thread_is_not_the_waker(void **state)
{
	struct sched_event events[] = { switched(10, 0, 0, 1), switched(20, 0, 0, 1),
					switched(30, 0, 2, 1) };
	struct packets packets = {};
	struct message bundle, by_interrupt;

	events[1].kind = events[2].kind = SCHED_WAKE;
	events[1].waker = events[1].other;
	events[2].context = WAKE_BY_HARDIRQ;
	bundle = bundle_of(&packets, events, ARRAY_SIZE(events));
	check_compact(bundle, COMPACT_WAKING_TID, (char[]){ 10 }, 1);
	read_field(&bundle, BUNDLE_EVENT);
	by_interrupt = read_field(&bundle, BUNDLE_EVENT);
	assert_int_equal(integer_of(by_interrupt, FTRACE_TID), 0);
	assert_int_equal(integer_of(field_of(by_interrupt, FTRACE_WAKING), FTRACE_WAKING_TID), 12);
	vec_free(&packets.bytes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nested_lengths_grow_as_needed),
		cmocka_unit_test(spans_in_one_lane_never_overlap),
		cmocka_unit_test(a_gap_is_bridged_through_the_idle_task),
		cmocka_unit_test(a_thread_is_on_one_cpu_at_a_time),
		cmocka_unit_test(an_interrupted_thread_is_not_the_waker),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
