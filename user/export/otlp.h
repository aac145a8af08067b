/* SPDX-License-Identifier: BSD-3-Clause */
/* Spans for OpenTelemetry, with the verdict of `why` on the outliers. */
#pragma once

#include "analyze/why/why.h"
#include "export/otlp_http.h"
#include "util/output.h"

/* Puts a cause into words, which is the job of a higher layer. */
typedef void print_cause_fn(struct output *out, const struct finding *finding,
			    const struct cause *cause, size_t indent);

struct otlp_options {
	struct output *out;	/* for lines of JSON, */
	struct otlp_http *http; /* or else a receiver */
	struct filter filter;	/* the one that the timeline was made with */
	print_cause_fn *print_cause;
	bool only_outliers;
	s64 sent_from, sent_to; /* CLOCK_REALTIME; spans that ended in between are left out */
};

/* Plays the trace up to three times. */
int export_otlp(struct timeline *timeline, struct trace_reader *reader,
		const struct otlp_options *options);
