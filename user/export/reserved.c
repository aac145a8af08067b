// SPDX-License-Identifier: BSD-3-Clause
#include "export/reserved.h"

#include <ctype.h>

void output__field(struct output *out, const char *text, size_t size, const char *reserved)
{
	size_t done = 0;

	for (size_t i = 0; i < size; i++) {
		bool closes_tag = text[i] == '/' && i && text[i - 1] == '<';

		if (isalnum((u8)text[i]) || !(closes_tag || strchr(reserved, text[i])))
			continue;
		output__escaped(out, escape_terminal, text + done, i - done);
		output__text(out, "\\x");
		output__escaped(out, escape_hex, text + i, 1);
		done = i + 1;
	}
	output__escaped(out, escape_terminal, text + done, size - done);
}
