// SPDX-License-Identifier: BSD-3-Clause
#include "merge/calls.h"

/* How far one recording has followed a thread. */
struct follower {
	u32 next_sequence; /* in the recording's own count */
	u64 admitted;	   /* the thread's, just after the recording's latest record */
};

struct caller {
	struct record_call latest;
	const struct input *latest_input;
	u64 admitted;
	VEC(struct follower) followers; /* by the rank of the recording */
};

/* All recorders see one instruction before the thread goes on, so only the latest has copies. */
static bool is_copy(const struct caller *caller, const struct record_call *record)
{
	return caller->latest.site == record->site && caller->latest.sp == record->sp &&
	       caller->latest.return_address == record->return_address;
}

static struct follower *follower_of(struct caller *caller, const struct input *input)
{
	size_t capacity = caller->followers.capacity;
	struct follower *follower = vec_at(&caller->followers, input->recording->rank);

	spending__charge(input->spending,
			 (caller->followers.capacity - capacity) * sizeof(*follower),
			 EXCESS_OF_THREADS);
	return follower;
}

bool calls__admit(struct calls *calls, const struct input *input, struct record_call *record)
{
	struct caller *caller = spending__entry(input->spending, &calls->threads, record->head.tid,
						sizeof(*caller));
	struct follower *follower = follower_of(caller, input);
	u32 missed = record->sequence - follower->next_sequence;
	u64 seen_by_others = caller->admitted - follower->admitted;
	bool is_in_touch =
		caller->admitted && (caller->latest_input->recording == input->recording ||
				     inputs_overlap(caller->latest_input, input));
	bool is_new = !is_in_touch || !seen_by_others || !is_copy(caller, record);

	follower->next_sequence = record->sequence + 1;
	if (is_new) {
		if (is_in_touch && missed <= seen_by_others)
			record->sequence = caller->latest.sequence + 1;
		else if (follower->admitted) /* it lost some that no other input has */
			record->sequence =
				caller->latest.sequence + 1 + MAX(missed - seen_by_others, 1);
		caller->latest = *record;
		caller->latest_input = input;
		caller->admitted++;
	}
	follower->admitted = caller->admitted;
	return is_new;
}

void calls__deinit(struct calls *calls)
{
	map_for_each(entry, &calls->threads)
		vec_free(&((struct caller *)entry->value)->followers);
	map__free_values(&calls->threads);
}
