/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What the collector keeps in the traced process for the kernel to read: one batch per thread and
 * one table of names. Recorders only ever read these, and trust nothing in them.
 */
#pragma once

#include "wire/types.h"

/* Names this layout. A change of layout needs a new value. */
#define BATCH_MAGIC 0x31414553 /* "SEA1" */
#define BATCH_WORDS 2048
#define BATCH_THREAD_NAME_SIZE 128

/*
 * A batch is closed before it is this old, so a recorder knows every active thread this long after
 * it attaches. It is 2^24 ticks of a counter that runs at 800 MHz or more.
 */
#define BATCH_MAX_AGE_NS 21000000

enum batch_clock {
	BATCH_CLOCK_MONOTONIC = 0,
	BATCH_CLOCK_COUNTER = 1,
};

enum batch_flag {
	/* This probe is the last: the memory is about to be freed. */
	BATCH_RETIRED = 1 << 0,
};

/* Events and words share a word, so that one store publishes both. */
#define BATCH_FILL_WORD_BITS 16
#define BATCH_FILL_ONE_EVENT (1ULL << BATCH_FILL_WORD_BITS)

static inline u32 batch_fill_words(u64 fill)
{
	return fill & (BATCH_FILL_ONE_EVENT - 1);
}

static inline u64 batch_fill_events(u64 fill)
{
	return fill >> BATCH_FILL_WORD_BITS;
}

struct batch_header {
	u32 magic;
	u8 clock;	  /* batch_clock */
	u8 flags;	  /* batch_flag */
	u16 name_version; /* changes with thread_name; 0 while there is none */
	u64 fill;	  /* events since the thread began, and words in use now */
	u64 first_event;  /* events that came before words[0] */
	u64 base;	  /* the clock's reading when this batch began */
	u64 names;	  /* address of the process's struct name_table */
	u32 dropped;	  /* events that the collector could not append, ever */
	u32 track;	  /* the thread's track when this batch began, or 0 */
};

struct batch {
	struct batch_header header;
	char thread_name[BATCH_THREAD_NAME_SIZE]; /* has no NUL if it was cut */
	u64 words[BATCH_WORDS];
};

/*
 * Names are appended and never changed. No entry crosses a multiple of NAME_BLOCK_SIZE, so a copy
 * that ends there, or at `size`, can be read without its neighbours.
 */
#define NAME_BLOCK_SIZE 16384
#define NAME_TABLE_MAX_SIZE (256U << 20)
#define NAME_MAX_LENGTH 4095
/* Never defined: stands in for every name that did not fit in the table. */
#define NAME_ID_OVERFLOW ((1U << 22) - 1)

struct name_table {
	u64 entries;	  /* address of the first struct name_entry */
	u64 size;	  /* bytes of finished entries */
	u64 first_resume; /* the clock's reading at the first __itt_resume, or 0 */
};

/* Domains have ids of their own, so that they stay small; all other kinds share one series. */
enum name_kind {
	NAME_DOMAIN = 1,
	NAME_STRING = 2,
	NAME_COUNTER = 3,	  /* owner: its domain, or 0; detail: value_type */
	NAME_COUNTER_CONTEXT = 4, /* owner: the counter; detail: ITT's number for the fact */
	NAME_HISTOGRAM = 5,	  /* owner: its domain; detail: as in OP_HISTOGRAM */
	NAME_TRACK_GROUP = 6,
	NAME_TRACK = 7,		/* owner: its group, or 0 for the process itself */
	NAME_HEAP_FUNCTION = 8, /* owner: its domain */
	NAME_OLD_HANDLE = 9,	/* an event or a mark */
	NAME_CODE_PLACE =
		10, /* owner: a NAME_CODE; text: "BUILD-ID ADDRESS-IN-FILE PATH", in hex */
	/* In the rest, owner and detail are the high and low half of an address. */
	NAME_SYNC = 11,
	NAME_CODE = 12,	      /* no text */
	NAME_CODE_RANGE = 13, /* text: "SIZE NAME", the size in hex; a JIT method or a module */
	NAME_PRIVATE = 14,    /* the collector's own notes, of no use to a reader */
};

/* From this fact on, the text of a NAME_COUNTER_CONTEXT is a number in hex. */
#define FIRST_NUMERIC_CONTEXT 9

enum name_flag {
	NAME_TRUNCATED = 1 << 0, /* the text was cut to NAME_MAX_LENGTH */
};

struct name_entry {
	u16 words; /* of the whole entry; 0 ends the block */
	u8 kind;   /* name_kind */
	u8 flags;  /* name_flag */
	u32 id;	   /* from 1 */
	u32 owner;
	u32 detail;
	char text[]; /* ends in a NUL */
};
