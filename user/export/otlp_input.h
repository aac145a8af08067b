/* SPDX-License-Identifier: BSD-3-Clause */
/* What the OTLP export reads: trace contexts, its variables, and a receiver's replies. */
#pragma once

#include "util/vec.h"

/* A trace, and a span in it, as W3C Trace Context has them. */
struct trace_context {
	u8 trace_id[16];
	u8 span_id[8]; /* all zero for none */
	u8 flags;
};

/* Changes `context` only if the text is a valid traceparent. */
bool parse_traceparent(const char *text, size_t size, struct trace_context *context);

struct otlp_pair {
	char *key;
	char *value;
};

typedef VEC(struct otlp_pair) otlp_pair_vec;

/* KEY=VALUE,... with percent-encoding, and no control characters. The last of a key counts. */
bool otlp_pairs__parse(otlp_pair_vec *pairs, const char *text);
void otlp_pairs__free(otlp_pair_vec *pairs);
/* NULL if there is none of that key. */
const char *otlp_pairs__find(const otlp_pair_vec *pairs, const char *key);

struct otlp_reply {
	u64 rejected_spans;
	char message[256]; /* untrusted, and may be empty */
};

/* An ExportTraceServiceResponse for a success, or else a Status. The body is followed by a NUL. */
struct otlp_reply otlp_reply__parse(const byte_vec *body, bool is_json, bool is_success);
