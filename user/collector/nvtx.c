// SPDX-License-Identifier: BSD-3-Clause
/* NVTX, over the flat API. Its handles of domains and strings are ITT's. */
#include "collector/nvtx.h"

#include <pthread.h>
#include <unistd.h>
#include <wchar.h>

#include "collector/emit.h"
#include "collector/flat.h"
#include "collector/handles.h"
#include "collector/keys.h"
#include "collector/put.h"
#include "collector/ranges.h"
#include "collector/start.h"

#define GLOBAL_DOMAIN "nvtx"
#define STRUCTURED_NAME "(payload)"
#define MESSAGE(type, text)                                                 \
	(&(struct nvtx_attributes){ .size = sizeof(struct nvtx_attributes), \
				    .message_type = (type),                 \
				    .message = (text) })

static __itt_domain *global_domain;
/* How often one thread has named another, and how much of that this thread has seen. */
static u32 namings;
static __thread u32 seen_namings __attribute__((tls_model("initial-exec")));

static __itt_domain *domain_of(__itt_domain *handle)
{
	return handle ?: load(global_domain);
}

static __attribute__((noinline)) __itt_string_handle *wide_string(const wchar_t *wide)
{
	char text[NAME_MAX_LENGTH + MAX_UTF8_SIZE + 1], *to = text;

	if (!wide)
		return NULL;
	while (*wide && to <= text + NAME_MAX_LENGTH)
		to = put_utf8(to, *wide++);
	*to = '\0';
	return string_handle_create(text);
}

static void init_label(void *handle, const struct name_entry *entry)
{
}

/* Where the name that the program has given to a number is kept; NULL if there is no room. */
static __itt_string_handle **label_of(const char *kind, u32 domain, u32 number)
{
	static const struct handle_type type = { sizeof(void *), init_label };
	struct name_key key = text_key(NAME_PRIVATE, domain, number, kind);

	return names__intern(&key, &type);
}

static void take_name(const __itt_string_handle *name)
{
	if (!name)
		return;
	thread__set_name(name->strA, BATCH_THREAD_NAME_SIZE);
	if (!gate__is_dormant())
		emit__catch_up();
}

/* Only a thread itself can write to its batch, so a name from another waits for its next call. */
static __attribute__((noinline)) void look_for_name(void)
{
	__itt_string_handle **label;

	/* Pairs with the increment in name_thread(). */
	seen_namings = __atomic_load_n(&namings, __ATOMIC_ACQUIRE);
	label = label_of("thread", 0, gettid());
	if (label)
		take_name(__atomic_exchange_n(label, NULL, __ATOMIC_ACQUIRE));
}

static void name_thread(u32 tid, __itt_string_handle *name)
{
	__itt_string_handle **label;

	/* Some programs pass what fits of their pthread_t. */
	if (tid == (u32)gettid() || tid == (u32)pthread_self()) {
		take_name(name);
		return;
	}
	label = label_of("thread", 0, tid);
	if (label)
		__atomic_store_n(label, name, __ATOMIC_RELEASE);
	__atomic_add_fetch(&namings, 1, __ATOMIC_RELEASE);
}

static bool is_whole(const struct nvtx_attributes *event)
{
	return event && event->size >= sizeof(*event);
}

/* The event's name, or NULL if it is not to be recorded. */
static inline void *name_if_heard(const __itt_domain *domain, const struct nvtx_attributes *event)
{
	const void *name = NULL;

	if (!gate__listeners() || !domain->flags)
		return NULL;
	if (unlikely(load(namings) != seen_namings))
		look_for_name();
	if (is_whole(event) && event->message_type == NVTX_REGISTERED)
		name = event->message;
	else if (is_whole(event) && event->message_type == NVTX_NARROW)
		name = string_handle_create(event->message);
	else if (is_whole(event) && event->message_type == NVTX_WIDE)
		name = wide_string(event->message);
	return (void *)name ?: string_handle_create("");
}

/* A range's task, which is the innermost if it has no id; or the thread, for a mark. */
struct subject {
	__itt_domain *domain;
	u64 id;
	enum scope scope;
};

static void add_value(struct subject subject, const void *key, enum value_type type,
		      const void *value, size_t size)
{
	__itt_id id = flat__id(subject.domain, subject.id);

	emit(&(struct event){ .op = OP_METADATA,
			      .detail = type | subject.scope << 4,
			      .domain = domain__id(subject.domain),
			      .name = string__id(key),
			      .id = subject.id ? &id : NULL,
			      .payload = value,
			      .size = size });
}

static void add_payload(struct subject subject, const void *key,
			const struct nvtx_attributes *event)
{
	static const u8 types[] = { [1] = VALUE_U64, VALUE_S64, VALUE_DOUBLE,
				    VALUE_U32,	     VALUE_S32, VALUE_FLOAT };

	if (event->payload_type && event->payload_type < sizeof(types))
		add_value(subject, key, types[event->payload_type], &event->payload,
			  value_type_size(types[event->payload_type]));
}

static void add_category(struct subject subject, u32 category)
{
	__itt_string_handle **label = label_of("category", domain__id(subject.domain), category);
	const __itt_string_handle *key = string_handle_create("category");
	const __itt_string_handle *name = label ? __atomic_load_n(label, __ATOMIC_ACQUIRE) : NULL;

	if (name)
		add_value(subject, key, VALUE_TEXT, name->strA, names__measure(name->strA));
	else
		add_value(subject, key, VALUE_U32, &category, sizeof(category));
}

static inline bool has_arguments(const struct nvtx_attributes *event)
{
	return is_whole(event) && (event->payload_type | event->category) && gate__is_open();
}

static __attribute__((noinline)) void add_arguments(__itt_domain *domain, u64 id,
						    const struct nvtx_attributes *event)
{
	struct subject task = { domain, id, id ? SCOPE_UNKNOWN : SCOPE_TASK };

	if (event->payload_type)
		add_payload(task, string_handle_create("payload"), event);
	if (event->category)
		add_category(task, event->category);
}

static void mark_in(__itt_domain *handle, const struct nvtx_attributes *event)
{
	__itt_domain *domain = domain_of(handle);
	void *name = name_if_heard(domain, event);

	if (!name)
		return;
	itt_marker(domain, 0, name, SCOPE_THREAD, 0);
	if (has_arguments(event))
		add_payload((struct subject){ domain, 0, SCOPE_THREAD }, name, event);
}

static u64 start_in(__itt_domain *handle, const struct nvtx_attributes *event)
{
	__itt_domain *domain = domain_of(handle);
	void *name = name_if_heard(domain, event);
	u64 id = ranges__new_id();

	if (!name)
		return id;
	itt_task_begin_overlapped(domain, id, 0, name, 0);
	if (has_arguments(event))
		add_arguments(domain, id, event);
	return id;
}

static void end_in(__itt_domain *handle, u64 id)
{
	if (id)
		itt_task_end_overlapped(domain_of(handle), 0, id);
}

static int push_in(__itt_domain *handle, const struct nvtx_attributes *event)
{
	__itt_domain *domain = domain_of(handle);
	void *name = name_if_heard(domain, event);
	u64 id;
	int level = ranges__push(domain, name, &id);

	if (name && unlikely(has_arguments(event)))
		add_arguments(domain, id, event);
	return level;
}

static int pop_in(__itt_domain *handle)
{
	return ranges__pop(domain_of(handle));
}

static void name_category(__itt_domain *handle, u32 category, __itt_string_handle *name)
{
	__itt_string_handle **label = label_of("category", domain__id(domain_of(handle)), category);

	if (label)
		__atomic_store_n(label, name, __ATOMIC_RELEASE);
}

/* The calls of the global domain come in three forms each. */
#define DEFINE_FORMS(result, call)                                      \
	static result call##_event(const struct nvtx_attributes *event) \
	{                                                               \
		return call##_in(NULL, event);                          \
	}                                                               \
	static result call##_narrow(const char *text)                   \
	{                                                               \
		return call##_in(NULL, MESSAGE(NVTX_NARROW, text));     \
	}                                                               \
	static result call##_wide(const wchar_t *text)                  \
	{                                                               \
		return call##_in(NULL, MESSAGE(NVTX_WIDE, text));       \
	}

DEFINE_FORMS(void, mark)
DEFINE_FORMS(u64, start)
DEFINE_FORMS(int, push)

static void end(u64 id)
{
	end_in(NULL, id);
}

static int pop(void)
{
	return pop_in(NULL);
}

static void category_narrow_in(__itt_domain *handle, u32 category, const char *name)
{
	name_category(handle, category, string_handle_create(name));
}

static void category_wide_in(__itt_domain *handle, u32 category, const wchar_t *name)
{
	name_category(handle, category, wide_string(name));
}

static void category_narrow(u32 category, const char *name)
{
	category_narrow_in(NULL, category, name);
}

static void category_wide(u32 category, const wchar_t *name)
{
	category_wide_in(NULL, category, name);
}

static void thread_narrow(u32 tid, const char *name)
{
	name_thread(tid, string_handle_create(name));
}

static void thread_wide(u32 tid, const wchar_t *name)
{
	name_thread(tid, wide_string(name));
}

static void *register_narrow(__itt_domain *handle, const char *text)
{
	return string_handle_create(text);
}

static void *register_wide(__itt_domain *handle, const wchar_t *text)
{
	return wide_string(text);
}

static void *domain_narrow(const char *name)
{
	return domain_create(name && *name ? name : GLOBAL_DOMAIN);
}

static void *domain_wide(const wchar_t *name)
{
	return domain_narrow(name ? wide_string(name)->strA : NULL);
}

/*
 * These calls have their name in a structure of the program's own design, which is not read. They
 * are taken all the same, since a program may pair them with the plain ones.
 */
static void mark_structured(__itt_domain *handle, const void *payloads, size_t count)
{
	mark_in(handle, MESSAGE(NVTX_NARROW, STRUCTURED_NAME));
}

static int push_structured(__itt_domain *handle, const void *payloads, size_t count)
{
	return push_in(handle, MESSAGE(NVTX_NARROW, STRUCTURED_NAME));
}

static int pop_structured(__itt_domain *handle, const void *payloads, size_t count)
{
	return pop_in(handle);
}

static u64 start_structured(__itt_domain *handle, const void *payloads, size_t count)
{
	return start_in(handle, MESSAGE(NVTX_NARROW, STRUCTURED_NAME));
}

static void end_structured(__itt_domain *handle, u64 id, const void *payloads, size_t count)
{
	end_in(handle, id);
}

/* By NVTX's numbers. It makes a call with no handler do nothing. */
#define HANDLERS 16
static void *const core_handlers[HANDLERS] = {
	[1] = mark_event, mark_narrow,	 mark_wide,   [4] = start_event,
	start_narrow,	  start_wide,	 end,	      [8] = push_event,
	push_narrow,	  push_wide,	 pop,	      [12] = category_narrow,
	category_wide,	  thread_narrow, thread_wide,
};
static void *const domain_handlers[HANDLERS] = {
	[1] = mark_in,	  start_in,
	end_in,		  push_in,
	pop_in,		  [8] = category_narrow_in,
	category_wide_in, register_narrow,
	register_wide,	  [12] = domain_narrow,
	domain_wide,
};
static void *const payload_handlers[HANDLERS] = {
	[2] = mark_structured, push_structured, pop_structured, start_structured, end_structured,
};

static void prepare(void)
{
	collector__start();
	store(global_domain, domain_create(GLOBAL_DOMAIN));
}

static void fill_slots(const struct nvtx_callbacks *callbacks, enum nvtx_module module,
		       void *const *handlers)
{
	unsigned int count = 0;
	void ***slots = NULL;

	if (!callbacks->get_slots(module, &slots, &count) || !slots)
		return;
	for (unsigned int i = 1; i < count && i < HANDLERS; i++)
		if (slots[i] && handlers[i])
			__atomic_store_n(slots[i], handlers[i], __ATOMIC_RELEASE);
}

int InitializeInjectionNvtx2(const void *(*get_table)(u32 id))
{
	const struct nvtx_callbacks *callbacks =
		get_table ? get_table(NVTX_TABLE_OF_CALLBACKS) : NULL;

	if (!callbacks || callbacks->size < sizeof(*callbacks))
		return 0;
	prepare();
	fill_slots(callbacks, NVTX_CORE, core_handlers);
	fill_slots(callbacks, NVTX_DOMAINS, domain_handlers);
	/* Lets a recorder tell a program that stays silent from one that never loaded us. */
	if (!gate__is_dormant())
		emit__catch_up();
	return 1;
}

/* It must succeed for every extension, or NVTX says that all domains are off. */
int InitializeInjectionNvtxExtension(const struct nvtx_extension *extension)
{
	if (extension->id != NVTX_EXTENSION_OF_PAYLOADS || !extension->segment_count)
		return 1;
	prepare();
	for (size_t i = 0; i < extension->segments->slot_count && i < HANDLERS; i++)
		if (payload_handlers[i])
			__atomic_store_n(&extension->segments->slots[i], payload_handlers[i],
					 __ATOMIC_RELEASE);
	return 1;
}
