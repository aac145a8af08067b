// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/internal.h"

#include "store/allowance.h"

/* What an image may have once its account is full, and once that is twice over. */
#define LARGE_SHARE (4U << 20)
#define SMALL_SHARE (64U << 10)

#define STEPS_PER_CHARGED_BYTE 4

#define THREAD_COST 512
#define PROCESS_COST 256
#define HELD_COST 128 /* of an entry in one of an image's maps */
#define SYNC_OBJECT_COST 256

static u64 allowed_bytes(const struct budget *budget)
{
	return bytes_allowed_for(budget->trace_size);
}

static u64 allowed_steps(const struct budget *budget)
{
	return steps_allowed_for(budget->trace_size);
}

bool timeline__can_afford(const struct timeline *timeline, const struct image *image,
			  enum account account)
{
	u64 all = timeline->budget.charged[account], own = image->charged[account];
	u64 allowed = allowed_bytes(&timeline->budget);

	return all < allowed || (all < 2 * allowed && own < LARGE_SHARE) ||
	       (all < 3 * allowed && own < SMALL_SHARE);
}

static void set_charge(struct budget *budget, struct image *image, enum account account, u64 bytes)
{
	budget->charged[account] += bytes - image->charged[account];
	image->charged[account] = bytes;
}

void timeline__charge_names(struct timeline *timeline, struct image *image, u64 bytes,
			    u64 names_before)
{
	timeline->budget.claimed_bytes += timeline->names.bytes - names_before;
	set_charge(&timeline->budget, image, ACCOUNT_NAMES, image->charged[ACCOUNT_NAMES] + bytes);
}

static u64 cost_of_events(const struct image *image)
{
	return image->made_bytes + image->track_count * TRACK_COST +
	       image->sync_objects.count * SYNC_OBJECT_COST +
	       (image->flow_parts.count + image->modules.count + image->methods.count) * HELD_COST;
}

void timeline__charge_events(struct timeline *timeline, struct image *image, u64 names_before)
{
	struct budget *budget = &timeline->budget;
	u64 made = timeline->names.bytes - names_before;

	budget->claimed_bytes += made;
	image->made_bytes += made + budget->image_steps / STEPS_PER_CHARGED_BYTE;
	budget->image_steps = 0;
	set_charge(budget, image, ACCOUNT_EVENTS, cost_of_events(image));
}

void timeline__refund(struct timeline *timeline, struct image *image, bool is_gone)
{
	image->made_bytes = 0;
	set_charge(&timeline->budget, image, ACCOUNT_EVENTS, is_gone ? 0 : cost_of_events(image));
	if (is_gone)
		set_charge(&timeline->budget, image, ACCOUNT_NAMES, 0);
}

bool timeline__may_search(struct timeline *timeline, u64 steps)
{
	struct budget *budget = &timeline->budget;

	/* The other half is for the searches that must be made. */
	if (!timeline->is_live && budget->steps + steps > allowed_steps(budget) / 2)
		return false;
	budget->steps += steps;
	return true;
}

bool timeline__may_search_for_image(struct timeline *timeline, u64 steps)
{
	if (timeline->budget.image_steps > steps_allowed_for(0))
		return false;
	timeline->budget.image_steps += steps;
	return true;
}

void timeline__check_budget(struct timeline *timeline)
{
	const struct coverage *coverage = &timeline->coverage;
	struct budget *budget = &timeline->budget;
	u64 threads = timeline->threads.threads.count * THREAD_COST +
		      timeline->threads.processes.count * PROCESS_COST +
		      budget->carried_tracks * TRACK_COST +
		      timeline->names.images.count * sizeof(struct image) +
		      (coverage->threads.count + coverage->processes.count) * HELD_COST;
	u64 definitions = budget->definition_bytes + timeline->names.bytes - budget->claimed_bytes;

	if (!budget->trace_size)
		return;
	if (threads > allowed_bytes(budget))
		budget->excess = "threads and processes";
	else if (definitions > allowed_bytes(budget))
		budget->excess = "definitions";
	else if (budget->steps > allowed_steps(budget))
		budget->excess = "gaps, execs and records out of order";
	timeline->is_stopped |= budget->excess != NULL;
}
