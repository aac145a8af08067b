// SPDX-License-Identifier: BSD-3-Clause
/*
 * Calls every entry point, with values that are the same in every run. It is C and C++ at once,
 * and builds with Intel's headers as with ours.
 */
#define INTEL_ITTNOTIFY_API_PRIVATE
#include <ittnotify.h>
#include <jitprofiling.h>
#include <legacy/ittnotify.h>
#include <string.h>

#define ADDRESS(number) ((void *)(number))
#define NAME(text) __itt_string_handle_create(text)
#define ID(number) __itt_id_make(ADDRESS(0x1000), number)

static __itt_domain *domain;
static __itt_clock_domain *own_clock;

static void read_own_clock(__itt_clock_info *info, void *data)
{
	(void)data;
	info->clock_freq = 1000000000;
	info->clock_base = 0;
}

/* Before the load the static part makes the handles, and after it the collector. */
static void handles(const char *name)
{
	unsigned long long x[] = { 1, 2 }, most = 100;
	double y[] = { 0.5, 1.5 };
	char unit[] = "bytes";
	__itt_context_metadata facts[] = { { __itt_context_units, unit },
					   { __itt_context_max_val, &most } };
	__itt_domain *own = __itt_domain_create(name);
	__itt_string_handle *text = NAME(name);
	__itt_counter plain = __itt_counter_create("plain", name);
	__itt_counter typed = __itt_counter_create_typed("typed", name, __itt_metadata_double);
	__itt_counter third = __itt_counter_create_v3(own, "third", __itt_metadata_s16);
	__itt_histogram *histogram =
		__itt_histogram_create(own, "sizes", __itt_metadata_u64, __itt_metadata_double);
	short small = -3;

	__itt_bind_context_metadata_to_counter(plain, 2, facts);
	__itt_marker(own, __itt_null, text, __itt_scope_global);
	__itt_counter_set_value(plain, &most);
	__itt_counter_inc(plain);
	__itt_counter_inc_delta(plain, 10);
	__itt_counter_dec(plain);
	__itt_counter_dec_delta(plain, 5);
	__itt_counter_set_value_ex(typed, NULL, __itt_get_timestamp(), &y[1]);
	__itt_counter_set_value_v3(third, &small);
	__itt_histogram_submit(histogram, 2, x, y);
	__itt_counter_destroy(plain);
}

static void named_counters(void)
{
	__itt_counter_inc_v3(domain, NAME("named"));
	__itt_counter_inc_delta_v3(domain, NAME("named"), 10);
	__itt_counter_dec_v3(domain, NAME("named"));
	__itt_counter_dec_delta_v3(domain, NAME("named"), 5);
}

static void metadata(void)
{
	int numbers[] = { -1, 2, 3 };

	__itt_metadata_add(domain, ID(1), NAME("array"), __itt_metadata_s32, 3, numbers);
	__itt_metadata_str_add(domain, ID(1), NAME("string"), "abcdef", 3);
	__itt_metadata_add_with_scope(domain, __itt_scope_track, NAME("scoped number"),
				      __itt_metadata_s32, 1, numbers);
	__itt_metadata_str_add_with_scope(domain, __itt_scope_global, NAME("scoped string"), "all",
					  3);
	__itt_formatted_metadata_add(domain, NAME("%s %d %.2f"), "file", 7, 0.25);
}

static void tasks(void)
{
	__itt_id_create(domain, ID(1));
	__itt_task_group(domain, ID(2), __itt_null, NAME("group"));
	__itt_task_begin(domain, ID(1), ID(2), NAME("task"));
	metadata();
	__itt_task_begin_fn(domain, __itt_null, ID(1), ADDRESS(0x2000));
	__itt_relation_add_to_current(domain, __itt_relation_is_child_of, ID(1));
	__itt_task_end(domain);
	__itt_task_end(domain);
	__itt_task_begin_overlapped(domain, ID(3), ID(2), NAME("overlapped"));
	__itt_formatted_metadata_add_overlapped(domain, ID(3), NAME("%llu"), 1ULL << 40);
	__itt_relation_add(domain, ID(3), __itt_relation_is_dependent_on, ID(1));
	__itt_task_end_overlapped(domain, ID(3));
	__itt_region_begin(domain, ID(4), __itt_null, NAME("region"));
	__itt_region_end(domain, ID(4));
	__itt_id_destroy(domain, ID(1));
}

static void own_times(void)
{
	own_clock = __itt_clock_domain_create(read_own_clock, NULL);
	__itt_clock_domain_reset();
	__itt_id_create_ex(domain, own_clock, 10, ID(5));
	__itt_task_begin_ex(domain, own_clock, 20, ID(5), __itt_null, NAME("timed"));
	__itt_task_begin_fn_ex(domain, own_clock, 30, __itt_null, ID(5), ADDRESS(0x2000));
	__itt_task_end_ex(domain, own_clock, 40);
	__itt_marker_ex(domain, own_clock, 50, ID(6), NAME("timed"), __itt_scope_task);
	__itt_relation_add_to_current_ex(domain, own_clock, 60, __itt_relation_is_parent_of, ID(7));
	__itt_task_end_ex(domain, own_clock, 70);
	__itt_task_begin_overlapped_ex(domain, own_clock, 80, ID(7), ID(5),
				       NAME("timed overlapped"));
	__itt_relation_add_ex(domain, own_clock, 90, ID(7), __itt_relation_is_sibling_of, ID(5));
	__itt_task_end_overlapped_ex(domain, own_clock, 100, ID(7));
	__itt_id_destroy_ex(domain, own_clock, 110, ID(5));
}

static void frames_and_tracks(void)
{
	__itt_frame frame = __itt_frame_create("old frames");
	__itt_track_group *group =
		__itt_track_group_create(NAME("GPU"), __itt_track_group_type_normal);
	__itt_id id = ID(8);

	__itt_frame_begin(frame);
	__itt_frame_end(frame);
	__itt_frame_begin_v3(domain, &id);
	__itt_frame_end_v3(domain, &id);
	__itt_frame_submit_v3(domain, NULL, __itt_get_timestamp(), __itt_timestamp_none);
	__itt_set_track(__itt_track_create(group, NAME("queue"), __itt_track_type_normal));
	__itt_task_begin(domain, __itt_null, __itt_null, NAME("on a track"));
	__itt_task_end(domain);
	__itt_set_track(NULL);
}

static void events_and_marks(void)
{
	__itt_event event = __itt_event_create("event, cut", 5);
	__itt_mark_type mark = __itt_mark_create("mark");

	__itt_event_start(event);
	__itt_event_end(event);
	__itt_mark(mark, "of a thread");
	__itt_mark_off(mark);
	__itt_mark_global(mark, "of the process");
	__itt_mark_global_off(mark);
}

#define WAIT_AND_HOLD(family, object)               \
	do {                                        \
		__itt_##family##_prepare(object);   \
		__itt_##family##_cancel(object);    \
		__itt_##family##_prepare(object);   \
		__itt_##family##_acquired(object);  \
		__itt_##family##_releasing(object); \
	} while (0)

static void sync_objects(void)
{
	__itt_sync_create(ADDRESS(0x10), "mutex", "first name", __itt_attr_mutex);
	__itt_sync_rename(ADDRESS(0x10), "lock");
	__itt_sync_set_name(ADDRESS(0x20), "mutex", "fast lock", __itt_attr_mutex);
	__itt_notify_sync_name(ADDRESS(0x30), "mutex", 5, "old lock, cut", 8, __itt_attr_mutex);
	WAIT_AND_HOLD(sync, ADDRESS(0x10));
	WAIT_AND_HOLD(fsync, ADDRESS(0x20));
	WAIT_AND_HOLD(notify_sync, ADDRESS(0x30));
	__itt_sync_destroy(ADDRESS(0x10));
}

static void heap(void)
{
	__itt_heap_function function = __itt_heap_function_create("pool", "memory");
	void *block = ADDRESS(0x100), *larger = ADDRESS(0x200);

	__itt_heap_record_memory_growth_begin();
	__itt_heap_allocate_begin(function, 16, 0);
	__itt_heap_internal_access_begin();
	__itt_heap_internal_access_end();
	__itt_heap_allocate_end(function, &block, 16, 0);
	__itt_heap_reallocate_begin(function, block, 32, 0);
	__itt_heap_reallocate_end(function, block, &larger, 32, 0);
	__itt_heap_free_begin(function, larger);
	__itt_heap_free_end(function, larger);
	__itt_heap_record_memory_growth_end();
	__itt_heap_record(__itt_heap_leaks);
	__itt_heap_reset_detection(__itt_heap_growth);
}

static void modules(void)
{
	__itt_section_info text = {
		".text", itt_section_type_text, __itt_section_exec, ADDRESS(0x5000), 64, 0
	};
	__itt_module_object module = { 1,     ID(9), __itt_module_type_elf, "sections", NULL, 0,
				       &text, 1 };

	__itt_module_load(ADDRESS(0x4000), ADDRESS(0x4100), "module");
	__itt_module_unload(ADDRESS(0x4000));
	__itt_module_load_with_sections(&module);
	__itt_module_unload_with_sections(&module);
}

static void jit(void)
{
	char name[] = "compiled";
	iJIT_Method_Load method;

	if (iJIT_IsProfilingActive() != iJIT_SAMPLING_ON)
		return;
	memset(&method, 0, sizeof(method));
	method.method_id = iJIT_GetNewMethodID();
	method.method_name = name;
	method.method_load_address = ADDRESS(0x2000);
	method.method_size = 256;
	iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED, &method);
}

static void modelling(void)
{
	void *site = NULL, *instance = NULL;

	__itt_model_site_begin(&site, &instance, "site");
	__itt_model_site_end(&site, &instance);
	__itt_model_task_begin(&site, &instance, "task");
	__itt_model_task_end(&site, &instance);
	__itt_model_site_beginA("site");
	__itt_model_site_beginAL("site", 4);
	__itt_model_task_beginA("task");
	__itt_model_task_beginAL("task", 4);
	__itt_model_iteration_taskA("loop");
	__itt_model_iteration_taskAL("loop", 4);
	__itt_model_task_end_2();
	__itt_model_site_end_2();
	__itt_model_lock_acquire(&site);
	__itt_model_lock_release(&site);
	__itt_model_lock_acquire_2(&site);
	__itt_model_lock_release_2(&site);
	__itt_model_record_allocation(&site, 8);
	__itt_model_induction_uses(&site, 8);
	__itt_model_reduction_uses(&site, 8);
	__itt_model_observe_uses(&site, 8);
	__itt_model_clear_uses(&site);
	__itt_model_record_deallocation(&site);
	__itt_model_aggregate_task(2);
	__itt_model_disable_push(__itt_model_disable_collection);
	__itt_model_disable_pop();
}

static void for_other_tools(void)
{
	__itt_caller caller = __itt_stack_caller_create();
	int array[] = { 1 };

	__itt_stack_callee_enter(caller);
	__itt_stack_callee_leave(caller);
	__itt_stack_caller_destroy(caller);
	__itt_suppress_push(__itt_suppress_all_errors);
	__itt_suppress_pop();
	__itt_suppress_mark_range(__itt_suppress_range, __itt_suppress_memory_errors, array, 4);
	__itt_suppress_clear_range(__itt_suppress_range, __itt_suppress_memory_errors, array, 4);
	__itt_memory_read(array, 4);
	__itt_memory_write(array, 4);
	__itt_memory_update(array, 4);
	__itt_state_get();
	__itt_state_set(0);
	__itt_obj_mode_set(__itt_obj_prop_watch, __itt_obj_state_set);
	__itt_thr_mode_set(__itt_thr_prop_quiet, __itt_thr_state_set);
	__itt_pt_region_create("region");
	__itt_av_save(array, 1, array, __itt_e_int32, "array.csv", 0);
	__itt_api_version();
	__itt_enable_attach();
}

static void control(void)
{
	__itt_pause();
	__itt_marker(domain, __itt_null, NAME("hidden"), __itt_scope_track);
	__itt_resume();
	__itt_pause_scoped(__itt_collection_scope_host);
	__itt_resume_scoped(__itt_collection_scope_host);
	__itt_detach();
	__itt_thread_ignore();
	__itt_thr_ignore();
}

int main(void)
{
	domain = __itt_domain_create("test");
	handles("early");
	handles("late");
	__itt_thr_name_set("old name", 8);
	__itt_thread_set_name("conformance");
	jit();
	named_counters();
	tasks();
	own_times();
	frames_and_tracks();
	events_and_marks();
	sync_objects();
	heap();
	modules();
	modelling();
	for_other_tools();
	control();
	return 0;
}
