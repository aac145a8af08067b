/* SPDX-License-Identifier: BSD-3-Clause */
/* What `why` found, for people and for programs. */
#pragma once

#include "analyze/why.h"
#include "util/json.h"

#define MAX_FUNCTIONS_SHOWN 3

/* One sentence, safe for a terminal, with no newline. */
void print_cause(struct output *out, const struct finding *finding, const struct cause *cause);
void print_findings(struct output *out, const struct why *why);

/* Adds the key "instances". With `for_page`, each also has its lanes. */
void put_findings(struct json *json, const struct why *why, bool for_page);

/* The sampled functions that account for most of a cause, largest first. Returns how many. */
size_t top_functions(const struct cause *cause, struct share top[MAX_FUNCTIONS_SHOWN]);
/* The name of the ITT object that a cause waited for, or NULL. */
const char *sync_object_of(const struct cause *cause);
