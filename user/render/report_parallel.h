/* SPDX-License-Identifier: BSD-3-Clause */
/* The part of `report` that is about parallel regions. */
#pragma once

#include "analyze/stats/teams.h"
#include "util/json.h"

void put_teams(struct json *json, const struct teams *teams);
/* Returns whether anything has been printed by now. */
bool print_teams(struct output *out, struct teams *teams, bool follows_table);
