// SPDX-License-Identifier: BSD-3-Clause
/* Sync objects. Their events are many, so by default only barriers and long waits are told. */
#include <string.h>

#include "collector/emit.h"
#include "collector/entry_point.h"
#include "collector/keys.h"

#define MAX_SYNC_NAME 256
/* Objects come and go for as long as a program runs, and the table never forgets a name. */
#define MAX_KEPT_NAMES 65536

#define BARRIER_SET_BITS 11
#define BARRIERS_PER_SET 8

static u32 kept_names;
/* Arrivals at barriers are few, and tell which thread of a team came last. */
static const void *barriers[1 << BARRIER_SET_BITS][BARRIERS_PER_SET] __attribute__((aligned(64)));
static bool used_sets[1 << BARRIER_SET_BITS]; /* spares most locks the search */
static u64 evictions, untold_evictions;

static u32 barrier_hash(const void *object)
{
	return (uintptr_t)object * 0x9e3779b97f4a7c15ULL >> (64 - BARRIER_SET_BITS);
}

static const void **barrier_set(const void *object)
{
	return barriers[barrier_hash(object)];
}

static bool is_barrier(const void *object)
{
	const void **set = barrier_set(object);

	if (!load(used_sets[barrier_hash(object)]))
		return false;
	for (int i = 0; object && i < BARRIERS_PER_SET; i++)
		if (__atomic_load_n(&set[i], __ATOMIC_RELAXED) == object)
			return true;
	return false;
}

static bool replace_barrier(const void **set, const void *old, const void *new)
{
	for (int i = 0; i < BARRIERS_PER_SET; i++)
		if (__atomic_load_n(&set[i], __ATOMIC_RELAXED) == old &&
		    __sync_bool_compare_and_swap(&set[i], old, new))
			return true;
	return false;
}

/* The newest wins, since OpenMP makes a barrier just before each use and destroys none. */
static void add_barrier(const void *object)
{
	const void **set = barrier_set(object);
	u64 turn;

	if (!load(used_sets[barrier_hash(object)]))
		store(used_sets[barrier_hash(object)], true);
	if (!object || is_barrier(object) || replace_barrier(set, NULL, object))
		return;
	turn = __atomic_fetch_add(&evictions, 1, __ATOMIC_RELAXED);
	__atomic_store_n(&set[turn % BARRIERS_PER_SET], object, __ATOMIC_RELAXED);
	__atomic_fetch_add(&untold_evictions, 1, __ATOMIC_RELAXED);
}

/* Two threads may have added it at once. */
static void remove_barrier(const void *object)
{
	while (object && replace_barrier(barrier_set(object), object, NULL))
		continue;
}

static void emit_barrier(enum barrier_action action, u64 word)
{
	emit(&(struct event){
		.op = OP_BARRIER, .detail = action, .payload = &word, .size = sizeof(word) });
}

static void count_kept_name(void *handle, const struct name_entry *entry)
{
	__atomic_fetch_add(&kept_names, 1, __ATOMIC_RELAXED);
}

/* An empty name that is marked as cut closes the list, so that a reader counts the limit. */
static void keep_name(const struct name_key *key)
{
	static const struct handle_type type = { 0, count_kept_name };
	static const struct name_key last = { .kind = NAME_SYNC, .text = "", .is_cut = true };

	names__intern(__atomic_load_n(&kept_names, __ATOMIC_RELAXED) < MAX_KEPT_NAMES ? key : &last,
		      &type);
}

static void emit_sync(enum sync_action action, const void *object)
{
	if (gate__is_open_to(CLASS_SYNC))
		emit(&(struct event){ .op = OP_SYNC,
				      .detail = action,
				      .payload = &(u64){ (uintptr_t)object },
				      .size = sizeof(u64) });
}

/* A length of 0 or less means that the text ends in a NUL. */
static void name_object(enum sync_action action, const void *object, const char *name, int length)
{
	struct name_key key = address_key(NAME_SYNC, (uintptr_t)object);
	struct {
		u64 object;
		char name[MAX_SYNC_NAME];
	} payload;

	key.text = name ?: "";
	key.length = strnlen(key.text,
			     length > 0 && length <= MAX_SYNC_NAME ? length : MAX_SYNC_NAME + 1);
	key.is_cut = key.length > MAX_SYNC_NAME;
	key.length -= key.is_cut;
	/* For a recorder that attaches later. */
	if (key.length)
		keep_name(&key);
	if (!gate__is_open_to(CLASS_SYNC))
		return;
	payload.object = (uintptr_t)object;
	memcpy(payload.name, key.text, key.length);
	emit(&(struct event){ .op = OP_SYNC,
			      .detail = action,
			      .payload = &payload,
			      .size = sizeof(payload.object) + key.length,
			      .is_cut = key.is_cut });
}

static int notify_sync_name(const void *object, const char *type, int type_length, const char *name,
			    int name_length, int attributes)
{
	bool is_named = name && *name;

	if (attributes == __itt_attr_barrier)
		add_barrier(object);
	else
		remove_barrier(object);
	name_object(attributes == __itt_attr_barrier ? SYNC_CREATE_BARRIER : SYNC_CREATE, object,
		    is_named ? name : type, is_named ? name_length : type_length);
	return 0;
}

static void sync_create(const void *object, const char *type, const char *name, int attributes)
{
	notify_sync_name(object, type, 0, name, 0, attributes);
}

static void sync_rename(const void *object, const char *name)
{
	name_object(SYNC_RENAME, object, name, 0);
}

static void sync_destroy(const void *object)
{
	remove_barrier(object);
	emit_sync(SYNC_DESTROY, object);
}

static bool wants_spins_of(const void *object)
{
	return gate__is_open() && !gate__is_open_to(CLASS_SYNC) && !is_barrier(object);
}

static void sync_prepare(const void *object)
{
	if (gate__is_open()) {
		/* Told here, where an arrival may be missed, and so to a later recorder too. */
		if (__atomic_load_n(&untold_evictions, __ATOMIC_RELAXED))
			emit_barrier(BARRIERS_FORGOTTEN,
				     __atomic_exchange_n(&untold_evictions, 0, __ATOMIC_RELAXED));
		if (is_barrier(object))
			emit_barrier(BARRIER_REACHED, (uintptr_t)object);
		else if (!gate__is_open_to(CLASS_SYNC))
			spins__prepare(object);
	}
	emit_sync(SYNC_PREPARE, object);
}

static void sync_cancel(const void *object)
{
	if (wants_spins_of(object))
		spins__cancel(object);
	emit_sync(SYNC_CANCEL, object);
}

static void sync_acquired(const void *object)
{
	if (wants_spins_of(object))
		spins__acquire(object);
	emit_sync(SYNC_ACQUIRED, object);
}

static void sync_releasing(const void *object)
{
	if (wants_spins_of(object))
		spins__release(object);
	emit_sync(SYNC_RELEASING, object);
}

/* Clients list the fsync calls under the names of the sync calls. */
const struct entry_point sync_entry_points[] = {
	ENTRY_POINT(sync_create),
	ENTRY_POINT(sync_rename),
	ENTRY_POINT(sync_destroy),
	ENTRY_POINT(sync_prepare),
	ENTRY_POINT(sync_cancel),
	ENTRY_POINT(sync_acquired),
	ENTRY_POINT(sync_releasing),
	ENTRY_POINT(notify_sync_name),
	ENTRY_POINT_AS("sync_set_name", sync_create),
	ENTRY_POINT_AS("notify_sync_prepare", sync_prepare),
	ENTRY_POINT_AS("notify_sync_cancel", sync_cancel),
	ENTRY_POINT_AS("notify_sync_acquired", sync_acquired),
	ENTRY_POINT_AS("notify_sync_releasing", sync_releasing),
	{},
};
