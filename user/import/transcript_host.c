// SPDX-License-Identifier: BSD-3-Clause
/* What a transcript can tell of the machine and of how it was recorded. */
#include "import/transcript_state.h"

/* With more than one switch in this many missing, the recording was limited to some threads. */
#define FILTERED_RATIO 10

static const char *sched_fact(const struct transcript *transcript)
{
	if (!transcript->switches)
		return "sched=none";
	/* The threads that matter may be those of another recording, which it is merged with. */
	if (!transcript->has_targets)
		return "sched=all";
	return transcript->broken_switches > transcript->switches / FILTERED_RATIO ? "sched=target"
										   : "sched=all";
}

int transcript__write_host(const struct transcript *transcript, const char *const *given)
{
	/* The recording need not be of this machine. */
	static const char *const unknown[] = { "name=", "kernel=", "machine=" };
	char *cpus = xasprintf("cpus=%zu", transcript->cpus.count);
	VEC(const char *) facts = {};
	int err;

	vec_append(&facts, unknown, ARRAY_SIZE(unknown));
	vec_push(&facts, cpus);
	vec_push(&facts, sched_fact(transcript));
	for (; given && *given; given++)
		vec_push(&facts, *given);
	vec_push(&facts, NULL);
	err = write_host_chunk(&transcript->sink, transcript->start, facts.items);
	vec_free(&facts);
	free(cpus);
	return err;
}
