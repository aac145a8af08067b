/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "util/base.h"

/* `path` is a folder of cgroup v2, or a path in that tree as /proc/PID/cgroup shows it. */
int cgroup__find_id(const char *path, u64 *id);
