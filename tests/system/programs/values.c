// SPDX-License-Identifier: BSD-3-Clause
/* Scenarios for counters, histograms, metadata and heap calls. */
#include <math.h>
#include <stdint.h>

#include "support.h"

static void set_typed(const char *name, __itt_metadata_type type, void *value)
{
	__itt_counter_set_value(__itt_counter_create_typed(name, "test", type), value);
}

static void counters(void)
{
	__itt_domain *domain = test_domain();
	__itt_counter rate = __itt_counter_create_v3(domain, "rate", __itt_metadata_double);
	__itt_context_metadata context[] = { { __itt_context_unitsA, "MB/s" },
					     { __itt_context_max_val, &(uint64_t){ 900 } } };

	set_typed("u64", __itt_metadata_u64, &(uint64_t){ 1ULL << 40 });
	set_typed("s64", __itt_metadata_s64, &(int64_t){ -(1LL << 40) });
	set_typed("u32", __itt_metadata_u32, &(uint32_t){ UINT32_MAX });
	set_typed("s32", __itt_metadata_s32, &(int32_t){ 7 });
	set_typed("s32", __itt_metadata_s32, &(int32_t){ -7 });
	set_typed("u16", __itt_metadata_u16, &(uint16_t){ UINT16_MAX });
	set_typed("s16", __itt_metadata_s16, &(int16_t){ -2 });
	set_typed("float", __itt_metadata_float, &(float){ 1.5f });

	__itt_counter_inc_v3(domain, handle("by name"));
	__itt_counter_inc_delta_v3(domain, handle("by name"), 9);
	__itt_counter_dec_v3(domain, handle("by name"));
	__itt_counter_dec_delta_v3(domain, handle("by name"), 5);

	__itt_bind_context_metadata_to_counter(rate, ARRAY_SIZE(context), context);
	__itt_counter_set_value_v3(rate, &(double){ NAN });
	__itt_counter_set_value_v3(rate, &(double){ 2.5 });
	__itt_counter_set_value_v3(rate, &(double){ 0.25 });
	__itt_counter_destroy(rate);
}

static void add(__itt_id id, const char *key, __itt_metadata_type type, size_t count, void *data)
{
	__itt_metadata_add(test_domain(), id, handle(key), type, count, data);
}

static void doubles(void)
{
	__itt_id id = __itt_id_make(NULL, 1);

	add(__itt_null, "load", __itt_metadata_double, 1, &(double){ 0.5 });
	__itt_task_begin(test_domain(), id, __itt_null, handle("open"));
	add(__itt_null, "load", __itt_metadata_double, 1, &(double){ 1.5 });
	add(id, "with_id", __itt_metadata_double, 1, &(double){ 2.5 });
	add(__itt_null, "pair", __itt_metadata_double, 2, (double[]){ 3.5, 4.5 });
	end();
}

static void histograms(void)
{
	__itt_histogram *sizes = __itt_histogram_create(test_domain(), "sizes", __itt_metadata_s32,
							__itt_metadata_u64);
	__itt_histogram *indexed = __itt_histogram_create(
		test_domain(), "indexed", __itt_metadata_unknown, __itt_metadata_float);
	float heights[300];

	__itt_histogram_submit(sizes, 3, (int32_t[]){ 64, -1, 8 }, (uint64_t[]){ 1, 2, 3 });
	__itt_histogram_submit(sizes, 1, (int32_t[]){ 8 }, (uint64_t[]){ 10 });
	for (size_t i = 0; i < ARRAY_SIZE(heights); i++)
		heights[i] = (float)i / 2;
	__itt_histogram_submit(indexed, ARRAY_SIZE(heights), NULL, heights);
}

static void metadata(void)
{
	__itt_id outer = __itt_id_make(NULL, 1), transfer = __itt_id_make(NULL, 2);
	__itt_domain *domain = test_domain();

	__itt_task_begin_overlapped(domain, transfer, __itt_null, handle("transfer"));
	__itt_task_begin(domain, outer, __itt_null, handle("outer"));
	begin("inner");
	add(__itt_null, "s64", __itt_metadata_s64, 1, &(int64_t){ -5 });
	add(__itt_null, "array", __itt_metadata_u16, 3, (uint16_t[]){ 1, 2, 3 });
	add(__itt_null, "blob", __itt_metadata_unknown, 3, "\x00\xff\x10");
	add(outer, "by_id", __itt_metadata_u32, 1, &(uint32_t){ 6 });
	__itt_formatted_metadata_add(domain, handle("%s is %dx%.1f"), "shape", 3, 0.5);
	__itt_formatted_metadata_add_overlapped(domain, transfer, handle("%llu bytes"), 1ULL << 33);
	__itt_metadata_str_add_with_scope(domain, __itt_scope_task, handle("of_task"), "a", 0);
	__itt_metadata_str_add_with_scope(domain, __itt_scope_track, handle("of_thread"), "b", 0);
	__itt_metadata_str_add_with_scope(domain, __itt_scope_track_group, handle("of_process"),
					  "c", 0);
	__itt_metadata_add_with_scope(domain, __itt_scope_global, handle("of_all"),
				      __itt_metadata_double, 1, &(double){ 0.5 });
	end();
	end();
	__itt_task_end_overlapped(domain, transfer);
}

static void *allocate(size_t size)
{
	__itt_heap_function function = __itt_heap_function_create("allocate", "test");
	void *block;

	__itt_heap_allocate_begin(function, size, 0);
	block = malloc(size);
	__itt_heap_allocate_end(function, &block, size, 0);
	return block;
}

static void *release(void *block)
{
	__itt_heap_function function = __itt_heap_function_create("release", "test");

	__itt_heap_free_begin(function, block);
	free(block);
	return NULL;
}

/* Moves the block, or fails as realloc would. */
static void *resize(void *old, size_t size, int fails)
{
	__itt_heap_function function = __itt_heap_function_create("resize", "test");
	void *block;

	__itt_heap_reallocate_begin(function, old, size, 0);
	block = fails ? NULL : malloc(size);
	__itt_heap_reallocate_end(function, old, &block, size, 0);
	if (block)
		free(old);
	return block ?: old;
}

// NOLINTBEGIN(clang-analyzer-unix.Malloc)
static void leaks(void)
{
	void *scratch, *handed_over;

	allocate(7);
	for (int i = 0; i < 10; i++) {
		begin("request");
		scratch = allocate(5000);
		begin("parse");
		allocate(100);
		release(allocate(300));
		end();
		release(scratch);
		end();
	}
	begin("grow");
	resize(resize(allocate(16), 2048, 0), 1 << 20, 1);
	end();
	begin("produce");
	handed_over = allocate(640);
	end();
	pthread_join(start_thread(release, handed_over), NULL);

	__itt_heap_internal_access_begin();
	allocate(999);
	__itt_heap_internal_access_end();
	release(malloc(1));
}
// NOLINTEND(clang-analyzer-unix.Malloc)

int main(int argc __attribute__((unused)), char **argv)
{
	static const struct scenario scenarios[] = {
		{ "counters", counters }, { "doubles", doubles }, { "histograms", histograms },
		{ "metadata", metadata }, { "leaks", leaks },
	};

	return run_scenario(argv[1], scenarios, ARRAY_SIZE(scenarios));
}
