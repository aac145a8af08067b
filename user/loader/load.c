// SPDX-License-Identifier: BSD-3-Clause
/* Finds the collector, has the slots filled, and empties them again at fini. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>

#include "loader/loader.h"

#define global __itt_loader_global
#define for_each_api(api) for (const __itt_api_info *api = global.api_list_ptr; api->name; api++)

/* The mutex needs no set-up at run time, so first calls cannot race over it. */
__itt_global global = {
	.magic = { 0xed, 0xab, 0xab, 0xec, 0x0d, 0xee, 0xda, 0x30 },
	.version_major = ITT_MAJOR,
	.version_minor = ITT_MINOR,
	.version_build = 20250807, /* the release of ITT with the same calls and layouts */
	.mutex_initialized = 1,
	.mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
	.api_list_ptr = __itt_loader_api_list,
};
extern __itt_global SEATRACE_ITT_SYMBOL(_ittapi_global)
	__attribute__((alias("__itt_loader_global")));

/* What the dynamic linker knows of a collector. */
struct collector {
	const char *path;
	void *library;
	void (*init)(__itt_global *, __itt_group_id); /* version 2 only */
	void (*fini)(__itt_global *);
	const volatile uint64_t *listeners;
	bool is_version_0;
	union {
		void *functions[ENTRY_POINT_COUNT]; /* before version 2, in the order of the list */
		char error[512];		    /* if there is no library */
	};
};

static void (*collector_fini)(__itt_global *);
/* Above 0 while this thread is in the loader, where its further calls must not start a load. */
static __thread unsigned int depth;

static bool load_was_tried(void)
{
	return __atomic_load_n(&global.api_initialized, __ATOMIC_ACQUIRE);
}

static void enter(struct loader_hold *hold)
{
	hold->saved_errno = errno;
	depth++;
}

void __itt_loader_lock(struct loader_hold *hold)
{
	enter(hold);
	pthread_mutex_lock(&global.mutex);
}

void __itt_loader_unlock(const struct loader_hold *hold)
{
	pthread_mutex_unlock(&global.mutex);
	depth--;
	errno = hold->saved_errno;
}

bool __itt_loader_lock_if_early(struct loader_hold *hold)
{
	if (load_was_tried())
		return false;
	__itt_loader_lock(hold);
	if (!load_was_tried())
		return true;
	__itt_loader_unlock(hold);
	return false;
}

static void report(int code, ...)
{
	__itt_error_handler_t *handler = __atomic_load_n(&global.error_handler, __ATOMIC_ACQUIRE);
	va_list details;

	if (!handler)
		return;
	va_start(details, code);
	handler(code, details);
	va_end(details);
}

static void slot__fill(void *slot, void *function)
{
	__atomic_store_n((void **)slot, function, __ATOMIC_RELEASE);
}

static void listen_through(const volatile uint64_t *word)
{
	__atomic_store_n(&SEATRACE_ITT_LISTENERS, word, __ATOMIC_RELEASE);
}

static void empty_slots(void)
{
	static const uint64_t never_heard;

	listen_through(&never_heard);
	for_each_api(api)
		slot__fill(api->func_ptr, api->null_func);
}

static void fill_slots_by_name(const struct collector *collector, int groups)
{
	for_each_api(api) {
		void *function = NULL;

		if (api->group & groups) {
			function = collector->functions[api - global.api_list_ptr];
			if (!function)
				report(__itt_error_no_symbol, collector->path, api->name);
		}
		slot__fill(api->func_ptr, function ?: api->null_func);
	}
}

static void use_old_call(void *slot, void *old_call)
{
	if (old_call)
		slot__fill(slot, old_call);
}

static void use_old_calls(void)
{
	use_old_call(&__itt_thread_ignore_ptr, TARGET(thr_ignore));
	use_old_call(&__itt_sync_create_ptr, TARGET(sync_set_name));
	use_old_call(&__itt_sync_prepare_ptr, TARGET(notify_sync_prepare));
	use_old_call(&__itt_sync_cancel_ptr, TARGET(notify_sync_cancel));
	use_old_call(&__itt_sync_acquired_ptr, TARGET(notify_sync_acquired));
	use_old_call(&__itt_sync_releasing_ptr, TARGET(notify_sync_releasing));
}

static const volatile uint64_t *find_listeners(const struct collector *collector)
{
	const volatile uint64_t *(*listeners)(void) =
		dlsym(collector->library, "seatrace_listeners");
	Dl_info ours, theirs;

	/* dlsym also searches dependencies, and a collector that wraps ours wants every call. */
	if (listeners && dladdr(listeners, &ours) && dladdr(collector->init, &theirs) &&
	    ours.dli_fbase == theirs.dli_fbase)
		return listeners();
	return &__itt_always_heard;
}

static void collector__open(struct collector *collector)
{
	void *library = collector->library = __itt_loader_open(collector->path);

	if (!library) {
		snprintf(collector->error, sizeof(collector->error), "%s", dlerror() ?: "");
		return;
	}
	collector->init = dlsym(library, "__itt_api_init");
	collector->fini = dlsym(library, "__itt_api_fini");
	if (collector->init) {
		collector->listeners = find_listeners(collector);
	} else {
		collector->is_version_0 = !dlsym(library, "__itt_api_version");
		for_each_api(api)
			collector->functions[api - global.api_list_ptr] = dlsym(library, api->name);
	}
	/* The program's next dlerror is not about our look-ups. */
	dlerror();
}

static void collector__meet(const struct collector *collector, int init_groups)
{
	global.state = __itt_collection_init_successful;
	listen_through(&__itt_always_heard);
	if (collector->init) {
		collector->init(&global, init_groups);
		listen_through(collector->listeners);
	} else if (collector->is_version_0) {
		fill_slots_by_name(collector, __itt_group_legacy & init_groups);
		use_old_calls();
	} else {
		fill_slots_by_name(collector, __itt_loader_groups() & init_groups);
	}
}

/* The handles made so far stay valid: the program still holds them. */
static void collector__do_without(const struct collector *collector)
{
	global.state =
		collector->path ? __itt_collection_init_fail : __itt_collection_collector_absent;
	empty_slots();
	if (collector->path)
		report(__itt_error_no_module, collector->path, collector->error);
}

/*
 * The dynamic linker is asked before the mutex is taken. Its own lock is held around constructors,
 * which make ITT calls, so the other order can deadlock.
 */
static __attribute__((noinline)) void load(const char *path, int init_groups)
{
	struct collector collector = { .path = path ?: __itt_loader_choose() };
	struct loader_hold hold;

	enter(&hold);
	if (collector.path)
		collector__open(&collector);
	pthread_mutex_lock(&global.mutex);
	if (!load_was_tried()) {
		global.lib = collector.library;
		collector_fini = collector.fini;
		if (collector.library)
			collector__meet(&collector, init_groups);
		else
			collector__do_without(&collector);
		__atomic_store_n(&global.api_initialized, 1, __ATOMIC_RELEASE);
	}
	__itt_loader_unlock(&hold);
}

static void load_once(const char *path, int init_groups)
{
	if (!load_was_tried() && !depth)
		load(path, init_groups);
}

void *__itt_loader_resolve(void *slot, void *stub)
{
	load_once(NULL, __itt_group_all);
	return slot__target(slot, stub);
}

int __itt_init_ittlib(const char *path, __itt_group_id groups)
{
	load_once(path, groups);
	for_each_api(api)
		if ((api->group & groups) && slot__target(api->func_ptr, api->null_func))
			return 1;
	return 0;
}

/* The collector stays mapped, since other threads may be running its code. */
void __itt_fini_ittlib(void)
{
	struct loader_hold hold;

	__itt_loader_lock(&hold);
	if (load_was_tried() && depth == 1) {
		if (collector_fini)
			collector_fini(&global);
		empty_slots();
		__atomic_store_n(&global.api_initialized, 0, __ATOMIC_RELEASE);
	}
	__itt_loader_unlock(&hold);
}

__itt_collection_state __itt_get_collection_state(void)
{
	load_once(NULL, __itt_group_all);
	return global.state;
}

__itt_error_handler_t *__itt_set_error_handler(__itt_error_handler_t *handler)
{
	return __atomic_exchange_n(&global.error_handler, (void *)handler, __ATOMIC_ACQ_REL);
}
