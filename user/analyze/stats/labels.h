/* SPDX-License-Identifier: BSD-3-Clause */
/* Ordering and selecting labels. */
#pragma once

#include <fnmatch.h>

#include "timeline/model.h"
#include "util/base.h"

static inline int compare_labels(const struct label *a, const struct label *b)
{
	return strcmp(a->domain, b->domain) ?: strcmp(a->name, b->name);
}

/* The glob is for NAME or DOMAIN:NAME; an exact name or domain matches too. NULL matches all. */
static inline bool label__matches(const struct label *label, const char *glob)
{
	char *full;
	bool matches;

	if (!glob || !strcmp(glob, label->name) || !strcmp(glob, label->domain) ||
	    fnmatch(glob, label->name, 0) == 0)
		return true;
	full = xasprintf("%s:%s", label->domain, label->name);
	matches = fnmatch(glob, full, 0) == 0;
	free(full);
	return matches;
}
