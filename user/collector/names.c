// SPDX-License-Identifier: BSD-3-Clause
#include "collector/names.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "collector/folder.h"
#include "collector/memory.h"
#include "collector/thread.h"

#define FIRST_INDEX_SLOTS 512

struct node {
	const struct node *self; /* tells a node from other memory */
	const struct name_entry *entry;
	u64 hash;
	u64 handle[];
};

/* A full index is replaced and never freed, since a reader may still be in it. */
struct index {
	size_t slot_count;
	struct node *slots[];
};

struct name_table name_table;

/*
 * Writers hold the lock, which a fork wipes. A child may thus inherit an insertion that stopped at
 * any point, so each step below leaves the table usable.
 */
static pthread_mutex_t *writer_lock;
static struct arena entries = { .limit = NAME_TABLE_MAX_SIZE };
static struct arena nodes = { .limit = 2 * (size_t)NAME_TABLE_MAX_SIZE };
static size_t nodes_size;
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
	sigset_t signals;

	if (self.is_naming)
		return false;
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

static u64 hash_key(const struct name_key *key)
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

static struct node *look_up(const struct name_key *key, u64 hash)
{
	/* Both loads pair with the release stores in link_node() and grow_index(). */
	struct index *index = __atomic_load_n(&current_index, __ATOMIC_ACQUIRE);

	for (u64 slot = hash; index; slot++) {
		struct node *node = __atomic_load_n(&index->slots[slot & (index->slot_count - 1)],
						    __ATOMIC_ACQUIRE);

		if (!node || (node->hash == hash && entry_matches(node->entry, key)))
			return node;
	}
	return NULL;
}

static void link_node(struct index *index, struct node *node)
{
	u64 slot = node->hash;

	while (index->slots[slot & (index->slot_count - 1)])
		slot++;
	__atomic_store_n(&index->slots[slot & (index->slot_count - 1)], node, __ATOMIC_RELEASE);
}

static bool grow_index(void)
{
	const struct index *old = current_index;
	size_t slot_count = old ? old->slot_count * 2 : FIRST_INDEX_SLOTS;
	struct index *index;

	if (old && ((size_t)last_domain_id + last_other_id) * 2 < old->slot_count)
		return true;
	index = memory__map(sizeof(*index) + slot_count * sizeof(struct node *));
	if (!index)
		return false;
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
	name_table.entries = (u64)entries.base;
	/* The kernel copies up to this size from any CPU, so the entry must be there first. */
	__atomic_store_n(&name_table.size, start + size, __ATOMIC_RELEASE);
	return entry;
}

static struct node *insert(const struct name_key *key, u64 hash, u8 flags,
			   const struct handle_type *type)
{
	size_t size = sizeof(struct node) + WORDS_FOR(type->size) * 8;
	const struct name_entry *entry;
	struct node *node;

	if (!grow_index() || !arena__extend(&nodes, nodes_size + size))
		return NULL;
	entry = append_entry(key, flags);
	if (!entry)
		return NULL;
	folder__save_names();
	node = (struct node *)(nodes.base + nodes_size);
	nodes_size += size;
	*node = (struct node){ .self = node, .entry = entry, .hash = hash };
	type->init(node->handle, entry);
	link_node(current_index, node);
	return node;
}

void *names__intern(const struct name_key *whole_key, const struct handle_type *type)
{
	struct name_key key = *whole_key;
	struct node *node;
	u64 hash;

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
	u64 address = (u64)handle - offsetof(struct node, handle);
	const struct node *node = (const struct node *)address;

	if (!usable || address % 8 || address - (u64)nodes.base > usable - sizeof(*node))
		return NULL;
	return node->self == node ? node->entry : NULL;
}
