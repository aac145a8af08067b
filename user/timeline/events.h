/* SPDX-License-Identifier: BSD-3-Clause */
/* What the code for each kind of long event is given. */
#pragma once

#include "timeline/internal.h"

struct long_event {
	struct span_edge edge; /* its thread, label, time and ids */
	struct image *image;
	u32 name; /* the id */
	u32 detail;
	u32 flags;
	const void *payload;
	u32 size;
};

/* A point with the event's time, thread, label and ids. */
struct point long_event__point(const struct long_event *event, enum point_kind kind);
/* Reads the payload as values of one type. Returns false if it cannot be. */
bool long_event__value(const struct long_event *event, u32 type, struct value *value);
/* Reads a word of the payload. Returns false if there is none. */
bool long_event__word(const struct long_event *event, u32 index, u64 *word);

/* Returns false if the event is malformed. An op that is not known is passed over. */
bool timeline__interpret(struct timeline *timeline, u32 op, struct long_event *event);

/* values.c and sync.c interpret these. */
bool on_metadata(struct timeline *timeline, struct long_event *event);
bool on_stack(struct timeline *timeline, struct long_event *event);
bool on_counter(struct timeline *timeline, struct long_event *event);
bool on_histogram(struct timeline *timeline, struct long_event *event);
bool on_sync(struct timeline *timeline, struct long_event *event);
/* From the table of names, for an object that was made before the recording. */
void image__name_sync_object(struct image *image, u64 address, u32 id, const char *name);
void image__keep_sync_names(const struct image *image);

/* flow_graph.c. A label is NULL for what is no part of a TBB flow graph. */
void flow_graph__note_group(struct timeline *timeline, const struct long_event *event);
void flow_graph__note_relation(struct timeline *timeline, const struct long_event *event);
void flow_graph__keep_names(const struct image *image);
/* May change the metadata before it is shown. */
void flow_graph__note_text(struct timeline *timeline, const struct long_event *event,
			   struct point *metadata);
const struct label_node *flow_graph__label(struct timeline *timeline,
					   const struct long_event *event,
					   const struct entity_id *id);
const struct label_node *flow_graph__task_label(struct timeline *timeline,
						const struct long_event *event);

/* openmp.c */
bool openmp__is_frame(const struct label *label);
const char *openmp__name_frame(struct names *names, const char *domain);
/* Returns any other program's name as it is. */
const char *openmp__name_sync_object(struct names *names, const char *name);
