// SPDX-License-Identifier: BSD-3-Clause
#include "export/otlp_batch.h"

#include "export/otlp_span.h"
#include "util/log.h"

/* As many as OpenTelemetry's SDKs send at once, in a size that proxies commonly let through. */
#define MAX_SPANS 512
#define MAX_BYTES (768U << 10)

// clang-format off
enum {
	REQUEST_RESOURCES = 1, RESOURCE_SPANS_RESOURCE = 1, RESOURCE_SPANS_SCOPES = 2,
	RESOURCE_ATTRIBUTES = 1, SCOPE_SPANS_SCOPE = 1, SCOPE_SPANS_SPANS = 2, SCOPE_NAME = 1,
};
// clang-format on

struct otlp_group {
	const struct process *process;
	const char *domain;
	struct otlp_message spans;
};

int otlp_batch__init(struct otlp_batch *batch, const struct otlp_options *options,
		     const struct trace_summary *summary)
{
	*batch = (struct otlp_batch){ options, summary };
	batch->request.is_json = !options->http || otlp_http__wants_json(options->http);
	if (otlp_pairs__parse(&batch->resource, getenv("OTEL_RESOURCE_ATTRIBUTES") ?: ""))
		return 0;
	return fail(EINVAL,
		    "OTEL_RESOURCE_ATTRIBUTES takes KEY=VALUE,... with no control characters");
}

void otlp_batch__deinit(struct otlp_batch *batch)
{
	vec_for_each(group, &batch->groups)
		vec_free(&group->spans.bytes);
	vec_free(&batch->groups);
	vec_free(&batch->request.bytes);
	otlp_pairs__free(&batch->resource);
}

static void add_unless_given(struct otlp_batch *batch, const char *name, const char *text)
{
	if (text && *text && !otlp_pairs__find(&batch->resource, name))
		otlp_attribute__text(&batch->request, RESOURCE_ATTRIBUTES, name, text);
}

/* The command line stays out, since arguments can hold secrets. */
static void write_resource(struct otlp_batch *batch, const struct process *process)
{
	const struct merged_host *host = host_of_id(batch->summary, process->pid);
	const char *service = getenv("OTEL_SERVICE_NAME");
	struct otlp_message *request = &batch->request;
	size_t resource = otlp_message__open(request, RESOURCE_SPANS_RESOURCE, "resource");

	if (!service || !*service)
		service = otlp_pairs__find(&batch->resource, "service.name") ?: process->name;
	otlp_message__open_list(request, "attributes");
	otlp_attribute__text(request, RESOURCE_ATTRIBUTES, "service.name",
			     *service ? service : "unknown_service");
	add_unless_given(batch, "host.name", host ? host->name : batch->summary->host.name);
	add_unless_given(batch, "process.executable.name", process->name);
	add_unless_given(batch, "telemetry.sdk.name", "seatrace");
	add_unless_given(batch, "telemetry.sdk.version", SEATRACE_VERSION);
	if (!otlp_pairs__find(&batch->resource, "process.pid"))
		otlp_attribute__integer(request, RESOURCE_ATTRIBUTES, "process.pid",
					id_on_host(batch->summary, process->pid));
	vec_for_each(pair, &batch->resource)
		if (strcmp(pair->key, "service.name") != 0)
			otlp_attribute__text(request, RESOURCE_ATTRIBUTES, pair->key, pair->value);
	otlp_message__close_list(request);
	otlp_message__close(request, resource);
}

static void write_group(struct otlp_batch *batch, const struct otlp_group *group)
{
	struct otlp_message *request = &batch->request;
	size_t resource_spans = otlp_message__open(request, REQUEST_RESOURCES, NULL);
	size_t scope_spans, scope;

	write_resource(batch, group->process);
	otlp_message__open_list(request, "scopeSpans");
	scope_spans = otlp_message__open(request, RESOURCE_SPANS_SCOPES, NULL);
	scope = otlp_message__open(request, SCOPE_SPANS_SCOPE, "scope");
	otlp_message__text(request, SCOPE_NAME, "name", group->domain);
	otlp_message__close(request, scope);
	otlp_message__open_list(request, "spans");
	otlp_message__append(request, group->spans.bytes.items, group->spans.bytes.count);
	otlp_message__close_list(request);
	otlp_message__close(request, scope_spans);
	otlp_message__close_list(request);
	otlp_message__close(request, resource_spans);
}

void otlp_batch__flush(struct otlp_batch *batch)
{
	struct otlp_message *request = &batch->request;

	if (!batch->spans)
		return;
	request->bytes.count = 0;
	if (request->is_json)
		vec_push(&request->bytes, '{');
	otlp_message__open_list(request, "resourceSpans");
	vec_for_each(group, &batch->groups) {
		write_group(batch, group);
		vec_free(&group->spans.bytes);
	}
	otlp_message__close_list(request);
	if (request->is_json)
		vec_append(&request->bytes, "}\n", 2);
	if (batch->options->http)
		otlp_http__send(batch->options->http, &request->bytes, batch->spans);
	else
		output__write(batch->options->out, request->bytes.items, request->bytes.count);
	batch->groups.count = batch->spans = batch->bytes = 0;
}

static struct otlp_message *spans_of(struct otlp_batch *batch, const struct process *process,
				     const char *domain)
{
	vec_for_each(group, &batch->groups)
		if (group->process == process && group->domain == domain)
			return &group->spans;
	vec_push(&batch->groups,
		 (struct otlp_group){ process, domain, { .is_json = batch->request.is_json } });
	return &batch->groups.items[batch->groups.count - 1].spans;
}

void otlp_batch__add(struct otlp_batch *batch, const struct process *process, const char *domain,
		     const byte_vec *fields)
{
	struct otlp_message *spans;
	size_t span;

	if (batch->spans == MAX_SPANS || batch->bytes + fields->count > MAX_BYTES)
		otlp_batch__flush(batch);
	spans = spans_of(batch, process, domain);
	span = otlp_message__open(spans, SCOPE_SPANS_SPANS, NULL);
	otlp_message__append(spans, fields->items, fields->count);
	otlp_message__close(spans, span);
	batch->spans++;
	batch->bytes += fields->count;
}
