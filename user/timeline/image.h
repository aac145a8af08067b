/* SPDX-License-Identifier: BSD-3-Clause */
/* What one process has defined between two execs: its names, and what is known by address or id. */
#pragma once

#include "timeline/budget.h"
#include "timeline/model.h"
#include "util/map.h"
#include "util/vec.h"

struct timeline;

/* Texts by id. Ids are handed out densely, and one that is far ahead of the rest waits apart. */
struct id_table {
	VEC(const char *) dense;
	struct map sparse;
	size_t count;
};

/* What is known of an id beyond its text. Its parts can arrive in any order. */
struct definition {
	u8 kind; /* name_kind; 0 until its own entry has come */
	u32 owner;
	u64 address;
	const char *symbol; /* of code */
	const char *place;  /* likewise, for want of a symbol */
	const char *unit;   /* of a counter */
	VEC(struct counter_fact {
		u32 kind;
		const char *text;
	})
	facts; /* of a counter, until they have been shown */
	struct track_node *track;
};

/* A JIT method or a module. Of several that hold an address, the last defined names it. */
struct code_range {
	u64 start;
	u64 size;
	u32 id;
	const char *name;
};

struct image {
	struct id_table domains;
	struct id_table others;
	struct map definitions; /* by id; not for strings */
	VEC(struct code_range) ranges;
	struct map sync_objects; /* by address; see sync.c */
	struct map flow_parts;	 /* by id; see flow_graph.c */
	struct map flow_events;	 /* labels, by their text */
	struct map modules;	 /* the names of those that are loaded by now, by their start */
	struct map methods;	 /* likewise, of the JIT API */
	s64 last_used;		 /* when its latest names or events were copied */
	u64 charged[ACCOUNTS];
	u64 made_bytes; /* by its events; in a live timeline, since the last sweep */
	u64 track_count;
	bool lacks_names; /* some were over the budget */
	bool is_kept;
};

void image__free(struct image *image);

void timeline__define_names(struct timeline *timeline, const struct record_names *record);
void timeline__define_symbol(struct timeline *timeline, const struct record_symbol *record);

/* In a sweep: keeps the names and labels that it holds. */
void image__keep_names(const struct image *image);

/* Whether there is no point in waiting for either id's entry. */
bool image__defines(const struct image *image, u32 domain, u32 name);
/* Both give "" for id 0, and a stand-in that is counted for one that is not defined. */
const char *timeline__domain_of(struct timeline *timeline, const struct image *image, u32 id);
const char *timeline__name_of(struct timeline *timeline, const struct image *image, u32 id);
/* The JIT method or module at an address, or NULL. */
const char *timeline__range_name(struct timeline *timeline, const struct image *image, u64 address);
