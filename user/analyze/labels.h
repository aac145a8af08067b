/* SPDX-License-Identifier: BSD-3-Clause */
/* The order of rows that are otherwise equal. */
#pragma once

#include <string.h>

#include "timeline/model.h"

static inline int compare_labels(const struct label *a, const struct label *b)
{
	return strcmp(a->domain, b->domain) ?: strcmp(a->name, b->name);
}
