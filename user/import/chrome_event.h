/* SPDX-License-Identifier: BSD-3-Clause */
/* What one event of Chrome's trace event JSON means. */
#pragma once

#include "import/event_list.h"
#include "util/map.h"

enum chrome_field {
	CHROME_PHASE,
	CHROME_NAME,
	CHROME_CATEGORY,
	CHROME_PID,
	CHROME_TID,
	CHROME_TIME,
	CHROME_DURATION,
	CHROME_ID,
	CHROME_SCOPE,
	CHROME_FIELDS,
};

/* Every value is its text, with a NUL. That of a missing field is empty. */
struct chrome_event {
	byte_vec fields[CHROME_FIELDS];
	/* For each: 'n' for a number or else 't', the key, a NUL, the value and a NUL. */
	byte_vec arguments;
};

/* Set `list` and `transcript`, and zero the rest. */
struct chrome_events {
	struct event_list *list;
	struct transcript *transcript;
	struct map async_names; /* see name_of_async() */
	u64 cut_span;		/* the id of the latest one whose end is not a true end */
	u64 unsupported;	/* events that were left out for their phase */
	char phases[32];	/* of those */
};

/* Returns false if it is malformed. */
bool chrome_events__add(struct chrome_events *events, const struct chrome_event *event);
