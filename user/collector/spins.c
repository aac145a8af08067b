// SPDX-License-Identifier: BSD-3-Clause
/*
 * Runtimes make the same calls for signals and for idle loops. An object counts as a lock only when
 * the thread that releases it is one that has acquired it.
 *
 * The waiter tells how long it waited, and the holder how long it kept others waiting. Each speaks
 * for itself, so no thread needs to know the id that a recorder has for another. Locks share slots,
 * and nothing here is atomic: a clash loses a spin or its holder.
 */
#include "collector/spins.h"

#include "collector/clock.h"
#include "collector/emit.h"

#define SLOT_BITS 10

/* A lock that one thread keeps to itself costs no reading of the clock. */
static struct slot {
	const void *lock;	  /* that was released last */
	const struct spins *user; /* that asked last */
	u64 wanted_since;	  /* or 0; not before the last release */
	u32 releases;
} __attribute__((aligned(64))) slots[1 << SLOT_BITS];

static u32 hash_of(const void *lock)
{
	return (uintptr_t)lock * 0x9e3779b97f4a7c15ULL >> (64 - SLOT_BITS);
}

static struct spins *own_spins(void)
{
	struct thread_buffer *buffer = self.buffer;

	if (unlikely(!buffer) && !self.has_ended && !self.is_ignored)
		buffer = thread__buffer();
	return buffer ? &buffer->spins : NULL;
}

static void emit_if_long(enum spin_action action, const void *lock, s64 ticks)
{
	u64 payload[] = { (uintptr_t)lock, 0 };

	/* This spares most calls the conversion: a batch lasts some milliseconds. */
	if (ticks < clock__batch_lifetime() / 1024)
		return;
	payload[1] = clock__to_ns(ticks);
	if (payload[1] >= SPIN_LEAST_NS)
		emit(&(struct event){ .op = OP_SPIN,
				      .detail = action,
				      .payload = payload,
				      .size = sizeof(payload) });
}

void spins__prepare(const void *lock)
{
	struct slot *slot = &slots[hash_of(lock)];
	struct spins *spins = own_spins();

	if (!spins)
		return;
	spins->awaited = NULL;
	if (spins->is_calm && load(slot->user) == spins && load(slot->lock) == lock)
		return;
	spins->awaited = lock;
	spins->is_calm = false;
	spins->releases = load(slot->releases);
	spins->since = clock__now();
	store(slot->user, spins);
	if (!load(slot->wanted_since))
		store(slot->wanted_since, spins->since);
}

static void stop_wanting(struct slot *slot, const struct spins *spins)
{
	if (load(slot->wanted_since) == spins->since)
		store(slot->wanted_since, 0);
}

void spins__cancel(const void *lock)
{
	struct spins *spins = own_spins();

	if (!spins || spins->awaited != lock)
		return;
	spins->awaited = NULL;
	stop_wanting(&slots[hash_of(lock)], spins);
}

static void end_wait(struct slot *slot, struct spins *spins, const void *lock)
{
	u64 now;

	spins->awaited = NULL;
	spins->is_calm = load(slot->releases) == spins->releases || load(slot->lock) != lock;
	if (spins->is_calm) {
		stop_wanting(slot, spins);
		return;
	}
	now = clock__now();
	/* Others may still be waiting. */
	store(slot->wanted_since, now);
	emit_if_long(SPIN_WAITED, lock, (s64)(now - spins->since));
}

void spins__acquire(const void *lock)
{
	u32 hash = hash_of(lock);
	struct slot *slot = &slots[hash];
	struct spins *spins = own_spins();

	if (!spins || !lock)
		return;
	spins->held[hash % HELD_LOCKS] = lock;
	if (load(slot->user) != spins)
		store(slot->user, spins);
	if (spins->awaited == lock)
		end_wait(slot, spins, lock);
}

void spins__release(const void *lock)
{
	u32 hash = hash_of(lock);
	struct slot *slot = &slots[hash];
	struct spins *spins = own_spins();
	u64 wanted_since;

	if (!spins || !lock || spins->held[hash % HELD_LOCKS] != lock)
		return;
	spins->held[hash % HELD_LOCKS] = NULL;
	/* A thread that waits for its own release is being signalled. */
	spins->awaited = NULL;
	store(slot->lock, lock);
	store(slot->releases, load(slot->releases) + 1);
	wanted_since = load(slot->wanted_since);
	if (!wanted_since)
		return;
	store(slot->wanted_since, 0);
	emit_if_long(SPIN_HELD, lock, (s64)(clock__now() - wanted_since));
}
