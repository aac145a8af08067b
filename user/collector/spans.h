/* SPDX-License-Identifier: BSD-3-Clause */
/* Tells which overlapped task a thread is working on. ITT has no call for that. */
#pragma once

#include "collector/gate.h"
#include "wire/itt.h"

/* `ready_for` is the nanoseconds that the task has waited for a thread, or 0 if not known. */
void spans__resume(const __itt_domain *domain, const __itt_id *id, u64 ready_for);
void spans__suspend(void);
