/* SPDX-License-Identifier: BSD-3-Clause */
/* NVTX's pushed ranges, which nest within each domain of a thread, as tasks that nest within all.
 */
#pragma once

#include "collector/gate.h"
#include "wire/itt.h"

/* Overlapped tasks are numbered from 1, in one series for all domains. */
u64 ranges__new_id(void);

/*
 * Both return the range's level in its domain, or a negative number. A range with no `name` is
 * not recorded. `id` is set to that of its task, which is 0 for a nested one.
 */
int ranges__push(__itt_domain *domain, void *name, u64 *id);
int ranges__pop(__itt_domain *domain);
