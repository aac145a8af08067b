// SPDX-License-Identifier: BSD-3-Clause
/* Uses ITT wrongly, or where it is awkward. Each scenario lies between two runs of plain tasks. */
#define INTEL_ITTNOTIFY_API_PRIVATE
#define INTEL_ITTNOTIFY_ENABLE_LEGACY
#include <errno.h>
#include <jitprofiling.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/time.h>

#include "support.h"

#define MEGABYTE (1 << 20)
#define PAGE 65536

#define keeps_errno(call)               \
	do {                            \
		errno = EDOM;           \
		call;                   \
		require(errno == EDOM); \
	} while (0)

static __itt_domain *domain;
static long amount; /* the second argument */

static void tasks(const char *name, long count)
{
	keeps_errno(emit_tasks(name, count));
}

static void marker(const char *name)
{
	keeps_errno(__itt_marker(domain, __itt_null, handle(name), __itt_scope_task));
}

static void *map(size_t size, int protection)
{
	void *memory = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(memory != MAP_FAILED);
	return memory;
}

static void run_in_thread(void *(*run)(void *), void *argument)
{
	require(!pthread_join(start_thread(run, argument), NULL));
}

static void handle_signal(int number, void (*handler)(int))
{
	require(!sigaction(number, &(struct sigaction){ .sa_handler = handler }, NULL));
}

/* NULL handles */

static void read_clock(__itt_clock_info *info, void *data)
{
	*info = (__itt_clock_info){ .clock_freq = 1000 * NS_PER_MS };
}

/* A valid argument of any type. */
static const void *sample_of(const char *type)
{
	static const unsigned long long one[3] = { 1 };
	static unsigned long long zeros[64];
	static __thread const void *samples[8];
	static __thread size_t next;
	const void **sample = &samples[next++ % ARRAY_SIZE(samples)];

	if (strstr(type, "__itt_domain") || !strcmp(type, "__itt_frame"))
		*sample = domain;
	else if (strstr(type, "__itt_string_handle"))
		*sample = handle("sample");
	else if (strstr(type, "__itt_clock_domain"))
		*sample = __itt_clock_domain_create(read_clock, NULL);
	else if (strstr(type, "__itt_get_clock_info_fn"))
		*sample = read_clock;
	else if (strstr(type, "__itt_track_group *"))
		*sample = __itt_track_group_create(handle("sample"), __itt_track_group_type_normal);
	else if (strstr(type, "__itt_track *"))
		*sample = __itt_track_create(NULL, handle("sample"), __itt_track_type_normal);
	else if (strstr(type, "__itt_counter"))
		*sample = __itt_counter_create("sample", "test");
	else if (strstr(type, "__itt_histogram"))
		*sample = __itt_histogram_create(domain, "sample", __itt_metadata_u64,
						 __itt_metadata_u64);
	else if (strstr(type, "__itt_heap_function"))
		*sample = __itt_heap_function_create("sample", "test");
	else if (strstr(type, "char *"))
		*sample = "sample";
	else if (strchr(type, '*'))
		*sample = zeros;
	else if (!strcmp(type, "__itt_event") || !strcmp(type, "__itt_mark_type"))
		*sample = (void *)(long)__itt_event_create("sample", 0);
	else
		return one;
	return sample;
}

static bool stops_recording(const char *name)
{
	return !strcmp(name, "detach") || strstr(name, "_ignore");
}

/* Through the slots, since the macros would skip a call with no domain. */
static void *call_everything(void *is_mixed)
{
	static const unsigned long long zero[3];
	int entry_points = 0;

#define ARGUMENT(index, type) *(type const *)(valid >> (index)&1 ? sample_of(#type) : zero)
#define CALL(name, count, arguments)                                             \
	for (int valid = is_mixed ? (1 << (count)) - 1 : 0; valid >= 0; valid--) \
		if (__itt_##name##_ptr && !stops_recording(#name))               \
			keeps_errno(__itt_##name##_ptr arguments);               \
	entry_points++;
#include "misuse_calls.h"
	for (int type = 0; type < 32; type++)
		keeps_errno(iJIT_NotifyEvent(type, NULL));
	keeps_errno(__itt_thread_ignore());
	keeps_errno(__itt_thr_ignore());
	tell("{\"entry_points\": %d}", entry_points);
	return NULL;
}

static void all_null(void)
{
	run_in_thread(call_everything, NULL);
}

/* Every choice of which arguments are NULL or 0. */
static void some_null(void)
{
	run_in_thread(call_everything, "mixed");
}

static void stray_ends(void)
{
	__itt_id id = __itt_id_make(&id, 1);

	for (int i = 0; i < 100; i++) {
		__itt_task_end(domain);
		__itt_task_end_ex(domain, NULL, __itt_get_timestamp());
		__itt_task_end_overlapped(domain, id);
		__itt_region_end(domain, id);
		__itt_frame_end_v3(domain, &id);
		__itt_frame_end_v3(domain, NULL);
		__itt_event_end(__itt_event_create("event", 0));
		__itt_mark_off(__itt_mark_create("mark"));
		__itt_sync_releasing(&id);
		__itt_heap_internal_access_end();
		tasks("between", 1);
	}
}

/* Text */

static void use_text(const char *text)
{
	static char code[16];
	iJIT_Method_Load method = { .method_id = 1,
				    .method_name = (char *)text,
				    .method_load_address = code,
				    .method_size = sizeof(code) };

	__itt_thread_set_name(text);
	begin(text);
	__itt_metadata_str_add(domain, __itt_null, handle("text"), text, 0);
	__itt_metadata_add(domain, __itt_null, handle("blob"), __itt_metadata_unknown, strlen(text),
			   (void *)text);
	__itt_formatted_metadata_add(domain, handle("%s"), text);
	__itt_formatted_metadata_add(domain, handle(text), 0);
	end();
	__itt_marker(__itt_domain_create(text), __itt_null, handle("marker"), __itt_scope_task);
	__itt_counter_inc(__itt_counter_create(text, NULL));
	__itt_mark(__itt_mark_create("mark"), text);
	__itt_mark_off(__itt_mark_create("mark"));
	__itt_sync_create(code, NULL, text, 0);
	iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED, &method);
}

static void huge_text(void)
{
	keeps_errno(use_text(memset(map(MEGABYTE + 1, PROT_READ | PROT_WRITE), 'x', MEGABYTE)));
}

static void invalid_text(void)
{
	keeps_errno(use_text("a\xff\xc0\x80\xed\xa0\x80\"\\\n\x1b[0m\xe2\x82"));
}

/* Text with a length needs no NUL, so nothing after it may be read. */
static void unended_text(void)
{
	char *pages = map((size_t)2 * PAGE, PROT_READ | PROT_WRITE), *text = pages + PAGE - 4;

	require(!mprotect(pages + PAGE, PAGE, PROT_NONE));
	memset(text, 'x', 4);
	__itt_thr_name_set(text, 4);
	__itt_notify_sync_name(text, text, 4, text, 4, 0);
	__itt_event_start(__itt_event_create(text, 4));
	__itt_event_end(__itt_event_create(text, 4));
	begin("task");
	__itt_metadata_str_add(domain, __itt_null, handle("text"), text, 4);
	__itt_formatted_metadata_add(domain, handle("%.4s"), text);
	__itt_metadata_str_add(domain, __itt_null, handle("__sea_cut"), text, 4);
	end();
}

static void long_reals(void)
{
	begin("task");
	__itt_formatted_metadata_add(domain, handle("%.1lf %.0le %lg %lG"), 1.0, 2.0, 3.0, 4.0);
	end();
}

/* Signal handlers */

static volatile sig_atomic_t signals;
static sigjmp_buf way_out;
static void *unreadable;

static void set_timer(int microseconds)
{
	struct itimerval timer = { { 0, microseconds }, { 0, microseconds } };

	require(!setitimer(ITIMER_REAL, &timer, NULL));
}

/* On a slow machine handlers follow without a pause, and one interrupted call has room for few. */
#define MAX_SIGNALS_IN_A_ROUND 20
static volatile sig_atomic_t signals_in_round;

static void on_timer(int number)
{
	int saved_errno = errno;
	char name[] = "new ....";

	if (signals_in_round == MAX_SIGNALS_IN_A_ROUND)
		return;
	signals_in_round++;
	for (int digit = 0; digit < 4; digit++)
		name[4 + digit] = (char)('a' + (signals >> 4 * digit & 0xf));
	tasks("handler", 1);
	marker(name);
	signals++;
	errno = saved_errno;
}

/* The thread spends its time in appends and in making names, so that is where signals land. */
static void timer_signals(void)
{
	char name[32];
	long rounds;

	tasks("handler", 1);
	handle_signal(SIGALRM, on_timer);
	set_timer(200);
	for (rounds = 0; signals < 500; rounds++) {
		signals_in_round = 0;
		snprintf(name, sizeof(name), "unused %ld", rounds % 200000);
		handle(name);
		tasks("work", 1);
	}
	set_timer(0);
	signal(SIGALRM, SIG_IGN);
	tell("{\"work\": %ld, \"signals\": %d}", rounds, signals);
}

static void jump_out(int number)
{
	siglongjmp(way_out, 1);
}

static void *use_new_name(void *name)
{
	tasks(name, 10);
	return NULL;
}

static void jumps_out_of_naming(void)
{
	static volatile long names;
	static char name[2048];

	memset(name, 'x', sizeof(name) - 1);
	handle_signal(SIGALRM, jump_out);
	if (sigsetjmp(way_out, 1))
		signals++;
	while (signals < 50) {
		require(!setitimer(ITIMER_REAL, &(struct itimerval){ .it_value = { 0, 100 } },
				   NULL));
		for (;; names++) {
			for (int digit = 0; digit < 4; digit++)
				name[digit] = (char)('a' + (names >> 4 * digit & 0xf));
			handle(name);
		}
	}
	run_in_thread(use_new_name, "other thread");
	use_new_name("same thread");
}

static void on_fault(int number)
{
	int saved_errno = errno;

	require(!mprotect(unreadable, PAGE, PROT_READ));
	begin("around");
	tasks("handler", amount);
	end();
	errno = saved_errno;
}

/* The collector faults as it copies the value, so the handler runs in the middle of an append. */
static void interrupt_append(void (*handler)(int))
{
	unreadable = map(PAGE, PROT_NONE);
	handle_signal(SIGSEGV, handler);
	begin("outer");
	if (!sigsetjmp(way_out, 1))
		keeps_errno(__itt_metadata_add(domain, __itt_null, handle("value"),
					       __itt_metadata_u64, 1, unreadable));
	end();
}

static void handler_in_append(void)
{
	interrupt_append(on_fault);
}

static void jump_out_of_append(void)
{
	interrupt_append(jump_out);
}

/* Destructors */

/* What C++ compilers call for a thread_local object. */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library);
extern void *__dso_handle;

static pthread_key_t key;
static bool is_exit_marked;

static void nested_tasks(void *name)
{
	begin(name);
	tasks("nested", 2);
	end();
}

static void end_whole_life(void *name)
{
	nested_tasks(name);
	end();
}

static void *live(void *is_silent)
{
	require(!pthread_setspecific(key, "key"));
	if (!is_silent) {
		begin("life");
		__cxa_thread_atexit_impl(nested_tasks, "thread_local", &__dso_handle);
	}
	return NULL;
}

static void at_exit(void)
{
	nested_tasks("atexit");
}

__attribute__((destructor(101))) static void static_destructor(void)
{
	if (is_exit_marked)
		nested_tasks("static");
}

static void destructors(void)
{
	require(!pthread_key_create(&key, end_whole_life));
	for (int i = 0; i < 10; i++)
		run_in_thread(live, NULL);
	/* These make their first call in a destructor. */
	require(!pthread_key_create(&key, nested_tasks));
	for (int i = 0; i < 10; i++)
		run_in_thread(live, "silent");
	__cxa_thread_atexit_impl(nested_tasks, "thread_local", &__dso_handle);
	atexit(at_exit);
	is_exit_marked = true;
}

/* Numbers */

static pthread_barrier_t all_started;

static void *work_in_crowd(void *unused)
{
	begin("thread");
	__itt_counter_inc(__itt_counter_create("threads", "test"));
	pthread_barrier_wait(&all_started);
	tasks("work", 2);
	end();
	return NULL;
}

/* `amount` of them are alive at once. */
static void many_threads(void)
{
	static pthread_t threads[10000];
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 256 << 10);
	pthread_barrier_init(&all_started, NULL, amount);
	for (size_t done = 0; done < ARRAY_SIZE(threads); done += amount) {
		for (long i = 0; i < amount; i++)
			require(!pthread_create(&threads[i], &small, work_in_crowd, NULL));
		for (long i = 0; i < amount; i++)
			require(!pthread_join(threads[i], NULL));
	}
}

static void *use_names(void *first)
{
	char name[32];

	for (long i = (long)first; i < amount; i += 2) {
		snprintf(name, sizeof(name), "n%ld", i);
		tasks(name, 1);
	}
	return NULL;
}

static void many_names(void)
{
	pthread_t other = start_thread(use_names, (void *)1);

	use_names(NULL);
	require(!pthread_join(other, NULL));
}

/* Runs before the first call that loads the collector, so the loader holds the names. */
static void early_names(void)
{
	__itt_string_handle *first = handle("n0");
	char name[32];

	for (long i = 0; i < amount; i++) {
		snprintf(name, sizeof(name), "n%ld", i);
		keeps_errno(require(!strcmp(handle(name)->strA, name)));
	}
	require(handle("n0") == first);
	__itt_task_begin(domain, __itt_null, __itt_null, first);
	end();
}

/* More than a short event has room for. */
static void many_domains(void)
{
	char name[32];

	for (int i = 0; i < 5000; i++) {
		snprintf(name, sizeof(name), "d%d", i);
		__itt_task_begin(__itt_domain_create(name), __itt_null, __itt_null, handle("work"));
		__itt_task_end(__itt_domain_create(name));
	}
}

/* The test sets a limit on address space, of which the table takes only a share. */
static void full_table(void)
{
	unsigned long long one = 1;
	char name[4000];
	int count = 0;

	handle("after");
	do
		snprintf(name, sizeof(name), "%03999d", count++);
	while (*handle(name)->strA);
	tasks("no room", 10);
	keeps_errno(__itt_histogram_submit(
		__itt_histogram_create(domain, "no room", __itt_metadata_u64, __itt_metadata_u64),
		1, &one, &one));
}

static void deep_tasks(void)
{
	for (int i = 0; i < 65536 + 10; i++)
		begin("deep");
	for (int i = 0; i < 65536 + 10; i++)
		end();
}

static void open_spans(void)
{
	for (int i = 0; i < 262144 + 10; i++)
		__itt_task_begin_overlapped(domain, __itt_id_make(domain, i), __itt_null,
					    handle("open"));
	for (int i = 10; i < 262144 + 10; i++)
		__itt_task_end_overlapped(domain, __itt_id_make(domain, i));
}

static void many_arguments(void)
{
	begin("task");
	for (int i = 0; i < 256 + 10; i++)
		__itt_metadata_add(domain, __itt_null, handle("key"), __itt_metadata_s32, 1, &i);
	end();
}

static void many_facts(void)
{
	__itt_counter counter = __itt_counter_create_v3(domain, "counter", __itt_metadata_u64);

	for (uint64_t i = 0; i < 32 + 10; i++)
		__itt_bind_context_metadata_to_counter(
			counter, 1, &(__itt_context_metadata){ __itt_context_max_val, &i });
}

static void many_holds(void)
{
	static int semaphore;

	__itt_sync_create(&semaphore, "semaphore", "slots", 0);
	for (int i = 0; i < 32 + 10; i++)
		__itt_sync_acquired(&semaphore);
}

static void many_sync_names(void)
{
	static char objects[65536 + 10];

	for (size_t i = 0; i < sizeof(objects); i++)
		__itt_sync_create(&objects[i], "mutex", "one of many", 0);
}

static __attribute__((noinline)) void descend(int calls)
{
	if (calls)
		descend(calls - 1);
	else
		emit_tasks("deep", 10);
	__asm__ volatile("");
}

static void deep_stacks(void)
{
	descend(64);
}

#define SCENARIO(name)      \
	{                   \
#name, name \
	}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		SCENARIO(all_null),	     SCENARIO(some_null),
		SCENARIO(stray_ends),	     SCENARIO(huge_text),
		SCENARIO(invalid_text),	     SCENARIO(unended_text),
		SCENARIO(timer_signals),     SCENARIO(jumps_out_of_naming),
		SCENARIO(handler_in_append), SCENARIO(jump_out_of_append),
		SCENARIO(destructors),	     SCENARIO(many_threads),
		SCENARIO(many_names),	     SCENARIO(many_domains),
		SCENARIO(full_table),	     SCENARIO(deep_tasks),
		SCENARIO(open_spans),	     SCENARIO(many_arguments),
		SCENARIO(many_facts),	     SCENARIO(many_holds),
		SCENARIO(many_sync_names),   SCENARIO(deep_stacks),
		SCENARIO(long_reals),
	};
	int status;

	amount = argc > 2 ? atol(argv[2]) : 0;
	domain = test_domain();
	if (argv[1] && !strcmp(argv[1], "early_names")) {
		early_names();
		return 0;
	}
	tasks("before", 10);
	status = run_scenario(argv[1], scenarios, ARRAY_SIZE(scenarios));
	tasks("after", 10);
	return status;
}
