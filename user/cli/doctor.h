/* SPDX-License-Identifier: BSD-3-Clause */
/* The checks of `doctor`. */
#pragma once

#include <sys/types.h>

#include "util/vec.h"

enum verdict {
	VERDICT_OK,
	VERDICT_SKIPPED, /* it cannot be told, or does not matter here */
	VERDICT_WARNING, /* recording works, with less */
	VERDICT_FAILED,	 /* recording cannot work */
};

struct check {
	const char *name;
	enum verdict verdict;
	char *finding;
	char *fix; /* NULL unless it is a warning or a failure */
};

typedef VEC(struct check) check_vec;

/* Adds a check with what it found. The text may be untrusted. */
void checks__add(check_vec *checks, const char *name, enum verdict verdict, const char *format, ...)
	printf_like(4, 5);
/* Gives the last one its fix. */
void checks__advise(check_vec *checks, const char *format, ...) printf_like(2, 3);

/* `needs_bpf` rules out recording through a folder. */
void check_machine(check_vec *checks, bool needs_bpf);
void check_recording(check_vec *checks, const char *collector, bool uses_folder);
void check_process(check_vec *checks, pid_t pid);
