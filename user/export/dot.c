// SPDX-License-Identifier: BSD-3-Clause
/* A Graphviz graph: a node for each name, solid edges for nesting and dashed ones for relations. */
#include "export/export.h"
#include "export/words.h"
#include "util/log.h"
#include "util/map.h"
#include "util/units.h"
#include "util/vec.h"

#define MAX_EDGES 65536
#define NESTING UINT32_MAX

struct node {
	const struct label *label;
	u64 count, cut;
	u64 total_ns, self_ns;
};

struct edge {
	const struct label *ends[2]; /* NULL for an id of unknown name */
	u32 relation;		     /* or NESTING */
	u64 count, total_ns;
};

struct dot {
	VEC(struct node) nodes; /* by label */
	VEC(struct edge *) edges;
	struct map edges_by_ends;
	u64 left_out;
	bool has_unknown_end;
};

static struct node *node_of(struct dot *dot, const struct label *label)
{
	struct node *node = vec_at(&dot->nodes, label->index);

	node->label = label;
	return node;
}

static void add_edge(struct dot *dot, const struct edge *added)
{
	const u64 identity[] = { (uintptr_t)added->ends[0], (uintptr_t)added->ends[1],
				 added->relation };
	u64 key = hash_bytes(identity, sizeof(identity));
	struct edge *edge = map__get(&dot->edges_by_ends, key);

	if (likely(edge)) {
		edge->count += added->count;
		edge->total_ns += added->total_ns;
		return;
	}
	if (dot->edges.count == MAX_EDGES) {
		dot->left_out++;
		return;
	}
	edge = xmemdup(added, sizeof(*added));
	map__put(&dot->edges_by_ends, key, edge);
	vec_push(&dot->edges, edge);
	for (int i = 0; i < 2; i++) {
		if (edge->ends[i])
			node_of(dot, edge->ends[i]);
		else
			dot->has_unknown_end = true;
	}
}

static void on_link(void *context, const struct link *link)
{
	if (link->kind == LINK_RELATION)
		add_edge(context,
			 &(struct edge){ { link->from.label, link->to.label }, link->relation, 1 });
}

static void on_span_end(void *context, struct span *span)
{
	struct node *node = node_of(context, span->label);
	const struct task_path *parent = span__path(span->parent);
	u64 duration = span->cut ? 0 : span->end - span->start;

	node->count += !span->cut;
	node->cut += !!span->cut;
	node->total_ns += duration;
	node->self_ns += duration - MIN((u64)span->children_ns, duration);
	while (parent && !parent->is_selected)
		parent = parent->parent;
	if (parent)
		add_edge(context, &(struct edge){ .ends = { parent->label, span->label },
						  .relation = NESTING,
						  .count = !span->cut,
						  .total_ns = duration });
}

/* Within quotes, Graphviz acts on backslashes and on HTML's entities. */
static void put_line(struct output *out, const char *name)
{
	char *text = escaped_copy(escape_terminal, name);

	for (const char *at = text; *at; at++) {
		if (*at == '"' || *at == '\\')
			output__char(out, '\\');
		output__char(out, *at);
		if (*at == '&')
			output__text(out, "amp;");
	}
	output__text(out, "\\n");
	free(text);
}

static struct formatted format_total(u64 ns)
{
	return format_duration((s64)MIN(ns, (u64)INT64_MAX));
}

static void write_node(struct output *out, const struct node *node, u64 most_self_ns)
{
	output__printf(out, "\tn%u [label=\"", node->label->index);
	put_line(out, node->label->name);
	put_line(out, node->label->domain);
	if (node->count)
		output__printf(out, "%s in %s, self %s\\n", format_count(node->count).text,
			       format_total(node->total_ns).text, format_total(node->self_ns).text);
	if (node->cut)
		output__printf(out, "%s cut\\n", format_count(node->cut).text);
	output__printf(out,
		       "\", fillcolor=\"0.08 %.2f 1\", count=%" PRIu64 ", total_ns=%" PRIu64
		       ", self_ns=%" PRIu64 "];\n",
		       0.7 * (double)node->self_ns / (double)most_self_ns, node->count,
		       node->total_ns, node->self_ns);
}

static void write_edge(struct output *out, const struct edge *edge)
{
	for (int i = 0; i < 2; i++) {
		output__text(out, i ? " -> " : "\t");
		if (edge->ends[i])
			output__printf(out, "n%u", edge->ends[i]->index);
		else
			output__text(out, "unknown");
	}
	output__printf(out, " [label=\"%s ", format_count(edge->count).text);
	if (edge->relation == NESTING)
		output__printf(out, "in %s\", total_ns=%" PRIu64, format_total(edge->total_ns).text,
			       edge->total_ns);
	else
		output__printf(out, "%s\", style=dashed, relation=%s",
			       relation_word(edge->relation), relation_word(edge->relation));
	output__printf(out, ", count=%" PRIu64 "];\n", edge->count);
}

static void write_graph(struct output *out, const struct dot *dot)
{
	u64 most_self_ns = 1;

	output__text(out, "digraph tasks {\n"
			  "\tnode [shape=box, style=\"rounded,filled\", fontname=sans];\n"
			  "\tedge [fontname=sans, fontsize=10];\n");
	vec_for_each(node, &dot->nodes)
		most_self_ns = MAX(most_self_ns, node->self_ns);
	vec_for_each(node, &dot->nodes)
		if (node->label)
			write_node(out, node, most_self_ns);
	if (dot->has_unknown_end)
		output__text(out, "\tunknown [label=\"ids without a name\", style=dashed];\n");
	vec_for_each(edge, &dot->edges)
		write_edge(out, *edge);
	output__text(out, "}\n");
	if (dot->left_out)
		log_warning(
			"the graph is full at %d edges, so %s calls and relations are left out; narrow it with --from, --to or --domain",
			MAX_EDGES, format_count(dot->left_out).text);
}

int export_dot(struct timeline *timeline, struct trace_reader *reader, struct output *out)
{
	struct dot dot = {};
	int err = timeline__play(
		timeline, reader,
		&(struct observer){ .context = &dot, .span_end = on_span_end, .link = on_link });

	if (!err)
		write_graph(out, &dot);
	map__free_values(&dot.edges_by_ends);
	vec_free(&dot.nodes);
	vec_free(&dot.edges);
	return err;
}
