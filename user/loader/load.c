// SPDX-License-Identifier: BSD-3-Clause
/* Finds the collector, has the slots filled, and empties them again at fini. */
#include <dlfcn.h>
#include <errno.h>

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

static unsigned int lock_depth;

static bool load_was_tried(void)
{
	return __atomic_load_n(&global.api_initialized, __ATOMIC_ACQUIRE);
}

bool __itt_loader_lock(struct loader_hold *hold)
{
	hold->saved_errno = errno;
	pthread_mutex_lock(&global.mutex);
	lock_depth++;
	return !load_was_tried();
}

void __itt_loader_unlock(const struct loader_hold *hold)
{
	lock_depth--;
	pthread_mutex_unlock(&global.mutex);
	errno = hold->saved_errno;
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

static void fill_slots_by_name(const char *path, int groups)
{
	for_each_api(api) {
		void *function = NULL;

		if (api->group & groups) {
			function = dlsym(global.lib, api->name);
			if (!function)
				report(__itt_error_no_symbol, path, api->name);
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

static void watch_listeners(void *init)
{
	const volatile uint64_t *(*listeners)(void) = dlsym(global.lib, "seatrace_listeners");
	Dl_info ours, theirs;

	/* dlsym also searches dependencies, and a collector that wraps ours wants every call. */
	if (listeners && dladdr(listeners, &ours) && dladdr(init, &theirs) &&
	    ours.dli_fbase == theirs.dli_fbase)
		listen_through(listeners());
}

static void meet_collector(const char *path, int init_groups)
{
	void (*init)(__itt_global *, __itt_group_id) = dlsym(global.lib, "__itt_api_init");

	listen_through(&__itt_always_heard);
	if (init) { /* version 2 */
		init(&global, init_groups);
		watch_listeners(init);
	} else if (dlsym(global.lib, "__itt_api_version")) { /* version 1 */
		fill_slots_by_name(path, __itt_loader_groups() & init_groups);
	} else { /* version 0 */
		fill_slots_by_name(path, __itt_group_legacy & init_groups);
		use_old_calls();
	}
	/* The program's next dlerror is not about our look-ups. */
	dlerror();
}

/* Whatever goes wrong, the handles made so far stay valid: the program still holds them. */
static void load(const char *path, int init_groups)
{
	global.lib = path ? __itt_loader_open(path) : NULL;
	if (global.lib) {
		global.state = __itt_collection_init_successful;
		meet_collector(path, init_groups);
		return;
	}
	global.state = path ? __itt_collection_init_fail : __itt_collection_collector_absent;
	empty_slots();
	if (path)
		report(__itt_error_no_module, path, dlerror());
}

static void load_once(const char *path, int init_groups)
{
	struct loader_hold hold;

	if (load_was_tried())
		return;
	if (__itt_loader_lock(&hold) && lock_depth == 1) {
		load(path ?: __itt_loader_choose(), init_groups);
		__atomic_store_n(&global.api_initialized, 1, __ATOMIC_RELEASE);
	}
	__itt_loader_unlock(&hold);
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

	if (!__itt_loader_lock(&hold) && lock_depth == 1) {
		void (*fini)(__itt_global *) =
			global.lib ? dlsym(global.lib, "__itt_api_fini") : NULL;

		if (fini)
			fini(&global);
		else
			dlerror();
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
