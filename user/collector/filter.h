/* SPDX-License-Identifier: BSD-3-Clause */
/* The file of domains that INTEL_SEA_FILTER names. At exit it gains those that it lacked. */
#pragma once

#include "wire/types.h"

/* An empty name means no filter. */
void filter__load(const char *name);
bool filter__allows(const char *domain);
