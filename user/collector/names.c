// SPDX-License-Identifier: BSD-3-Clause
#include "collector/names.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "collector/folder.h"
#include "collector/memory.h"
#include "collector/thread.h"

#define FIRST_INDEX_SLOTS 512
/* For entries, nodes and indexes together. The rest of the limit is left for batches and code. */
#define MEMORY_BUDGET (NAME_TABLE_MAX_SIZE - (8U << 20))

struct node {
	const struct node *self; /* tells a node from other memory */
	u32 entry;		 /* its offset in the table */
	u32 hash;
	u64 handle[] __attribute__((aligned(8)));
};

/* A full index is replaced and never freed, since a reader may still be in it. */
struct index {
	size_t slot_count;
	u32 slots[]; /* the offset of a node's handle, which is never 0 */
};

struct name_table name_table;

/*
 * Writers hold the lock, which a fork wipes. A child may thus inherit an insertion that stopped at
 * any point, so each step below leaves the table usable.
 */
static pthread_mutex_t *writer_lock;
static struct arena entries = { .limit = NAME_TABLE_MAX_SIZE };
static struct arena nodes = { .limit = NAME_TABLE_MAX_SIZE };
static size_t nodes_size, indexes_size;
static u32 last_domain_id, last_other_id;
static struct index *current_index;
static sigset_t writers_signals; /* its mask before it took the lock */
static bool is_full;

void names__make_lock(void)
{
	static pthread_mutex_t plain_lock = PTHREAD_MUTEX_INITIALIZER;

	writer_lock = memory__map_wiped_on_fork(sizeof(plain_lock)) ?: (void *)&plain_lock;
}

/* A handler could jump away with the lock held. Faults stay open: a blocked one would kill. */
static void block_signals(sigset_t *before)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS };
	sigset_t blocked;

	sigfillset(&blocked);
	for (size_t i = 0; i < sizeof(faults) / sizeof(*faults); i++)
		sigdelset(&blocked, faults[i]);
	pthread_sigmask(SIG_BLOCK, &blocked, before);
}

bool names__lock(void)
{
	sigset_t signals = {};

	if (self.is_naming)
		return false;
	if (!self.names_many)
		block_signals(&signals);
	self.is_naming = true;
	pthread_mutex_lock(writer_lock);
	writers_signals = signals;
	return true;
}

void names__unlock(void)
{
	sigset_t signals = writers_signals;

	pthread_mutex_unlock(writer_lock);
	self.is_naming = false;
	if (!self.names_many)
		pthread_sigmask(SIG_SETMASK, &signals, NULL);
}

void names__make_many(void (*make)(const void *context), const void *context)
{
	bool was_naming_many = self.names_many;
	sigset_t signals;

	block_signals(&signals);
	self.names_many = true;
	make(context);
	self.names_many = was_naming_many;
	pthread_sigmask(SIG_SETMASK, &signals, NULL);
}

size_t names__measure(const char *text)
{
	return strnlen(text, NAME_MAX_LENGTH + 1);
}

static u64 mix(u64 hash, u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 29;
}

static u32 hash_key(const struct name_key *key)
{
	u64 hash = mix(mix(key->kind, (u64)key->owner << 32 | key->detail), key->length);
	size_t at = 0;
	u64 word;

	for (; at + sizeof(word) <= key->length; at += sizeof(word)) {
		memcpy(&word, key->text + at, sizeof(word));
		hash = mix(hash, word);
	}
	for (word = 0; at < key->length; at++)
		word = word << 8 | (u8)key->text[at];
	return mix(mix(hash, word), 0);
}

static bool entry_matches(const struct name_entry *entry, const struct name_key *key)
{
	return entry->kind == key->kind && entry->owner == key->owner &&
	       entry->detail == key->detail && !strncmp(entry->text, key->text, key->length) &&
	       !entry->text[key->length];
}

static struct node *node_at(u32 offset)
{
	return (struct node *)(nodes.base + offset - offsetof(struct node, handle));
}

static const struct name_entry *entry_of(const struct node *node)
{
	return (const struct name_entry *)(entries.base + node->entry);
}

static struct node *look_up(const struct name_key *key, u32 hash)
{
	/* Both loads pair with the release stores in link_node() and grow_index(). */
	struct index *index = __atomic_load_n(&current_index, __ATOMIC_ACQUIRE);

	for (u32 slot = hash; index; slot++) {
		u32 offset = __atomic_load_n(&index->slots[slot & (index->slot_count - 1)],
					     __ATOMIC_ACQUIRE);

		if (!offset)
			break;
		if (node_at(offset)->hash == hash && entry_matches(entry_of(node_at(offset)), key))
			return node_at(offset);
	}
	return NULL;
}

static void link_node(struct index *index, u32 offset)
{
	u32 slot = node_at(offset)->hash;

	while (index->slots[slot & (index->slot_count - 1)])
		slot++;
	__atomic_store_n(&index->slots[slot & (index->slot_count - 1)], offset, __ATOMIC_RELEASE);
}

static bool has_room_for(size_t size)
{
	return name_table.size + nodes_size + indexes_size + size <= MEMORY_BUDGET;
}

static bool grow_index(void)
{
	const struct index *old = current_index;
	size_t slot_count = old ? old->slot_count * 2 : FIRST_INDEX_SLOTS;
	size_t size = sizeof(*old) + slot_count * sizeof(*old->slots);
	struct index *index;

	if (old && ((size_t)last_domain_id + last_other_id) * 2 < old->slot_count)
		return true;
	index = has_room_for(size) ? memory__map(size) : NULL;
	if (!index)
		return false;
	indexes_size += size;
	index->slot_count = slot_count;
	for (size_t slot = 0; old && slot < old->slot_count; slot++)
		if (old->slots[slot])
			link_node(index, old->slots[slot]);
	__atomic_store_n(&current_index, index, __ATOMIC_RELEASE);
	return true;
}

static const struct name_entry *append_entry(const struct name_key *key, u8 flags)
{
	u32 *last_id = key->kind == NAME_DOMAIN ? &last_domain_id : &last_other_id;
	size_t size = WORDS_FOR(sizeof(struct name_entry) + key->length + 1) * 8;
	size_t room = NAME_BLOCK_SIZE - name_table.size % NAME_BLOCK_SIZE;
	size_t start = name_table.size + (size > room ? room : 0);
	struct name_entry *entry;

	if (*last_id + 1 >= NAME_ID_OVERFLOW || !arena__extend(&entries, start + size))
		return NULL;
	memset(entries.base + name_table.size, 0, start + size - name_table.size);
	entry = (struct name_entry *)(entries.base + start);
	entry->words = size / 8;
	entry->kind = key->kind;
	entry->flags = flags;
	entry->id = ++*last_id;
	entry->owner = key->owner;
	entry->detail = key->detail;
	memcpy(entry->text, key->text, key->length);
	name_table.entries = (uintptr_t)entries.base;
	/* The kernel copies up to this size from any CPU, so the entry must be there first. */
	__atomic_store_n(&name_table.size, start + size, __ATOMIC_RELEASE);
	return entry;
}

static struct node *insert(const struct name_key *key, u32 hash, u8 flags,
			   const struct handle_type *type)
{
	size_t size = sizeof(struct node) + WORDS_FOR(type->size) * 8;
	const struct name_entry *entry;
	struct node *node;

	if (!grow_index() || !has_room_for(size + key->length) ||
	    !arena__extend(&nodes, nodes_size + size))
		return NULL;
	entry = append_entry(key, flags);
	if (!entry)
		return NULL;
	folder__save_names();
	node = (struct node *)(nodes.base + nodes_size);
	nodes_size += size;
	*node = (struct node){ .self = node,
			       .entry = (const char *)entry - entries.base,
			       .hash = hash };
	type->init(node->handle, entry);
	link_node(current_index, (char *)node->handle - nodes.base);
	return node;
}

void *names__intern(const struct name_key *whole_key, const struct handle_type *type)
{
	struct name_key key = *whole_key;
	struct node *node;
	u32 hash;

	if (key.length > NAME_MAX_LENGTH) {
		key.length = NAME_MAX_LENGTH;
		key.is_cut = true;
	}
	hash = hash_key(&key);
	node = look_up(&key, hash);
	if (!node && !__atomic_load_n(&is_full, __ATOMIC_RELAXED) && names__lock()) {
		node = look_up(&key, hash)
			       ?: insert(&key, hash, key.is_cut ? NAME_TRUNCATED : 0, type);
		/* Or else every event with a name that does not fit would take the lock. */
		if (!node)
			__atomic_store_n(&is_full, true, __ATOMIC_RELAXED);
		names__unlock();
	}
	return node ? node->handle : NULL;
}

const struct name_entry *names__entry_of(const void *handle)
{
	/* Pairs with the store in arena__extend(), which comes after the base is set. */
	size_t usable = __atomic_load_n(&nodes.usable, __ATOMIC_ACQUIRE);
	uintptr_t address = (uintptr_t)handle - offsetof(struct node, handle);
	const struct node *node = (const struct node *)address;

	if (!usable || address % 8 || address - (uintptr_t)nodes.base > usable - sizeof(*node))
		return NULL;
	return node->self == node ? entry_of(node) : NULL;
}
