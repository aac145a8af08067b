// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/model/budget.h"

#include "store/allowance.h"

/* What a program may have once its account is full, and once that is twice over. */
#define LARGE_SHARE (4U << 20)
#define SMALL_SHARE (64U << 10)

#define STEPS_PER_CHARGED_BYTE 4

bool budget__can_afford(const struct budget *budget, const struct charges *own,
			enum account account)
{
	u64 all = budget->of_all.bytes[account], allowed = bytes_allowed_for(budget->trace_size);

	return all < allowed || (all < 2 * allowed && own->bytes[account] < LARGE_SHARE) ||
	       (all < 3 * allowed && own->bytes[account] < SMALL_SHARE);
}

void budget__set_charge(struct budget *budget, struct charges *own, enum account account, u64 bytes)
{
	budget->of_all.bytes[account] += bytes - own->bytes[account];
	own->bytes[account] = bytes;
}

u64 budget__claim_names(struct budget *budget, u64 before)
{
	budget->claimed_bytes += budget->name_bytes - before;
	return budget->name_bytes - before;
}

u64 budget__claim_steps(struct budget *budget)
{
	u64 bytes = budget->program_steps / STEPS_PER_CHARGED_BYTE;

	budget->program_steps = 0;
	return bytes;
}

bool budget__may_search(struct budget *budget, u64 steps)
{
	/* The other half is for the searches that must be made. */
	if (budget->trace_size && budget->steps + steps > steps_allowed_for(budget->trace_size) / 2)
		return false;
	budget->steps += steps;
	return true;
}

bool budget__may_search_for_program(struct budget *budget, u64 steps)
{
	if (budget->program_steps > steps_allowed_for(0))
		return false;
	budget->program_steps += steps;
	return true;
}

bool budget__is_exceeded(struct budget *budget)
{
	u64 allowed = bytes_allowed_for(budget->trace_size);

	if (!budget->trace_size)
		return false;
	if (budget->thread_bytes > allowed)
		budget->excess = "threads and processes";
	else if (budget->definition_bytes + budget->name_bytes - budget->claimed_bytes > allowed)
		budget->excess = "definitions";
	else if (budget->steps > steps_allowed_for(budget->trace_size))
		budget->excess = "gaps, execs and records out of order";
	return budget->excess;
}
