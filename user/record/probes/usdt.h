/* SPDX-License-Identifier: BSD-3-Clause */
/* The probes of --probe and --probes: from what the user typed to links, and their definitions. */
#pragma once

#include "record/session/session.h"

struct usdt;

/* Reads the presets. */
int usdt__new(const struct session_options *options, struct usdt **result);
void usdt__free(struct usdt *usdt);

/* Whether a preset says that its tasks are a server's requests. */
bool usdt__gives_requests(const struct usdt *usdt);
/* Finds the files and all their probes before it touches any. */
int usdt__attach(struct usdt *usdt, const struct targets *targets, struct tracer *tracer);
int usdt__define(const struct usdt *usdt, struct chunk_sink sink);
