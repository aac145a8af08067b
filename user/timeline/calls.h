/* SPDX-License-Identifier: BSD-3-Clause */
/* Turns the hits of probes on functions into tasks. */
#pragma once

#include "wire/record.h"

struct timeline;

/* Both check the record's size. */
void timeline__define_function(struct timeline *timeline, const struct record *head);
void timeline__play_call(struct timeline *timeline, const struct record *head);
