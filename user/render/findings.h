/* SPDX-License-Identifier: BSD-3-Clause */
/* What `why` found, for people and for programs. */
#pragma once

#include "analyze/why/why.h"
#include "util/json.h"

void print_findings(struct output *out, const struct why *why);
/* Adds the keys "tails" and "instances". With `for_page`, each instance also has its lanes. */
void put_findings(struct json *json, const struct why *why, bool for_page);
