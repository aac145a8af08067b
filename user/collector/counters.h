/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "wire/itt.h"
#include "wire/types.h"

/* Ties a counter that the client made itself to ours of the same name, and returns ours. */
struct counter *counter__adopt(__itt_counter_info_t *info);
/* Notes a fact, which is text or a number as its kind says. */
void counter__describe(__itt_counter_info_t *info, unsigned int fact, const char *text, u64 number);
