// SPDX-License-Identifier: BSD-3-Clause
/*
 * The stubs that make handles. They often run in constructors, so they do not load the collector:
 * handles wait on the global's lists, where the collector finds them.
 */
#include <stdlib.h>
#include <string.h>

#include "loader/loader.h"

#define global __itt_loader_global
#define FIRST_BUCKETS 1024
#define BUCKET_GROWTH 8

/* A collector may add nodes of its own to the lists, so ours are also chained through this. */
struct allocation {
	struct allocation *previous;
	unsigned long long data[];
};

/* Programs make strings by the thousand, too many to search a list for each. */
struct early_string {
	__itt_string_handle handle;
	struct early_string *next_in_bucket;
};

static struct allocation *last_allocation;
static struct early_string *first_buckets[FIRST_BUCKETS], **string_buckets = first_buckets;
static size_t bucket_count = FIRST_BUCKETS, string_count;
static __itt_string_handle **string_tail = &global.string_list;

/* Programs write to a domain's flags without a test for NULL, so they always get one. */
static __itt_domain unused_domain;

static void *allocate(size_t size)
{
	struct allocation *allocation = calloc(1, sizeof(*allocation) + size);

	if (!allocation)
		return NULL;
	allocation->previous = last_allocation;
	last_allocation = allocation;
	return allocation->data;
}

/* Returns false if memory has run out. */
static bool copy_text(const char **copy, const char *text)
{
	size_t size = text ? strlen(text) + 1 : 0;
	char *space = text ? allocate(size) : NULL;

	*copy = space ? memcpy(space, text, size) : NULL;
	return space || !text;
}

static bool same_text(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

/* Looks for the end only now, since calloc may have made handles too. */
#define append(link, node)                   \
	({                                   \
		typeof(node) *end = (link);  \
		while (*end)                 \
			end = &(*end)->next; \
		*end = (node);               \
	})

static __itt_domain *early_domain(const char *name)
{
	__itt_domain *domain;

	for (domain = global.domain_list; domain; domain = domain->next)
		if (same_text(domain->nameA, name))
			return domain;
	domain = allocate(sizeof(*domain));
	if (!domain || !copy_text(&domain->nameA, name))
		return &unused_domain;
	domain->flags = 1;
	return append(&global.domain_list, domain);
}

static struct early_string **bucket_of(const char *text)
{
	unsigned int hash = 0;

	for (const char *at = text; *at; at++)
		hash = hash * 31 + (unsigned char)*at;
	return &string_buckets[hash & (bucket_count - 1)];
}

static void add_to_bucket(struct early_string *string)
{
	struct early_string **bucket = bucket_of(string->handle.strA);

	string->next_in_bucket = *bucket;
	*bucket = string;
}

/* Without memory the old buckets stay, and are only slower. */
static void grow_buckets(void)
{
	size_t old_count = bucket_count;
	struct early_string **grown = allocate(old_count * BUCKET_GROWTH * sizeof(void *));
	struct early_string **old = string_buckets, *string;

	if (!grown || bucket_count != old_count)
		return;
	string_buckets = grown;
	bucket_count *= BUCKET_GROWTH;
	for (size_t i = 0; i < old_count; i++) {
		while ((string = old[i])) {
			old[i] = string->next_in_bucket;
			add_to_bucket(string);
		}
	}
}

static __itt_string_handle *early_string(const char *text)
{
	struct early_string *string;

	for (string = *bucket_of(text); string; string = string->next_in_bucket)
		if (same_text(string->handle.strA, text))
			return &string->handle;
	string = allocate(sizeof(*string));
	if (!string || !copy_text(&string->handle.strA, text))
		return NULL;
	if (++string_count == 2 * bucket_count)
		grow_buckets();
	add_to_bucket(string);
	append(string_tail, &string->handle);
	string_tail = &string->handle.next;
	return &string->handle;
}

static __itt_counter early_counter(const char *name, const char *domain, __itt_metadata_type type)
{
	__itt_counter_info_t *info;

	for (info = global.counter_list; info; info = info->next)
		if (same_text(info->nameA, name) && same_text(info->domainA, domain) &&
		    info->type == (int)type)
			return (__itt_counter)info;
	info = allocate(sizeof(*info));
	if (!info || !copy_text(&info->nameA, name) || !copy_text(&info->domainA, domain))
		return NULL;
	info->type = type;
	return (__itt_counter)append(&global.counter_list, info);
}

static __itt_histogram *early_histogram(const __itt_domain *domain, const char *name,
					__itt_metadata_type x_type, __itt_metadata_type y_type)
{
	__itt_histogram *histogram;

	for (histogram = global.histogram_list; histogram; histogram = histogram->next)
		if (histogram->domain == domain && same_text(histogram->nameA, name))
			return histogram;
	histogram = allocate(sizeof(*histogram));
	if (!histogram || !copy_text(&histogram->nameA, name))
		return NULL;
	histogram->domain = domain;
	histogram->x_type = x_type;
	histogram->y_type = y_type;
	return append(&global.histogram_list, histogram);
}

/* The first value of each type stands. */
static void early_context(__itt_counter counter, const __itt_context_metadata *item)
{
	bool is_text = item->type == __itt_context_name || item->type == __itt_context_device ||
		       item->type == __itt_context_units || item->type == __itt_context_pci_addr;
	bool is_number =
		item->type >= __itt_context_tid && item->type <= __itt_context_cpu_cycles_flag;
	__itt_counter_metadata *context;

	if (!item->value || !(is_text || is_number))
		return;
	for (context = global.counter_metadata_list; context; context = context->next)
		if (context->counter == counter && context->type == item->type)
			return;
	context = allocate(sizeof(*context));
	if (!context || (is_text && !copy_text(&context->str_valueA, item->value)))
		return;
	if (is_number)
		memcpy(&context->value, item->value, sizeof(context->value));
	context->counter = counter;
	context->type = item->type;
	append(&global.counter_metadata_list, context);
}

/*
 * Yields `early` before the load. After it, which a thread may have waited for, the call goes to
 * the collector, or yields `otherwise`.
 */
#define CREATE(name, arguments, early, otherwise)                                 \
	({                                                                        \
		struct loader_hold hold;                                          \
		bool is_early = __itt_loader_lock_if_early(&hold);                \
		SEATRACE_ITT_TYPE(name) call = TARGET(name);                      \
		typeof(early) handle = is_early && !call ? (early) : (otherwise); \
		if (is_early)                                                     \
			__itt_loader_unlock(&hold);                               \
		call ? call arguments : handle;                                   \
	})

__itt_domain *STUB(domain_create)(const char *name)
{
	return name ? CREATE(domain_create, (name), early_domain(name), &unused_domain) : NULL;
}

__itt_string_handle *STUB(string_handle_create)(const char *text)
{
	return text ? CREATE(string_handle_create, (text), early_string(text), NULL) : NULL;
}

__itt_counter STUB(counter_create)(const char *name, const char *domain)
{
	if (!name)
		return NULL;
	return CREATE(counter_create, (name, domain),
		      early_counter(name, domain, __itt_metadata_u64), NULL);
}

__itt_counter STUB(counter_create_typed)(const char *name, const char *domain,
					 __itt_metadata_type type)
{
	if (!name)
		return NULL;
	return CREATE(counter_create_typed, (name, domain, type), early_counter(name, domain, type),
		      NULL);
}

__itt_counter STUB(counter_create_v3)(const __itt_domain *domain, const char *name,
				      __itt_metadata_type type)
{
	if (!name || !domain)
		return NULL;
	return CREATE(counter_create_v3, (domain, name, type),
		      early_counter(name, domain->nameA, type), NULL);
}

__itt_histogram *STUB(histogram_create)(const __itt_domain *domain, const char *name,
					__itt_metadata_type x_type, __itt_metadata_type y_type)
{
	if (!name || !domain)
		return NULL;
	return CREATE(histogram_create, (domain, name, x_type, y_type),
		      early_histogram(domain, name, x_type, y_type), NULL);
}

void STUB(bind_context_metadata_to_counter)(__itt_counter counter, size_t count,
					    __itt_context_metadata *items)
{
	SEATRACE_ITT_TYPE(bind_context_metadata_to_counter) call;
	struct loader_hold hold;
	bool is_early;

	if (!counter || !items)
		return;
	is_early = __itt_loader_lock_if_early(&hold);
	call = TARGET(bind_context_metadata_to_counter);
	for (size_t i = 0; is_early && !call && i < count; i++)
		early_context(counter, &items[i]);
	if (is_early)
		__itt_loader_unlock(&hold);
	if (call)
		call(counter, count, items);
}

void __itt_release_resources(void)
{
	struct loader_hold hold;

	__itt_loader_lock(&hold);
	global.domain_list = NULL;
	global.string_list = NULL;
	global.counter_list = NULL;
	global.histogram_list = NULL;
	global.counter_metadata_list = NULL;
	string_tail = &global.string_list;
	string_buckets = memset(first_buckets, 0, sizeof(first_buckets));
	bucket_count = FIRST_BUCKETS;
	string_count = 0;
	for (struct allocation *next = last_allocation, *gone; (gone = next); free(gone))
		last_allocation = next = gone->previous;
	__itt_loader_unlock(&hold);
}
