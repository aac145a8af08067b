/* SPDX-License-Identifier: BSD-3-Clause */
/* What all commands that read a trace share: FILE, the filters, and the closing warnings. */
#pragma once

#include "cli/command.h"
#include "timeline/timeline.h"
#include "util/output.h"
#include "util/vec.h"

/* An option of one command. It sets `value` if it takes one, and otherwise `flag`. */
struct command_option {
	const char *name;
	char letter; /* or 0 */
	const char **value;
	bool *flag;
	bool is_single; /* a second value is wrong usage; otherwise the last one counts */
};

struct command_syntax {
	const char *about; /* the help, up to the options */
	const char *options_help;
	const char *examples;
	const char *operand_advice;	      /* for one operand too many; may be NULL */
	const struct command_option *options; /* ended by one with no name */
	bool reads_two; /* it takes OLD NEW, or OLD... --vs NEW..., for [FILE] */
};

struct reading {
	const char *path;
	bool is_one_of_many; /* so warnings name it */
	/* If the command reads two sides: the traces of both, and how many are the old side's. */
	VEC(const char *) paths;
	size_t old_count;
	struct filter filter;
	const char *from_clock, *to_clock; /* times of day, until the trace is open; or NULL */
	VEC(u32) pids;
	int status; /* to exit with, when reading__parse says not to go on */

	struct trace_reader *reader;
	struct timeline *timeline;
	struct output out;
};

/* Returns false after help or wrong usage. Either way, reading__finish ends the command. */
bool reading__parse(struct reading *reading, const struct command_syntax *syntax, int argc,
		    char **argv);
/* Opens the trace and the output, whose failure stops the timeline. */
int reading__open(struct reading *reading, const char *output_path);
/* Opens one of the `paths` of `all`, with its filter and no output. Finish `one` first. */
int reading__open_one(struct reading *one, const struct reading *all, const char *path);
/* Keeps the output unless `err` is set, warns of what the trace lacks, and returns the status. */
int reading__finish(struct reading *reading, int err);

bool reading__is_filtered(const struct reading *reading);
