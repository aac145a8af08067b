// SPDX-License-Identifier: BSD-3-Clause
/*
 * Plays the static part of a given ITT release. Usage: handshake RELEASE SCENARIO
 * All that the client owns ends at a guard page and is made unreadable when freed, so a collector
 * that reads too far or too late crashes.
 */
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

#include "support.h"

#define GARBAGE 0xa5
#define STATE_LOADED 4
#define ENDS_BEFORE(field) offsetof(struct mini_itt_global, field)

struct mini_itt_counter {
	const char *nameA, *nameW, *domainA, *domainW;
	int type;
	long index;
	int extra1;
	void *extra2;
	__itt_counter next;
};

struct histogram {
	const __itt_domain *domain;
	const char *nameA, *nameW;
	int x_type, y_type, extra1;
	void *extra2, *next;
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
	{ "3.24.2", 20230630, sizeof(struct mini_itt_global), 3, STATE_LOADED },
	{ "3.25.4", 20250113, sizeof(struct mini_itt_global), 3, STATE_LOADED },
	{ "3.26.0", 20250429, sizeof(struct mini_itt_global), 3, STATE_LOADED },
	{ "3.26.3", 20250807, sizeof(struct mini_itt_global), 3, STATE_LOADED },
};

static const struct release *release;

struct client {
	struct mini_itt_global *global;
	struct mini_itt_slots slots;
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

static struct mini_itt_entry *make_entries(struct client *client)
{
	struct mini_itt_slots *slots = &client->slots;
	struct mini_itt_entry entries[64] = { { "__itt_call_of_the_future", &client->unknown_slot,
						NULL, null_func, 1 },
					      MINI_ITT_CALLS(MINI_ITT_ENTRY) };
	size_t count = 0;

	while (entries[count].name)
		count++;
	for (size_t i = 0; i < release->later_calls; i++)
		entries[count++] = (struct mini_itt_entry){ later_calls[i], &client->later_slots[i],
							    NULL, NULL, MINI_ITT_ALL_GROUPS };
	for (size_t i = 0; i < count; i++)
		entries[i].stub = *(void **)entries[i].slot = stub;
	return own(client, entries, (count + 1) * sizeof(entries[0]));
}

static void make_early_handles(struct client *client)
{
	struct mini_itt_global *global = client->global;
	__itt_domain domain = { .flags = 1, .nameA = own_text(client, "test") };
	__itt_string_handle second = { .strA = own_text(client, "early second") };
	__itt_string_handle first = { .strA = own_text(client, "early first") };
	struct mini_itt_counter counter = { .nameA = own_text(client, "early counter"),
					    .type = __itt_metadata_u64 };
	struct histogram histogram = { .nameA = "early histogram", .y_type = __itt_metadata_u64 };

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
}

static void load(struct client *client)
{
	struct mini_itt_global *global = client->global;

	mini_itt_handshake(global);
	require(global->lib && global->state == release->state);
	require(client->unknown_slot == null_func);
	for (struct mini_itt_entry *entry = global->api_list; entry->name; entry++)
		require(*(void **)entry->slot != stub);
	require(client->slots.api_version && *client->slots.api_version());

	/* The client frees its lists, so nothing of the collector's may be on them. */
	require(client->slots.domain_create("made by the collector")->flags == 1);
	require(client->slots.string_handle_create("made by the collector"));
	require(!global->domain_list->next && !global->string_list->next->next);
	require(!global->counter_list->next);
}

static void start(struct client *client)
{
	struct mini_itt_global global = mini_itt_describe(release->build, make_entries(client));

	global.state = release->state;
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
	struct mini_itt_global *global = client->global;

	emit(client, global->domain_list, global->string_list);
	emit(client, global->domain_list, global->string_list->next);
	client->slots.counter_inc_delta(global->counter_list, 7);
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
	void (*fini)(struct mini_itt_global *);
	struct client client = { 0 };

	start(&client);
	use_early_handles(&client);
	use_late_handles(&client);
	fini = dlsym(client.global->lib, "__itt_api_fini");
	if (fini)
		fini(client.global);
	client.slots = (struct mini_itt_slots){ 0 };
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
