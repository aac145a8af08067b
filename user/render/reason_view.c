// SPDX-License-Identifier: BSD-3-Clause
#include "render/reason_view.h"

#include "export/words.h"

const char *reason_title(enum reason reason)
{
	const char *word = reason_table[reason].word;

	return strcmp(word, reason_table[REASON_UNKNOWN].word) != 0
		       ? word
		       : thread_state_word(reason__state(reason));
}

void put_kind_and_reason(struct json *json, enum reason reason)
{
	json__string(json, "kind", thread_state_word(reason__state(reason)));
	json__string(json, "reason", reason_table[reason].word);
}

void put_reasons(struct json *json, const struct reason_split *split)
{
	json__open(json, "reasons", '[');
	for (int reason = 0; reason < REASONS; reason++) {
		if (!split->ns[reason])
			continue;
		json__open(json, NULL, '{');
		put_kind_and_reason(json, reason);
		json__unsigned(json, "ns", split->ns[reason]);
		json__close(json, '}');
	}
	json__close(json, ']');
}

unsigned int rounded_percent(u64 part, u64 total)
{
	return total ? (unsigned int)lround(100 * (double)part / (double)total) : 0;
}

struct reason_text format_reasons(const struct reason_split *split, size_t most)
{
	struct reason_split left = *split;
	struct reason_text result = {};
	size_t length = 0;
	u64 total = 0;

	for (int reason = 0; reason < REASONS; reason++)
		total += left.ns[reason];
	while (total > split->ns[REASON_UNKNOWN] && most-- && length < sizeof(result.text)) {
		enum reason largest = 0;

		for (int reason = 0; reason < REASONS; reason++)
			if (left.ns[reason] > left.ns[largest])
				largest = reason;
		if (!rounded_percent(left.ns[largest], total))
			break;
		length += snprintf(result.text + length, sizeof(result.text) - length, "%s%s %u%%",
				   length ? ", " : "", reason_title(largest),
				   rounded_percent(left.ns[largest], total));
		left.ns[largest] = 0;
	}
	return result;
}
