// SPDX-License-Identifier: BSD-3-Clause
#include "export/otlp_span.h"

#include "export/export.h"
#include "export/words.h"

// clang-format off
enum { FIELD_NAME = 5, FIELD_KIND = 6, FIELD_START = 7, FIELD_END = 8, FIELD_ATTRIBUTES = 9 };
// clang-format on

#define KIND_INTERNAL 1
#define OURS "seatrace."

void verdicts__init(struct verdicts *verdicts, const struct why *why)
{
	*verdicts = (struct verdicts){};
	vec_for_each(finding, &why->findings) {
		const struct candidate *candidate = finding->candidate;

		if (candidate->is_in_tail || candidate->rank <= RANK_OUTLIER)
			map__put(&verdicts->findings, candidate->instance.serial, finding);
	}
	vec_for_each(population, &why->outliers.populations)
		if (!(*population)->is_group)
			map__put(&verdicts->populations, (*population)->label->index, *population);
}

void verdicts__deinit(struct verdicts *verdicts)
{
	map__free(&verdicts->findings);
	map__free(&verdicts->populations);
}

struct verdict verdicts__of_serial(const struct verdicts *verdicts, u64 serial)
{
	const struct finding *finding = map__get(&verdicts->findings, serial);

	return (struct verdict){ finding ? finding->candidate->usual : NULL, finding };
}

struct verdict verdicts__of_ended(const struct verdicts *verdicts, const struct span *span)
{
	const struct population *population = map__get(&verdicts->populations, span->label->index);
	struct verdict verdict = verdicts__of_serial(verdicts, span->serial);
	const struct usual *usual = NULL;

	if (verdict.usual || !population || span->cut || span->stands_for_group)
		return verdict;
	vec_for_each(each, &population->usuals)
		if ((*each)->process_index == span->thread->process->index ||
		    (!usual && (*each)->process_index == UINT32_MAX))
			usual = *each;
	if (usual && usual->count && span->end - span->start > usual->slow_above)
		verdict.usual = usual;
	return verdict;
}

void otlp_span_writer__init(struct otlp_span_writer *writer, const struct trace_summary *summary,
			    print_cause_fn *print_cause, bool is_json)
{
	*writer = (struct otlp_span_writer){ { .is_json = is_json }, summary, print_cause };
	output__open_memory(&writer->text);
	for (int state = 0; state < THREAD_STATES; state++)
		writer->state_keys[state] = xasprintf(OURS "%s", state_time_key(state));
	for (int reason = 0; reason < REASONS; reason++)
		writer->reason_keys[reason] =
			xasprintf(OURS "%s.%s_ns", thread_state_word(reason__state(reason)),
				  reason_table[reason].word);
}

void otlp_span_writer__deinit(struct otlp_span_writer *writer)
{
	for (int state = 0; state < THREAD_STATES; state++)
		free(writer->state_keys[state]);
	for (int reason = 0; reason < REASONS; reason++)
		free(writer->reason_keys[reason]);
	output__discard(&writer->text);
	vec_free(&writer->message.bytes);
}

static void add_text(struct otlp_span_writer *writer, const char *name, const char *text)
{
	otlp_attribute__text(&writer->message, FIELD_ATTRIBUTES, name, text);
}

static void add_integer(struct otlp_span_writer *writer, const char *name, s64 number)
{
	otlp_attribute__integer(&writer->message, FIELD_ATTRIBUTES, name, number);
}

/* Keys must be unique. The last value counts, and a key that could be one of ours gives way. */
static void add_argument(struct otlp_span_writer *writer, const struct argument *argument)
{
	const char *key = argument->key;
	char *renamed = NULL;

	for (const struct argument *later = argument->next; later; later = later->next)
		if (later->key == key)
			return;
	if (!*key || !strncmp(key, OURS, strlen(OURS)) || !strcmp(key, "thread.id") ||
	    !strcmp(key, "thread.name"))
		key = renamed = xasprintf(OURS "arg.%s", key);
	otlp_attribute__value(&writer->message, FIELD_ATTRIBUTES, key, &argument->value);
	free(renamed);
}

static void add_split(struct otlp_span_writer *writer, const struct span *span)
{
	for (int state = 0; state < THREAD_STATES; state++)
		if (span->state_ns[state])
			add_integer(writer, writer->state_keys[state], span->state_ns[state]);
	for (int reason = 0; reason < REASONS; reason++)
		if (span__reason_ns(span, reason) && reason__state(reason) != STATE_UNKNOWN)
			add_integer(writer, writer->reason_keys[reason],
				    span__reason_ns(span, reason));
}

static void add_main_cause(struct otlp_span_writer *writer, const struct cause *cause)
{
	const struct cause *root = cause__root(cause);

	add_integer(writer, OURS "why.ns", cause->ns);
	add_text(writer, OURS "why.syscall", cause->wait.syscall);
	add_text(writer, OURS "why.object", cause->wait.name);
	add_text(writer, OURS "why.task", cause->task ? cause->task->name : NULL);
	add_text(writer, OURS "why.root.kind", thread_state_word(reason__state(root->reason)));
	add_text(writer, OURS "why.root.reason", reason_table[root->reason].word);
	if (!cause->by)
		return;
	add_text(writer, OURS "why.by.process", cause->by->process->name);
	add_integer(writer, OURS "why.by.pid",
		    id_on_host(writer->summary, cause->by->process->pid));
	add_text(writer, OURS "why.by.thread", cause->by->name);
	add_text(writer, OURS "why.by.task", cause->by_task ? cause->by_task->label->name : NULL);
}

static void add_finding(struct otlp_span_writer *writer, const struct finding *finding)
{
	const struct cause *cause = finding__main_cause(finding);
	struct output *text = &writer->text;
	enum reason reason;

	reason = cause ? cause->reason : REASON_UNKNOWN;
	add_text(writer, OURS "why.kind", thread_state_word(reason__state(reason)));
	add_text(writer, OURS "why.reason", reason_table[reason].word);
	if (cause)
		add_main_cause(writer, cause);
	text->next = text->buffer;
	vec_for_each(each, &finding->causes) {
		output__text(text, each == finding->causes.items ? "" : "\n");
		writer->print_cause(text, finding, each, 0);
	}
	output__char(text, '\0');
	add_text(writer, OURS "why.text", *text->buffer ? text->buffer : NULL);
}

void otlp_span_writer__write(struct otlp_span_writer *writer, const struct span *span,
			     struct verdict verdict)
{
	struct otlp_message *message = &writer->message;
	u64 offset = writer->summary->real_offset;

	message->bytes.count = 0;
	otlp_message__text(message, FIELD_NAME, "name",
			   *span->label->name ? span->label->name : "[unnamed]");
	otlp_message__enum(message, FIELD_KIND, "kind", KIND_INTERNAL);
	otlp_message__time(message, FIELD_START, "startTimeUnixNano", span->start + offset);
	otlp_message__time(message, FIELD_END, "endTimeUnixNano", span->end + offset);
	otlp_message__open_list(message, "attributes");
	/* A receiver may keep only the first so many. */
	if (verdict.usual) {
		otlp_attribute__true(message, FIELD_ATTRIBUTES, OURS "outlier");
		add_integer(writer, OURS "typical_ns", verdict.usual->typical);
	}
	if (verdict.finding)
		add_finding(writer, verdict.finding);
	add_integer(writer, "thread.id", id_on_host(writer->summary, span->thread->tid));
	add_text(writer, "thread.name", span->thread->name);
	add_text(writer, OURS "track", span->track ? span->track->name : NULL);
	add_text(writer, OURS "kind", span->kind == SPAN_TASK ? NULL : span_kind_word(span->kind));
	add_text(writer, OURS "cut", span->cut ? cut_word(span->cut) : NULL);
	add_split(writer, span);
	for (const struct argument *each = span->arguments; each; each = each->next)
		add_argument(writer, each);
	otlp_message__close_list(message);
}
