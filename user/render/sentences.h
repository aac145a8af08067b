/* SPDX-License-Identifier: BSD-3-Clause */
/* Causes and tails in words. Each is safe for a terminal, and has its names in backquotes. */
#pragma once

#include "analyze/why/tails.h"
#include "util/output.h"

#define MAX_FUNCTIONS_SHOWN 3

#define STYLE_BOLD "\033[1m"
#define STYLE_DIM "\033[2m"
#define STYLE_PLAIN "\033[0m"

void set_style(struct output *out, const char *style);
void print_quoted(struct output *out, const char *before, const char *name);
void print_thread(struct output *out, const char *before, const struct thread *thread,
		  const struct thread *seen_from);
/* KEY=VALUE, joined by commas. */
void print_arguments(struct output *out, const struct argument *first);
void print_value(struct output *out, const struct value *value);

/* With an indent, each link of the chain gets a line; with 0, there is no newline. */
void print_cause(struct output *out, const struct finding *finding, const struct cause *cause,
		 size_t indent);
void print_tail_group(struct output *out, const struct tail *tail, const struct tail_group *group);

/* The sampled functions that account for most of a cause, largest first. Returns how many. */
size_t top_functions(const struct cause *cause, struct share top[MAX_FUNCTIONS_SHOWN]);
/* The name of the ITT object that a cause waited for, or NULL. */
const char *sync_object_of(const struct cause *cause);
