/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "bpf/shared.h"

/* `path` is a folder of cgroup v2, or a path in that tree as /proc/PID/cgroup shows it. */
int cgroup__find(const char *path, struct cgroup_place *place);
