/* SPDX-License-Identifier: BSD-3-Clause */
/* The tables of `ps` that systrace saves beside a trace. They tell processes and their names. */
#pragma once

#include "import/transcript.h"

/* All zero is the state before any table. */
struct process_dump {
	enum {
		DUMP_NONE,
		DUMP_PROCESSES,
		DUMP_THREADS,
	} table;
};

/* Returns whether the line is part of such a table. */
bool process_dump__read(struct process_dump *dump, struct transcript *transcript, char *text);
