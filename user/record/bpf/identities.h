/* SPDX-License-Identifier: BSD-3-Clause */
/* Writes who each target is: its pids inside and outside its namespace, and its cgroup. */
#pragma once

#include "record/bpf/targets.h"

struct identities;

int identities__new(struct tracer *tracer, struct identities **result);
void identities__free(struct identities *identities);

/* Has BPF go through all processes. Those that it knows as targets are added to `targets`. */
int identities__take_census(struct identities *identities, struct targets *targets);
/* Writes those that have come since the last call, and adds them to `pids` unless that is NULL. */
int identities__write(struct identities *identities, struct chunk_sink sink, pid_vec *pids);
