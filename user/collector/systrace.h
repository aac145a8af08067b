/* SPDX-License-Identifier: BSD-3-Clause */
/* Events as lines in trace_marker, in the grammar of the systrace export. */
#pragma once

#include "collector/gate.h"

/* What pairs the end of an overlapped task or a region with its begin. */
struct span_key {
	u64 kind_and_domain;
	u64 id[3];
};

/* Raises gate.marker_sink if the file can be written. The rest may be called only then. */
void systrace__start(void);

/* Returns whether the line was written. Only such a task is to be ended. */
bool systrace__begin_task(const char *domain, const char *name);
void systrace__end_task(void);
void systrace__begin_span(const struct span_key *key, const char *domain, const char *name);
void systrace__end_span(const struct span_key *key);
void systrace__marker(const char *domain, const char *name);
void systrace__counter(const char *domain, const char *name, s64 value);
