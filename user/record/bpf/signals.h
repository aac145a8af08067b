/* SPDX-License-Identifier: BSD-3-Clause */
/* Chooses the BPF programs for the signals that this kernel has. */
#pragma once

#include <bpf/libbpf.h>

#include "bpf/shared.h"
#include "record/host/kernel.h"

/* Leaves a program alone that is no signal's. */
void signals__choose(struct bpf_program *program, const struct settings *settings,
		     const struct kernel_features *features, bool use_fentry);
/* For an object that has been loaded. SIGNAL_SOCKETS stands for either way. */
void signals__list_missing(const struct bpf_object *object, bool is_missing[SIGNALS]);
