/* SPDX-License-Identifier: BSD-3-Clause */
/* The capabilities that this process holds, and those that it lacks for a part of recording. */
#pragma once

#include <linux/capability.h>
#include <sys/types.h>

#include "util/base.h"

#define CAPABILITY(name) (1ULL << CAP_##name)

struct capability_names {
	char text[192];
};

/* Those of `wanted` that are not in effect. */
u64 capabilities__lacking(u64 wanted);
/* Those that loading the BPF programs takes and that are not in effect. */
u64 capabilities__lacking_for_bpf(void);
/* Whether /proc refuses us a thread's mappings and files. */
bool capabilities__is_process_hidden(pid_t thread);
/* Those without which /proc hides a thread's mappings, files or environment from us. */
u64 capabilities__lacking_for_process(pid_t thread);
/* As in "CAP_BPF and CAP_PERFMON". It knows only those that seatrace has a use for. */
struct capability_names capabilities__names(u64 set);

/* Leaves none for a program that this process executes. Returns a negative errno. */
int capabilities__withhold(void);
