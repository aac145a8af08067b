/* SPDX-License-Identifier: BSD-3-Clause */
/* The capabilities that this process holds, and which of them each part of recording takes. */
#pragma once

#include <linux/capability.h>

#include "util/base.h"

#define CAPABILITY(name) (1ULL << CAP_##name)

/* The effective set. */
u64 capabilities__held(void);
