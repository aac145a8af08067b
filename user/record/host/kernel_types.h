/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * For each type that a BPF program relocates against, libbpf searches all of the kernel's 100,000
 * and more. It is far quicker to give it only those that the programs name.
 */
#pragma once

struct btf;

/* Writes the kernel's versions of the types in `wanted` as BTF. Returns 0 or a negative errno. */
int kernel_types__write(const struct btf *kernel, const struct btf *wanted, int fd);
