/* SPDX-License-Identifier: BSD-3-Clause */
/* Sums up a recording as it is made, in a bounded number of Prometheus series. */
#pragma once

#include "flight/destination.h"
#include "util/output.h"

struct task_metrics;

struct task_metrics *task_metrics__new(void);
void task_metrics__free(struct task_metrics *metrics);
void task_metrics__feed(struct task_metrics *metrics, const struct chunk *chunk);
/* In the text format. */
void task_metrics__print(const struct task_metrics *metrics, const struct dump_counts *dumps,
			 struct output *out);
