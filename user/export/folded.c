// SPDX-License-Identifier: BSD-3-Clause
/* Folded stacks, as flame graph tools read them: a path and its nanoseconds on each line. */
#include "export/folded.h"

#include "export/reserved.h"
#include "export/words.h"
#include "util/log.h"

/* The path is no deeper than FLAME_MAX_DEPTH, plus one. */
static void put_path(struct output *out, const struct flame_node *leaf)
{
	const struct flame_node *path[FLAME_MAX_DEPTH + 1];
	size_t count = 0;

	for (; leaf->parent; leaf = leaf->parent)
		path[count++] = leaf;
	while (count--) {
		output__name_field(out, *path[count]->name ? path[count]->name : "[unnamed]", ";");
		if (path[count]->frame && path[count]->frame->is_kernel)
			output__text(out, "_[k]");
		if (count)
			output__char(out, ';');
	}
}

static void write_tree(struct output *out, const struct flame_tree *tree, bool shows_states)
{
	for (const struct flame_node *node = &tree->root; node; node = flame_node__next(node)) {
		for (int state = 0; state < THREAD_STATES; state++) {
			if (!node->self_ns[state])
				continue;
			put_path(out, node);
			if (shows_states)
				output__printf(out, ";[%s]", thread_state_word(state));
			output__char(out, ' ');
			output__unsigned(out, node->self_ns[state]);
			output__char(out, '\n');
		}
	}
	if (tree->is_truncated)
		log_warning(
			"the graph has over %d paths, or some over %d deep, so the rest are summed as [other]; narrow it with --from, --to or --domain",
			FLAME_MAX_NODES, FLAME_MAX_DEPTH);
}

static enum flame_kind richest_kind(const struct flame *flame)
{
	if (flame->trees[FLAME_SAMPLES].root.first_child)
		return FLAME_SAMPLES;
	return flame->trees[FLAME_BLOCKED].root.first_child ? FLAME_BLOCKED : FLAME_TASKS;
}

int export_folded_graph(struct timeline *timeline, struct trace_reader *reader, struct output *out,
			enum flame_kind kind)
{
	static const char *const absences[FLAME_KINDS] = {
		[FLAME_TASKS] = "found no nested tasks",
		[FLAME_SAMPLES] = "found no samples; record with -F to take them",
		[FLAME_BLOCKED] = "found no stacks of blocked threads; record with -g to take them",
	};
	struct flame flame = {};
	struct observer observer = flame__observer(&flame, timeline);
	int err = timeline__play(timeline, reader, &observer);

	if (!err) {
		flame__finish(&flame);
		if (kind == FLAME_KINDS)
			kind = richest_kind(&flame);
		if (!flame.trees[kind].root.first_child)
			log_warning("%s", absences[kind]);
		write_tree(out, &flame.trees[kind], kind == FLAME_TASKS);
	}
	flame__free(&flame);
	return err;
}

int export_folded(struct timeline *timeline, struct trace_reader *reader, struct output *out)
{
	return export_folded_graph(timeline, reader, out, FLAME_KINDS);
}
