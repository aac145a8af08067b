// SPDX-License-Identifier: BSD-3-Clause
/* What the OTLP export reads: a traceparent, a list of headers, and a receiver's reply. */
#include "export/otlp_input.h"
#include "tests/fuzz/driver.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct trace_context context;
	otlp_pair_vec pairs = {};
	byte_vec body = {};

	parse_traceparent((const char *)data, size, &context);
	vec_append(&body, data, size);
	otlp_pairs__parse(&pairs, (const char *)body.items);
	vec_for_each(pair, &pairs)
		if (strpbrk(pair->key, "\r\n") || strpbrk(pair->value, "\r\n"))
			abort();
	for (int way = 0; way < 4; way++) {
		struct otlp_reply reply = otlp_reply__parse(&body, way & 1, way & 2);

		if (!memchr(reply.message, '\0', sizeof(reply.message)))
			abort();
	}
	otlp_pairs__free(&pairs);
	vec_free(&body);
	return 0;
}
