// SPDX-License-Identifier: BSD-3-Clause
#include "record/probes/copies.h"

#include "record/probes/collector_file.h"
#include "record/session/capture.h"
#include "util/log.h"

static void release(struct copies *copies, u64 key)
{
	struct copy *copy = map__remove(&copies->by_file, key);

	links__close(&copy->links);
	free(copy);
}

void copies__deinit(struct copies *copies)
{
	map_for_each(entry, &copies->by_file)
		tracer__keep_links(copies->tracer, &((struct copy *)entry->value)->links);
	map__free_values(&copies->by_file);
}

static bool has_room_for(const struct copies *copies, uid_t user)
{
	size_t of_user = 0, of_all_users = 0;

	map_for_each(entry, &copies->by_file) {
		const struct copy *copy = entry->value;

		of_user += copy->user == user;
		of_all_users += copy->user != 0;
	}
	/* A user can have many uids. Half the room is left for root whatever they do. */
	return copies->by_file.count < MAX_COPIES &&
	       (!user || (of_user < MAX_COPIES_OF_USER && of_all_users < MAX_COPIES / 2));
}

static int refuse(struct copies *copies, const char *name, uid_t user)
{
	if (!copies->has_warned)
		log_warning(
			"%s of user %u gets no probe, since too many copies of the collector are in use (%d a user, %d in all); let the programs share one",
			name, user, MAX_COPIES_OF_USER, MAX_COPIES);
	copies->has_warned = true;
	return -EDQUOT;
}

static void attach(struct copies *copies, struct copy *copy, int fd, const char *name)
{
	int err = tracer__link_collector(copies->tracer, fd, &copy->notes, ALL_PROCESSES,
					 &copy->links);

	copy->attached_at = err ? INT64_MAX : monotonic_now();
	if (err)
		log_warning("cannot put a probe on %s: %s; its events are lost", name,
			    strerror(-err));
}

int copies__cover(struct copies *copies, int fd, const char *name, pid_t witness,
		  struct copy **result)
{
	struct file_identity file = identify_file(fd);
	struct copy *copy = map__get(&copies->by_file, file.key);
	struct probe_notes notes;
	bool is_collector = probe_notes__read(&notes, fd);

	/* It has been overwritten in place, and the probes no longer fit. */
	if (copy && memcmp(&copy->notes, &notes, sizeof(notes)) != 0) {
		release(copies, file.key);
		copy = NULL;
	}
	if (!is_collector)
		return -ENOEXEC;
	if (!copy) {
		uid_t user = witness ? procfs__user(witness) : 0;

		if (!has_room_for(copies, user))
			return refuse(copies, name, user);
		copy = map__get_or_make(&copies->by_file, file.key, sizeof(*copy));
		copy->notes = notes;
		copy->user = user;
		copy->birth = file.birth;
		attach(copies, copy, fd, name);
	} else if (copy->birth != file.birth && !copy->is_copied_up) {
		/* The old probes stay for those who map the old file. It can happen only once. */
		copy->is_copied_up = true;
		attach(copies, copy, fd, name);
	}
	copy->seen_at = monotonic_now();
	copy->witness = witness;
	*result = copy;
	return 0;
}

bool copies__release_one(struct copies *copies, s64 unseen_since)
{
	map_for_each(entry, &copies->by_file) {
		if (((const struct copy *)entry->value)->seen_at < unseen_since) {
			release(copies, entry->key);
			return true;
		}
	}
	return false;
}
