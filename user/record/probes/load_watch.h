/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * For -p and a command: hears from perf of all code that a target loads, even if the target has
 * ended by the time that we look. That tells of two kinds of process whose events would otherwise
 * vanish: one that loads a copy of the collector with no probe on it, and one that has ITT's static
 * part but cannot read the collector.
 */
#pragma once

#include "record/probes/probes.h"

struct load_watch;

/*
 * `collector` is the one that targets inherit, or NULL. Returns NULL if perf refuses; targets are
 * then looked at only through /proc.
 */
struct load_watch *load_watch__new(struct probes *probes, const char *collector);
/* These two take NULL. */
void load_watch__free(struct load_watch *watch);
void load_watch__read(struct load_watch *watch, bool is_last);
