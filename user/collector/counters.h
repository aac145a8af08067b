/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "wire/itt.h"

/* Ties a counter that the client made itself to ours of the same name, and returns ours. */
struct counter *counter__adopt(__itt_counter_info_t *info);
