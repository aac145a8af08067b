/* SPDX-License-Identifier: BSD-3-Clause */
/* C++ and Rust names. */
#pragma once

#include <stdbool.h>

#define MAX_PLAIN_LENGTH 65536

/*
 * Takes over `name`. Returns it as it is unless it is mangled and of a sane length both ways.
 * Rust's names lose their hash, also those that another tool has demangled.
 */
char *demangle(char *name);
/* Rust's older scheme, which passes for C++, and has dots inside its names. */
bool is_legacy_rust(const char *name);
