/* SPDX-License-Identifier: BSD-3-Clause */
/* A split of time by reason, for programs and for people. */
#pragma once

#include "analyze/stats/reason_times.h"
#include "util/json.h"

/* One word that no other reason has. Where nothing but the state is known, it is the state's. */
const char *reason_title(enum reason reason);

/* Adds the keys "kind" and "reason". */
void put_kind_and_reason(struct json *json, enum reason reason);
/* Adds the list "reasons", which leaves out those that have no time. */
void put_reasons(struct json *json, const struct reason_split *split);

struct reason_text {
	char text[96];
};

/* The largest `most`, each with its share: "timer 80%, work 19%". It is empty if nothing is known.
 */
struct reason_text format_reasons(const struct reason_split *split, size_t most);
/* A share in whole percent, for a figure that stands among words. */
unsigned int rounded_percent(u64 part, u64 total);
