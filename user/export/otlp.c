// SPDX-License-Identifier: BSD-3-Clause
/*
 * Gives each span its trace, its parent and its links.
 *
 * These are not all known when a span ends. A request often gets its traceparent from a child that
 * has parsed it, and a relation may name a task that is over. So an ended span waits in a queue of
 * bounded size, and its place is settled only when it leaves. Spans that are left out, by a filter
 * or for being typical, still have nodes, which pass their place on to their descendants.
 */
#include "export/otlp.h"

#include <fnmatch.h>

#include "analyze/stats/arguments.h"
#include "export/otlp_batch.h"
#include "export/otlp_span.h"
#include "export/words.h"
#include "util/log.h"
#include "util/units.h"

/* Outliers that are in no tail, such as those that never ended. */
#define MOST_EXPLAINED_APART 5
#define MAX_WAITING 16384
#define MAX_WAITING_BYTES (8U << 20)
/* As many of the latest with an id as the model can resolve a link to. */
#define MAX_LINKABLE 65536
#define MAX_LINKS 128	     /* of one span, as in OpenTelemetry's SDKs */
#define MAX_ALL_LINKS 32768U /* that wait */

// clang-format off
enum {
	FIELD_TRACE_ID = 1, FIELD_SPAN_ID = 2, FIELD_PARENT_ID = 4, FIELD_LINKS = 13,
	FIELD_FLAGS = 16, LINK_ATTRIBUTES = 4,
};
// clang-format on

#define FLAG_SAMPLED 1
#define FLAG_KNOWS_REMOTENESS 0x100
#define FLAG_REMOTE_PARENT 0x200

struct node_link {
	struct node_link *next;
	struct node *tail;
	enum relation relation;
};

/* A span's observer_data, or a task group. */
struct node {
	u64 serial;
	u32 users;
	u32 link_count;
	struct node *parent;	 /* until it is settled */
	const struct span *open; /* until it ends */
	struct node_link *links;
	struct trace_context place; /* its trace, and its parent there */
	bool is_settled, has_remote_parent;
	bool is_exported, is_written;
};

/* In a queue. Only one that waits to be written has more than the node. */
struct entry {
	struct entry *next;
	struct node *node;
	const struct process *process;
	const char *domain;
	size_t size;
	u8 fields[];
};

struct queue {
	struct entry *first, *last;
	size_t count, bytes;
};

struct otlp {
	const struct otlp_options *options;
	struct timeline *timeline;
	u64 salt; /* the same each time that this trace is exported */
	struct verdicts verdicts;
	struct otlp_span_writer writer;
	struct otlp_batch batch;
	struct otlp_message span;
	struct queue waiting, linkable;
	struct map by_serial; /* what a link may name */
	/* The model tells of these two parents just before it tells of their child. */
	struct {
		u64 child;
		struct node *parent;
	} announced;
	VEC(struct node *) unsettled;
	struct output text;
	size_t waiting_links;
	u64 exported, earlier, unexplained, lost_links;
};

static struct node *node_of(const struct span *span)
{
	return span ? (struct node *)(uintptr_t)span->observer_data : NULL;
}

static struct node *node__get(struct node *node)
{
	if (node)
		node->users++;
	return node;
}

static void node__put(struct node *node)
{
	while (node && !--node->users) {
		struct node *parent = node->parent;

		free(node);
		node = parent;
	}
}

static void set_parent(struct node *node, struct node *parent)
{
	struct node *former = node->parent;

	if (node->is_settled || !parent || parent->serial >= node->serial)
		return;
	node->parent = node__get(parent);
	node__put(former);
}

static void queue__push(struct queue *queue, const struct entry *head, const void *fields)
{
	struct entry *entry = xmalloc(sizeof(*head) + head->size);

	*entry = *head;
	if (fields)
		memcpy(entry->fields, fields, head->size);
	*(queue->first ? &queue->last->next : &queue->first) = entry;
	queue->last = entry;
	queue->count++;
	queue->bytes += head->size;
	node__get(head->node);
}

static void queue__drop_first(struct queue *queue)
{
	struct entry *entry = queue->first;

	queue->first = entry->next;
	queue->count--;
	queue->bytes -= entry->size;
	node__put(entry->node);
	free(entry);
}

/* Part 0 is the span's id, and 1 and 2 are the id of a trace that it begins. */
static void make_id(const struct otlp *otlp, const struct node *node, u64 part, u8 id[8])
{
	const u64 words[] = { otlp->salt, node->serial, part };
	u64 hash = lasting_hash(words, sizeof(words)) ?: 1;

	memcpy(id, &hash, sizeof(hash));
}

static bool read_traceparent(struct otlp *otlp, const struct span *span,
			     struct trace_context *context)
{
	struct output *text = &otlp->text;

	text->next = text->buffer;
	return span && span->arguments && write_argument(text, span, "traceparent") &&
	       parse_traceparent(text->buffer, text->next - text->buffer, context);
}

static void mark_settled(struct node *node)
{
	node__put(node->parent);
	node->parent = NULL;
	node->is_settled = true;
}

static void join_remote_trace(struct otlp *otlp, struct node *node)
{
	if (node->is_settled || !read_traceparent(otlp, node->open, &node->place))
		return;
	node->has_remote_parent = true;
	mark_settled(node);
}

static void settle(struct otlp *otlp, struct node *node)
{
	for (; node; node = node->parent) {
		join_remote_trace(otlp, node);
		if (!node->is_settled)
			vec_push(&otlp->unsettled, node);
	}
	while (otlp->unsettled.count) {
		const struct node *parent;

		node = otlp->unsettled.items[--otlp->unsettled.count];
		parent = node->parent;
		if (parent) {
			node->place = parent->place;
			node->has_remote_parent = parent->has_remote_parent && !parent->is_exported;
			if (parent->is_exported)
				make_id(otlp, parent, 0, node->place.span_id);
		} else {
			make_id(otlp, node, 1, node->place.trace_id);
			make_id(otlp, node, 2, node->place.trace_id + 8);
			node->place.flags = FLAG_SAMPLED;
		}
		mark_settled(node);
	}
}

static void write_ids(struct otlp *otlp, struct node *node)
{
	u8 id[8];

	settle(otlp, node);
	make_id(otlp, node, 0, id);
	otlp_message__id(&otlp->span, FIELD_TRACE_ID, "traceId", node->place.trace_id,
			 sizeof(node->place.trace_id));
	otlp_message__id(&otlp->span, FIELD_SPAN_ID, "spanId", id, sizeof(id));
}

static void drop_links(struct otlp *otlp, struct node *node)
{
	while (node->links) {
		struct node_link *link = node->links;

		node->links = link->next;
		node__put(link->tail);
		free(link);
		otlp->waiting_links--;
	}
	node->is_written = true;
}

static void write_links(struct otlp *otlp, const struct node *node)
{
	struct otlp_message *span = &otlp->span;

	otlp_message__open_list(span, "links");
	for (const struct node_link *link = node->links; link; link = link->next) {
		size_t item;

		if (!link->tail->is_exported)
			continue;
		item = otlp_message__open(span, FIELD_LINKS, NULL);
		write_ids(otlp, link->tail);
		otlp_message__open_list(span, "attributes");
		otlp_attribute__text(span, LINK_ATTRIBUTES, "seatrace.relation",
				     relation_word(link->relation));
		otlp_message__close_list(span);
		otlp_message__close(span, item);
	}
	otlp_message__close_list(span);
}

static void write_oldest(struct otlp *otlp)
{
	static const u8 no_id[8];
	const struct entry *entry = otlp->waiting.first;
	struct otlp_message *span = &otlp->span;
	struct node *node = entry->node;

	span->bytes.count = 0;
	write_ids(otlp, node);
	if (memcmp(node->place.span_id, no_id, sizeof(no_id)) != 0)
		otlp_message__id(span, FIELD_PARENT_ID, "parentSpanId", node->place.span_id,
				 sizeof(no_id));
	otlp_message__flags(span, FIELD_FLAGS, "flags",
			    node->place.flags | FLAG_KNOWS_REMOTENESS |
				    (node->has_remote_parent ? FLAG_REMOTE_PARENT : 0));
	otlp_message__append(span, entry->fields, entry->size);
	if (node->links)
		write_links(otlp, node);
	otlp_batch__add(&otlp->batch, entry->process, entry->domain, &span->bytes);
	drop_links(otlp, node);
	queue__drop_first(&otlp->waiting);
	if (otlp->options->out && otlp->options->out->error)
		timeline__stop(otlp->timeline);
}

static void forget_oldest_linkable(struct otlp *otlp)
{
	struct node *node = otlp->linkable.first->node;

	/* That lets go of its ancestors, whose line could be as long as the trace. */
	settle(otlp, node);
	map__remove(&otlp->by_serial, node->serial);
	queue__drop_first(&otlp->linkable);
}

static bool is_selected(const struct otlp *otlp, const struct span *span)
{
	const struct filter *filter = &otlp->options->filter;

	return filter__takes_pid(filter, span->thread->process->pid) &&
	       (!filter->domain || !fnmatch(filter->domain, span->label->domain, 0));
}

static bool is_wanted(const struct otlp *otlp, const struct span *span, struct verdict verdict)
{
	return (verdict.usual || !otlp->options->only_outliers) && is_selected(otlp, span);
}

static void begin_node(struct otlp *otlp, struct span *span, const struct span *around)
{
	struct node *node = xmalloc(sizeof(*node));

	*node = (struct node){ span->serial, .users = 1, .open = span };
	node->is_exported =
		is_wanted(otlp, span, verdicts__of_serial(&otlp->verdicts, span->serial));
	set_parent(node, otlp->announced.child == span->serial ? otlp->announced.parent
							       : node_of(around));
	span->observer_data = (uintptr_t)node;
	if (!entity_id_is_null(&span->id))
		map__put(&otlp->by_serial, span->serial, node);
}

static void end_node(struct otlp *otlp, struct span *span, struct verdict verdict, bool is_kept)
{
	u64 real_end = (u64)span->end + otlp->writer.summary->real_offset;
	const byte_vec *fields = &otlp->writer.message.bytes;
	struct node *node = node_of(span);

	join_remote_trace(otlp, node);
	node->open = NULL;
	node->is_exported = is_kept && (real_end < (u64)otlp->options->sent_from ||
					real_end >= (u64)otlp->options->sent_to);
	otlp->earlier += is_kept && !node->is_exported;
	if (node->is_exported) {
		otlp_span_writer__write(&otlp->writer, span, verdict);
		queue__push(&otlp->waiting,
			    &(struct entry){ NULL, node, span->thread->process, span->label->domain,
					     fields->count },
			    fields->items);
		otlp->exported++;
		otlp->unexplained += verdict.usual && !verdict.finding;
	} else {
		drop_links(otlp, node);
	}
	if (map__get(&otlp->by_serial, node->serial))
		queue__push(&otlp->linkable, &(struct entry){ .node = node }, NULL);
	span->observer_data = 0;
	node__put(node);
	while (otlp->waiting.count > MAX_WAITING || otlp->waiting.bytes > MAX_WAITING_BYTES)
		write_oldest(otlp);
	if (otlp->linkable.count > MAX_LINKABLE)
		forget_oldest_linkable(otlp);
}

static void on_span_begin(void *context, struct span *span)
{
	const struct span *around = span->parent, *task = span->thread->task;

	/* Events, waits and holds name no parent, but most lie within a task. */
	if (span->kind >= SPAN_EVENT && task && task->start <= span->start)
		around = task;
	begin_node(context, span, around);
}

static void on_span_end(void *context, struct span *span)
{
	struct otlp *otlp = context;
	struct verdict verdict = verdicts__of_ended(&otlp->verdicts, span);

	end_node(otlp, span, verdict, is_wanted(otlp, span, verdict));
}

/* A group joins its tasks to the one that made it. Only `why` knows when a slow one ended. */
static void on_point(void *context, const struct point *point)
{
	struct otlp *otlp = context;
	struct verdict verdict;
	struct span group;

	if (point->kind != POINT_GROUP)
		return;
	verdict = verdicts__of_serial(&otlp->verdicts, point->serial);
	group = (struct span){ point->label,
			       .thread = point->thread,
			       .id = point->id,
			       .start = point->time,
			       .end = point->time,
			       .serial = point->serial,
			       .reason = REASON_UNKNOWN };
	if (verdict.finding)
		group.end = verdict.finding->candidate->instance.time.end;
	group.state_ns[STATE_UNKNOWN] = group.end - group.start;
	begin_node(otlp, &group, point->thread->task);
	end_node(otlp, &group, verdict, verdict.finding && is_selected(otlp, &group));
}

static void announce(struct otlp *otlp, u64 child, struct node *parent)
{
	node__get(parent);
	node__put(otlp->announced.parent);
	otlp->announced.child = child;
	otlp->announced.parent = parent;
}

/* A task that begins while its thread works on an overlapped one is that one's child. */
static void on_segment(void *context, const struct segment *ended)
{
	const struct span *next = ended->thread->segment.span;

	if (ended->span && ended->span->kind == SPAN_OVERLAPPED && node_of(ended->span) && next &&
	    next->kind == SPAN_TASK && !node_of(next))
		announce(context, next->serial, node_of(ended->span));
}

static struct node *node_at(const struct otlp *otlp, const struct link_end *end)
{
	return node_of(end->span) ?: map__get(&otlp->by_serial, end->serial);
}

static void on_link(void *context, const struct link *link)
{
	struct otlp *otlp = context;
	struct node *from = node_at(otlp, &link->from), *to = node_at(otlp, &link->to);

	if (link->kind == LINK_PARENT && from && to) {
		set_parent(to, from);
	} else if (link->kind == LINK_PARENT && from) {
		announce(otlp, link->to.serial, from);
	} else if (link->kind == LINK_RELATION && from && to && from->is_exported) {
		if (from->is_written || from->link_count == MAX_LINKS ||
		    otlp->waiting_links == MAX_ALL_LINKS) {
			otlp->lost_links++;
			return;
		}
		from->links =
			xmemdup(&(struct node_link){ from->links, node__get(to), link->relation },
				sizeof(struct node_link));
		from->link_count++;
		otlp->waiting_links++;
	}
}

static void warn_of_limits(const struct otlp *otlp)
{
	if (!otlp->exported && !otlp->options->only_outliers && !otlp->earlier)
		log_warning("found no task to export; 'seatrace report' says what the trace holds");
	if (otlp->exported && !otlp->writer.summary->real_offset)
		log_warning(
			"the trace does not say when it was recorded, so its spans lie in 1970");
	if (otlp->earlier)
		log_note("spans that the bookmark covers, and that are left out: %s",
			 format_count(otlp->earlier).text);
	if (otlp->unexplained)
		log_warning(
			"outliers that have no verdict, since only the slowest are explained: %s; export less at a time, with --from and --to",
			format_count(otlp->unexplained).text);
	if (otlp->lost_links)
		log_warning(
			"relations that are left out, for being too many or coming long after their task: %s",
			format_count(otlp->lost_links).text);
}

static u64 salt_of(const struct trace_summary *summary)
{
	const char *host = summary->host.name ?: "";
	const u64 words[] = { lasting_hash(host, strlen(host)), summary->start,
			      summary->real_offset };

	return lasting_hash(words, sizeof(words));
}

static int write_spans(struct otlp *otlp, struct trace_reader *reader)
{
	const struct observer observer = { otlp,     on_span_begin,	    on_span_end,
					   on_point, .segment = on_segment, .link = on_link };
	int err = timeline__play(otlp->timeline, reader, &observer);

	while (otlp->waiting.count)
		write_oldest(otlp);
	while (otlp->linkable.count)
		forget_oldest_linkable(otlp);
	if (err)
		return err;
	otlp_batch__flush(&otlp->batch);
	warn_of_limits(otlp);
	return 0;
}

int export_otlp(struct timeline *timeline, struct trace_reader *reader,
		const struct otlp_options *options)
{
	const struct trace_summary *summary = timeline__summary(timeline);
	const struct why_options why_options = { .count = MOST_EXPLAINED_APART,
						 .filter = options->filter };
	struct otlp otlp = { options };
	struct why why = {};
	int err = otlp_batch__init(&otlp.batch, options, summary);

	if (!err)
		err = why__run(&why, &why_options, timeline, reader);
	if (!err) {
		/* It shows what the filter hides, where a parent or a traceparent may be. */
		otlp.timeline = timeline__new_replay(timeline);
		otlp.salt = salt_of(summary);
		otlp.span.is_json = otlp.batch.request.is_json;
		output__open_memory(&otlp.text);
		verdicts__init(&otlp.verdicts, &why);
		otlp_span_writer__init(&otlp.writer, summary, options->print_cause,
				       otlp.span.is_json);
		err = write_spans(&otlp, reader);
		timeline__free(otlp.timeline);
	}
	node__put(otlp.announced.parent);
	otlp_span_writer__deinit(&otlp.writer);
	otlp_batch__deinit(&otlp.batch);
	verdicts__deinit(&otlp.verdicts);
	output__discard(&otlp.text);
	vec_free(&otlp.span.bytes);
	vec_free(&otlp.unsettled);
	map__free(&otlp.by_serial);
	why__free(&why);
	return err;
}
