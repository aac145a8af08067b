/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The process's table of names, and the handle that goes with each name. It is kept whether or not
 * anybody records, so that a recorder that comes late can still read every name.
 */
#pragma once

#include "collector/gate.h"
#include "wire/batch.h"

/* Two names are the same if all of this is. */
struct name_key {
	enum name_kind kind;
	u32 owner;
	u32 detail;
	const char *text;
	size_t length; /* only the first NAME_MAX_LENGTH bytes count */
	bool is_cut;   /* the caller has shortened the text; no part of the comparison */
};

/* How a kind of name is handed to the program. */
struct handle_type {
	size_t size;
	void (*init)(void *handle, const struct name_entry *entry);
};

extern internal struct name_table name_table;

/*
 * Returns the name's handle, which lasts as long as the process. A known name takes no lock.
 * Returns NULL when the table is full, and for a new name that is asked for from within the
 * making of another, as by a program's own mmap.
 */
void *names__intern(const struct name_key *key, const struct handle_type *type);

/*
 * The table's lock, which also guards the folder that the table is copied to. Signals are blocked
 * while it is held. Fails for a thread that holds it already.
 */
void names__make_lock(void);
bool names__lock(void);
void names__unlock(void);
/* Blocks the signals once for all of `make`, which is most of what a new name costs. */
void names__make_many(void (*make)(const void *context), const void *context);

/* The entry of a handle that names__intern made, or NULL for any other address. */
const struct name_entry *names__entry_of(const void *handle);

/* The length to put in a key for NUL-ended text, without reading all of a huge one. */
size_t names__measure(const char *text);
