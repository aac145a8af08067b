/* SPDX-License-Identifier: BSD-3-Clause */
/* Assertions on what `why` says of a scene. */
#pragma once

#include "tests/unit/scene.h"
#include "tests/unit/testing.h"

#define scene_test(name) cmocka_unit_test_teardown(name, scene_free)

/* The steps of a scene take a little time too. */
#define assert_ms(ns, ms)                                                 \
	assert_in_range(ns, (s64)(((ms)-0.3) * NS_PER_MS) * ((ms) > 0.3), \
			(s64)(((ms) + 0.3) * NS_PER_MS))

#define assert_says(why, words)                                                     \
	do {                                                                        \
		if (!strstr(explanation(why), words))                               \
			fail_msg("\"%s\" is not in:\n%s", words, explanation(why)); \
	} while (0)

static inline const struct cause *first_cause(const struct why *why)
{
	assert_true(why->listed.count && why->listed.items[0]->causes.count);
	return why->listed.items[0]->causes.items;
}

/* Of the first instance's path. */
static inline s64 time_on_path(const struct why *why, enum reason reason, const char *task)
{
	s64 ns = 0;

	vec_for_each(leg, &why->listed.items[0]->path)
		if (leg->reason == reason &&
		    (!task || (leg->task && !strcmp(leg->task->label->name, task))))
			ns += slice__ns(leg);
	return ns;
}
