/* SPDX-License-Identifier: BSD-3-Clause */
/* Gathers encoded spans into requests, by process and domain, and writes or posts those. */
#pragma once

#include "export/otlp.h"
#include "export/otlp_input.h"
#include "export/otlp_message.h"

struct otlp_batch {
	const struct otlp_options *options;
	const struct trace_summary *summary;
	otlp_pair_vec resource; /* the attributes that the environment gives */
	VEC(struct otlp_group) groups;
	struct otlp_message request;
	size_t spans, bytes;
};

/* Call otlp_batch__deinit even if this fails. */
int otlp_batch__init(struct otlp_batch *batch, const struct otlp_options *options,
		     const struct trace_summary *summary);
void otlp_batch__deinit(struct otlp_batch *batch);
/* Takes the fields of one span. */
void otlp_batch__add(struct otlp_batch *batch, const struct process *process, const char *domain,
		     const byte_vec *fields);
void otlp_batch__flush(struct otlp_batch *batch);
