/* SPDX-License-Identifier: BSD-3-Clause */
/* All that is asked of one probe: what BPF is to read there, and what a reader is to make of it. */
#pragma once

#include "record/probes/probe_spec.h"
#include "store/builder.h"

/* All zero is an empty one. */
struct probe_meaning {
	struct fetch_plan plan;
	byte_vec ends, others; /* steps, as in a record_probe; the ends come first */
	u32 step_count;
};

void probe_meaning__deinit(struct probe_meaning *meaning);
/* Every argument must have a type. Returns false if that makes too many values or steps. */
bool probe_meaning__add(struct probe_meaning *meaning, enum probe_step step, const char *name,
			const argument_vec *arguments);
u64 probe_meaning__id(const struct probe_meaning *meaning, const char *domain);
int probe_meaning__define(const struct probe_meaning *meaning, u64 id, const char *domain,
			  struct chunk_builder *builder);
