// SPDX-License-Identifier: BSD-3-Clause
#include "store/name_loans.h"

#include "store/records.h"
#include "wire/names.h"

#define MAX_BLOCKS 16384
#define LEAST_BYTES 512 /* that are worth a loan */

int name_loans__flush(struct name_loans *loans)
{
	const struct record_loan loan = loans->pending;

	loans->pending = (struct record_loan){};
	return loan.head.kind ? chunk_builder__add(loans->definitions, &loan.head) : 0;
}

static int add_loan(struct name_loans *loans, const struct record_loan *loan)
{
	struct record_loan *pending = &loans->pending;
	int err;

	if (pending->pid == loan->pid && pending->image == loan->image &&
	    pending->lender_pid == loan->lender_pid &&
	    pending->lender_image == loan->lender_image && pending->last_id + 1 == loan->first_id) {
		pending->last_id = loan->last_id;
		return 0;
	}
	err = name_loans__flush(loans);
	*pending = *loan;
	return err;
}

static int borrow(struct name_loans *loans, const struct record_names *names, u64 lender)
{
	struct record_loan loan = { { RECORD_HEAD(RECORD_LOAN, loan), .time = names->head.time },
				    names->pid,
				    names->image,
				    lender >> 32,
				    (u32)lender,
				    .first_id = UINT32_MAX };
	struct name_cursor cursor = name_cursor__of(names);
	const struct name_entry *entry;
	struct record *rest;
	int err = 0;

	loans->rest.count = 0;
	vec_append(&loans->rest, names, sizeof(*names) / 8);
	while ((entry = name_cursor__next(&cursor))) {
		if (entry->kind == NAME_STRING) {
			loan.first_id = MIN(loan.first_id, entry->id);
			loan.last_id = MAX(loan.last_id, entry->id);
		} else {
			vec_append(&loans->rest, entry, entry->words);
		}
	}
	rest = (struct record *)loans->rest.items;
	rest->words = loans->rest.count;
	if (record__size(rest) > sizeof(*names))
		err = chunk_builder__add(loans->definitions, rest);
	return err || !loan.last_id ? err : add_loan(loans, &loan);
}

int name_loans__add(struct name_loans *loans, const struct record_names *names)
{
	size_t size = record__size(&names->head) - sizeof(*names);
	u64 own = (u64)names->pid << 32 | names->image, key, *lender;

	if (size < LEAST_BYTES)
		return chunk_builder__add(loans->definitions, &names->head);
	key = hash_bytes(names->entries, size);
	lender = map__get(&loans->lenders, key);
	/* Two threads may send one block. */
	if (lender)
		return *lender == own ? 0 : borrow(loans, names, *lender);
	if (loans->lenders.count == MAX_BLOCKS)
		map__free_values(&loans->lenders);
	map__put(&loans->lenders, key, xmemdup(&own, sizeof(own)));
	return chunk_builder__add(loans->definitions, &names->head);
}

void name_loans__deinit(struct name_loans *loans)
{
	map__free_values(&loans->lenders);
	vec_free(&loans->rest);
}
