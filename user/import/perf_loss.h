/* SPDX-License-Identifier: BSD-3-Clause */
/* The count of lost events that ends a perf.data, and that `perf script` does not print. */
#pragma once

#include "util/base.h"

/* 0 if the file has none: it is from a pipe, an old perf or kernel, or the other byte order. */
u64 perf_data_total_loss(const char *path);
