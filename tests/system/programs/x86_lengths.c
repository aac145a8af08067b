// SPDX-License-Identifier: BSD-3-Clause
/* For each line of machine code in hex, prints its first instruction's length (or 0) and kind. */
#include "symbols/x86.c" // NOLINT(bugprone-suspicious-include)

int main(void)
{
	char line[128];

	while (fgets(line, sizeof(line), stdin)) {
		struct x86_instruction instruction;
		u8 code[32] = {};
		char *at = line;

		for (size_t i = 0; i < sizeof(code); i++)
			code[i] = strtoul(at, &at, 16);
		if (!x86__decode(code, sizeof(code), &instruction))
			instruction.length = 0;
		printf("%u %d\n", instruction.length, instruction.kind == X86_RETURN);
	}
	return 0;
}
