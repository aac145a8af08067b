/* SPDX-License-Identifier: BSD-3-Clause */
/* `report --html`: one page that needs no other file. Its source is in page/. */
#pragma once

#include "timeline/timeline.h"
#include "util/output.h"

struct page_options {
	const char *trace_path;
	struct filter filter; /* the one that the timeline was made with */
	bool wants_command_line;
};

/* Plays the trace twice to explain its slowest instances, then `timeline`, and then a replay. */
int write_page(struct output *out, const struct page_options *options, struct timeline *timeline,
	       struct trace_reader *reader);

/* Writes the page around `json`, whose longest strings are cut if it is too big. */
void embed_in_page(struct output *out, const char *json, size_t size);
