/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Keeps memory and time in proportion to the size of the trace; docs/security.md has the figures.
 *
 * What a traced program asks for is charged to its image, and when room runs out the greedy ones
 * are cut first. What only a made-up file can ask for gets the file refused.
 */
#pragma once

#include "util/base.h"

struct image;
struct timeline;

/* What an object is taken to cost, with what observers keep for it. */
#define TEXT_COST 64
#define DEFINITION_COST 128
#define LABEL_COST 256
#define TRACK_COST 1024

enum account {
	ACCOUNT_NAMES,	/* a process's table of names */
	ACCOUNT_EVENTS, /* what its events leave behind, and the searches that they cause */
	ACCOUNTS,
};

struct budget {
	u64 trace_size; /* 0 in a live timeline */
	u64 charged[ACCOUNTS];
	u64 claimed_bytes;    /* the part of names.bytes that images have paid for */
	u64 definition_bytes; /* of those that belong to no image */
	u64 steps;	      /* of searches that belong to no image */
	u64 image_steps;      /* of searches since the last charge */
	u64 carried_tracks;
	u32 turns;
	const char *excess; /* why the trace is refused, or NULL */
};

bool timeline__can_afford(const struct timeline *timeline, const struct image *image,
			  enum account account);
/* `names_before` is what names.bytes was before the work that is being paid for. */
void timeline__charge_names(struct timeline *timeline, struct image *image, u64 bytes,
			    u64 names_before);
void timeline__charge_events(struct timeline *timeline, struct image *image, u64 names_before);
/* In a sweep: takes back what the image's events made, and with `is_gone` all its charges. */
void timeline__refund(struct timeline *timeline, struct image *image, bool is_gone);

/* Whether a search of this length, which can be done without, may go ahead. */
bool timeline__may_search(struct timeline *timeline, u64 steps);
bool timeline__may_search_for_image(struct timeline *timeline, u64 steps);
/* Stops a timeline that reads a file, and sets `excess`, if the file asks for too much. */
void timeline__check_budget(struct timeline *timeline);
