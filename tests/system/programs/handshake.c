// SPDX-License-Identifier: BSD-3-Clause
/*
 * Plays the static part of a given ITT release. Usage: handshake RELEASE SCENARIO
 * All that the client owns ends at a guard page and is made unreadable when freed, so a collector
 * that reads too far or too late crashes.
 */
#define INTEL_ITTNOTIFY_API_PRIVATE
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

#include "support.h"
#include "wire/itt.h"

#define GARBAGE 0xa5
#define STATE_LOADED 4
#define ENDS_BEFORE(field) offsetof(__itt_global, field)

/* The calls that this client knows. */
#define CALLS(X)                \
	X(api_version)          \
	X(domain_create)        \
	X(string_handle_create) \
	X(pause) X(resume) X(task_begin) X(task_end) X(counter_create_typed) X(counter_inc_delta)
#define SLOT(name) SEATRACE_ITT_TYPE(name) name;
#define ENTRY(name) { "__itt_" #name, (void **)&slots->name, NULL, NULL, __itt_group_all },

struct slots {
	CALLS(SLOT)
};

/* Each came with a new last field of the global, and is the only sign that the field exists. */
static const char *const later_calls[] = {
	"__itt_pt_region_create",
	"__itt_histogram_create",
	"__itt_bind_context_metadata_to_counter",
};

static const struct release {
	const char *name;
	unsigned long build;
	size_t size;
	size_t later_calls;
	int state;
} releases[] = {
	{ "2015", 20151119, ENDS_BEFORE(ipt_collect_events), 0, 0 },
	{ "3.18", 20180723, ENDS_BEFORE(histogram_list), 1, 0 },
	{ "3.20", 20180723, ENDS_BEFORE(counter_metadata_list), 2, 0 },
	{ "3.24.0", 20180723, ENDS_BEFORE(counter_metadata_list), 2, STATE_LOADED },
	{ "3.24.1", 20210712, ENDS_BEFORE(counter_metadata_list), 2, STATE_LOADED },
	{ "3.24.2", 20230630, sizeof(__itt_global), 3, STATE_LOADED },
	{ "3.25.4", 20250113, sizeof(__itt_global), 3, STATE_LOADED },
	{ "3.26.0", 20250429, sizeof(__itt_global), 3, STATE_LOADED },
	{ "3.26.3", 20250807, sizeof(__itt_global), 3, STATE_LOADED },
};

static const struct release *release;

struct client {
	__itt_global *global;
	struct slots slots;
	void *later_slots[ARRAY_SIZE(later_calls)];
	void *unknown_slot;
	void *pages[16];
	size_t page_count;
};

static void *own(struct client *client, const void *data, size_t size)
{
	size_t page = getpagesize();
	char *start = mmap(NULL, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(start != MAP_FAILED && size <= page);
	require(client->page_count < ARRAY_SIZE(client->pages));
	require(!mprotect(start, page, PROT_READ | PROT_WRITE));
	client->pages[client->page_count++] = start;
	return memcpy(start + page - size, data, size);
}

static const char *own_text(struct client *client, const char *text)
{
	return own(client, text, strlen(text) + 1);
}

static void free_all(struct client *client)
{
	while (client->page_count)
		require(!mprotect(client->pages[--client->page_count], getpagesize(), PROT_NONE));
}

static void stub(void)
{
	abort();
}

static void null_func(void)
{
}

static __itt_api_info *make_entries(struct client *client)
{
	struct slots *slots = &client->slots;
	__itt_api_info entries[64] = { { "__itt_call_of_the_future", &client->unknown_slot, NULL,
					 null_func, 1 },
				       CALLS(ENTRY) };
	size_t count = 0;

	while (entries[count].name)
		count++;
	for (size_t i = 0; i < release->later_calls; i++)
		entries[count++] = (__itt_api_info){ later_calls[i], &client->later_slots[i], NULL,
						     NULL, __itt_group_all };
	for (size_t i = 0; i < count; i++)
		entries[i].init_func = *entries[i].func_ptr = stub;
	return own(client, entries, (count + 1) * sizeof(entries[0]));
}

static void make_early_handles(struct client *client)
{
	__itt_global *global = client->global;
	__itt_domain domain = { .flags = 1, .nameA = own_text(client, "test") };
	__itt_string_handle second = { .strA = own_text(client, "early second") };
	__itt_string_handle first = { .strA = own_text(client, "early first") };
	__itt_counter_info_t counter = { .nameA = own_text(client, "early counter"),
					 .type = __itt_metadata_u64 };
	__itt_histogram histogram = { .nameA = "early histogram", .y_type = __itt_metadata_u64 };
	__itt_counter_metadata unit = { .type = __itt_context_units };

	global->domain_list = own(client, &domain, sizeof(domain));
	first.next = own(client, &second, sizeof(second));
	global->string_list = own(client, &first, sizeof(first));

	/* Real clients leave these uninitialised. */
	memset(&counter.extra1, GARBAGE, sizeof(counter.extra1));
	memset(&counter.extra2, GARBAGE, sizeof(counter.extra2));
	global->counter_list = own(client, &counter, sizeof(counter));
	if (release->size <= ENDS_BEFORE(histogram_list))
		return;
	if (release->build < 20230630)
		memset(&histogram.next, GARBAGE, sizeof(histogram.next));
	histogram.domain = global->domain_list;
	global->histogram_list = own(client, &histogram, sizeof(histogram));
	if (release->size <= ENDS_BEFORE(counter_metadata_list))
		return;
	unit.counter = (__itt_counter)global->counter_list;
	unit.str_valueA = own_text(client, "bytes");
	global->counter_metadata_list = own(client, &unit, sizeof(unit));
}

static void shake_hands(__itt_global *global)
{
	const char *path = getenv("INTEL_LIBITTNOTIFY64");
	void (*init)(__itt_global *, int);

	require(path && (global->lib = dlopen(path, RTLD_LAZY)));
	require((init = dlsym(global->lib, "__itt_api_init")));
	init(global, __itt_group_all);
	global->api_initialized = 1;
}

static void load(struct client *client)
{
	__itt_global *global = client->global;

	shake_hands(global);
	require(global->lib && global->state == release->state);
	require(client->unknown_slot == null_func);
	for (__itt_api_info *entry = global->api_list_ptr; entry->name; entry++)
		require(*entry->func_ptr != stub);
	require(client->slots.api_version && *client->slots.api_version());

	/* The client frees its lists, so nothing of the collector's may be on them. */
	require(client->slots.domain_create("made by the collector")->flags == 1);
	require(client->slots.string_handle_create("made by the collector"));
	require(!global->domain_list->next && !global->string_list->next->next);
	require(!global->counter_list->next);
}

static void start(struct client *client)
{
	__itt_global global = {
		.magic = { 0xed, 0xab, 0xab, 0xec, 0x0d, 0xee, 0xda, 0x30 },
		.version_major = 3,
		.version_build = release->build,
		.api_list_ptr = make_entries(client),
		.state = release->state,
	};

	client->global = own(client, &global, release->size);
	make_early_handles(client);
	load(client);
}

static void emit(struct client *client, __itt_domain *domain, __itt_string_handle *name)
{
	client->slots.task_begin(domain, __itt_null, __itt_null, name);
	client->slots.task_end(domain);
}

static void use_early_handles(struct client *client)
{
	__itt_global *global = client->global;

	emit(client, global->domain_list, global->string_list);
	emit(client, global->domain_list, global->string_list->next);
	client->slots.counter_inc_delta((__itt_counter)global->counter_list, 7);
}

static void use_late_handles(struct client *client)
{
	emit(client, client->slots.domain_create("test"),
	     client->slots.string_handle_create("late"));
}

static void one_global(void)
{
	struct client client = { 0 };

	start(&client);
	use_early_handles(&client);
	use_late_handles(&client);
	free_all(&client);
}

static void two_globals(void)
{
	struct client first = { 0 }, second = { 0 };

	start(&first);
	start(&second);
	use_early_handles(&first);
	use_late_handles(&first);
	free_all(&first);
	use_early_handles(&second);
	use_late_handles(&second);
}

static void freed_lists(void)
{
	struct client client = { 0 };

	start(&client);
	use_early_handles(&client);
	free_all(&client);
	client.slots.pause();
	client.slots.resume();
	use_late_handles(&client);
}

static void second_init(void)
{
	void (*fini)(__itt_global *);
	struct client client = { 0 };

	start(&client);
	use_early_handles(&client);
	use_late_handles(&client);
	fini = dlsym(client.global->lib, "__itt_api_fini");
	if (fini)
		fini(client.global);
	client.slots = (struct slots){ 0 };
	client.global->api_initialized = 0;
	load(&client);
	use_early_handles(&client);
	use_late_handles(&client);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "one-global", one_global },
		{ "two-globals", two_globals },
		{ "freed-lists", freed_lists },
		{ "second-init", second_init },
	};

	require(argc == 3);
	for (size_t i = 0; i < ARRAY_SIZE(releases); i++)
		if (!strcmp(argv[1], releases[i].name))
			release = &releases[i];
	require(release);
	return run_scenario(argv[2], scenarios, ARRAY_SIZE(scenarios));
}
