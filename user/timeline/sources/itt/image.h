/* SPDX-License-Identifier: BSD-3-Clause */
/* What one process has defined between two execs: its names, and what is known by address or id. */
#pragma once

#include "timeline/model/nodes.h"
#include "util/map.h"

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

struct sync_object {
	const char *name;
	u32 name_id; /* of the entry that named it; UINT32_MAX once an event has */
	bool is_barrier;
	u32 holder_tid; /* or 0 */
	u32 releaser_tid;
	s64 released_at;
	/* The latest that kept others waiting for long, newest first. */
	struct long_hold {
		u32 tid;
		s64 start, end;
	} long_holds[4];
	/* Made on first use. */
	const struct label *label, *wait_label, *hold_label;
};

struct flow_part {
	u64 parent; /* its key */
	const char *name;
};

/* See struct record_loan. */
struct loan {
	u32 first_id, last_id;
	const struct image *lender;
};

struct image {
	struct id_table domains;
	struct id_table others;
	VEC(struct loan) loans; /* by their first id */
	struct map definitions; /* by id; not for strings */
	VEC(struct code_range) ranges;
	struct map sync_objects; /* by address; see sync.c */
	struct map flow_parts;	 /* by id; see flow_graph.c */
	struct map flow_events;	 /* labels, by their text */
	struct map stand_ins;	 /* labels for spans with no name, by the label that they have */
	struct map modules;	 /* the names of those that are loaded by now, by their start */
	struct map methods;	 /* likewise, of the JIT API */
	s64 last_used;		 /* when its latest names or events were copied */
	struct charges charges;
	u64 made_bytes; /* by its events; in a live timeline, since the last sweep */
	u64 track_count;
	bool lacks_names; /* some were over the budget */
	bool is_kept;
};

void image__free(struct image *image);

void image__define_names(struct model *model, struct image *image,
			 const struct record_names *record);
/* A live timeline could free the lender first, and is never given a loan by a recorder. */
void image__borrow(struct model *model, struct image *image, struct loan loan);
void image__define_symbol(struct model *model, struct image *image,
			  const struct record_symbol *record);

/* In a sweep: keeps the names and labels that it holds. */
void image__keep(struct image *image);
/* For the names made since the budget's name_bytes was `before`, and all else that events leave. */
void image__charge_events(struct model *model, struct image *image, u64 before);

/* `id` is a NAME_TRACK, or 0 for the thread itself. */
void image__set_track(struct model *model, struct image *image, struct thread_node *thread, u32 id);
/* Makes one if there is room. */
struct sync_object *image__sync_object(struct image *image, u64 address);

/* Whether there is no point in waiting for either id's entry. */
bool image__defines(const struct image *image, u32 domain, u32 name);
/* Both give "" for id 0, and a stand-in that is counted for one that is not defined. */
const char *image__domain(struct model *model, const struct image *image, u32 id);
const char *image__name(struct model *model, const struct image *image, u32 id);
/* The JIT method or module at an address, or NULL. */
const char *image__range_name(struct model *model, const struct image *image, u64 address);
