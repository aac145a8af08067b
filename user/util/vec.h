/* SPDX-License-Identifier: BSD-3-Clause */
/* Growing arrays. All zero is an empty one; growth moves the items. */
#pragma once

#include "util/base.h"

#define VEC(type)                \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

/* Returns the items, with room for `wanted` of them. New room is zeroed. */
void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
	__attribute__((returns_nonnull));

/* Returns the items, with `more` added and room for one beyond them. */
static inline void *vec_extend(void *items, size_t *count, size_t *capacity, const void *data,
			       size_t more, size_t item_size)
{
	if (unlikely(!items || *count + more >= *capacity))
		items = vec_grow(items, capacity, *count + more + 1, item_size);
	if (more)
		memcpy((char *)items + *count * item_size, data, more * item_size);
	*count += more;
	return items;
}

#define vec_item_size(vec) sizeof(__typeof__(*(vec)->items))

#define vec_reserve(vec, wanted)                        \
	((void)(unlikely((wanted) > (vec)->capacity) && \
		((vec)->items =                         \
			 vec_grow((vec)->items, &(vec)->capacity, (wanted), vec_item_size(vec)))))

#define vec_push(vec, ...) \
	(vec_reserve(vec, (vec)->count + 1), (void)((vec)->items[(vec)->count++] = (__VA_ARGS__)))

#define vec_append(vec, data, n)                                                           \
	((vec)->items = vec_extend((vec)->items, &(vec)->count, &(vec)->capacity, data, n, \
				   vec_item_size(vec)),                                    \
	 (void)0)

/* The address of item `index`, for tables indexed by a dense number. Grows to hold it. */
#define vec_at(vec, index)                      \
	(vec_reserve(vec, (size_t)(index) + 1), \
	 (vec)->count = MAX((vec)->count, (size_t)(index) + 1), &(vec)->items[index])

#define vec_for_each(item, vec)                              \
	for (__typeof__(*(vec)->items) *item = (vec)->items; \
	     (item) && (item) < (vec)->items + (vec)->count; (item)++)

/* A binary search: how many items, all at the front, meet the condition on the pointer `item`. */
#define vec_count_while(item, vec, condition)                                     \
	({                                                                        \
		size_t low_ = 0, high_ = (vec)->count;                            \
		while (low_ < high_) {                                            \
			size_t middle_ = low_ + (high_ - low_) / 2;               \
			__typeof__(*(vec)->items) *item = &(vec)->items[middle_]; \
			if (condition)                                            \
				low_ = middle_ + 1;                               \
			else                                                      \
				high_ = middle_;                                  \
		}                                                                 \
		low_;                                                             \
	})

#define vec_sort(vec, compare) \
	((vec)->count ? qsort((vec)->items, (vec)->count, vec_item_size(vec), compare) : (void)0)

#define vec_free(vec) (free((vec)->items), (void)memset(vec, 0, sizeof(*(vec))))

typedef VEC(u8) byte_vec;
