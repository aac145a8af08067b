/* SPDX-License-Identifier: BSD-3-Clause */
/* Turns scheduler events into Perfetto's bundles of ftrace events, one run of them per CPU. */
#pragma once

#include "export/perfetto_packet.h"
#include "timeline/model.h"

struct cpu_bundle;

/* All zero but for `packets` is an empty one. */
struct bundles {
	struct packets *packets;
	VEC(struct cpu_bundle *) cpus;
	VEC(struct cpu_bundle *) last_cpus; /* by thread */
	u64 left_out;			    /* events of CPUs that Perfetto cannot show */
};

void bundles__add(struct bundles *bundles, const struct sched_event *event);
void bundles__add_loss(struct bundles *bundles, const struct loss *loss);
/* Writes what is left, and frees everything. `only_targets` says whose switches were recorded. */
void bundles__finish(struct bundles *bundles, bool only_targets);
