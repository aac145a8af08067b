/* SPDX-License-Identifier: BSD-3-Clause */
/* What an OTLP span says of itself: all but its ids and links. */
#pragma once

#include "export/otlp.h"
#include "export/otlp_message.h"

/* What `why` makes of one instance. All zero unless it is an outlier. */
struct verdict {
	const struct usual *usual;
	const struct finding *finding; /* NULL if there were too many to explain them all */
};

struct verdicts {
	struct map findings;	/* by serial */
	struct map populations; /* by the index of the label */
};

void verdicts__init(struct verdicts *verdicts, const struct why *why);
void verdicts__deinit(struct verdicts *verdicts);
/* Only those that were explained are known before they end. */
struct verdict verdicts__of_serial(const struct verdicts *verdicts, u64 serial);
struct verdict verdicts__of_ended(const struct verdicts *verdicts, const struct span *span);

struct otlp_span_writer {
	struct otlp_message message;
	const struct trace_summary *summary;
	print_cause_fn *print_cause;
	struct output text;
	char *reason_keys[REASONS];
	char *state_keys[THREAD_STATES];
};

void otlp_span_writer__init(struct otlp_span_writer *writer, const struct trace_summary *summary,
			    print_cause_fn *print_cause, bool is_json);
void otlp_span_writer__deinit(struct otlp_span_writer *writer);
/* The fields stay in `message` until the next call. */
void otlp_span_writer__write(struct otlp_span_writer *writer, const struct span *span,
			     struct verdict verdict);

/* The id that a process or thread has on its own host. */
static inline u32 id_on_host(const struct trace_summary *summary, u32 id)
{
	return host_of_id(summary, id) ? id % IDS_PER_HOST : id;
}
