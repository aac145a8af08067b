/* SPDX-License-Identifier: BSD-3-Clause */
/* Posts batches of spans to an OTLP receiver, as the OTEL_EXPORTER_OTLP_* variables say. */
#pragma once

#include "util/vec.h"

struct otlp_http;

/* Whether an output's name is that of a receiver, and not of a file. */
bool is_url(const char *name);
bool otlp_http__has_endpoint_variable(void);

/* With a NULL `url`, that variable names the receiver. Free the result even if this fails. */
int otlp_http__new(const char *url, struct otlp_http **result);
void otlp_http__free(struct otlp_http *http);
bool otlp_http__wants_json(const struct otlp_http *http);

/* Once a batch has failed for good, further ones are only counted. */
void otlp_http__send(struct otlp_http *http, const byte_vec *request, u64 spans);
/* Tells the user how many spans arrived. It is an error unless all did. */
int otlp_http__finish(const struct otlp_http *http);
