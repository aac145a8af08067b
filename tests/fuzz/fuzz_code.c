// SPDX-License-Identifier: BSD-3-Clause
/* Machine code, in which `record -u` looks for a function's returns. */
#include "symbols/x86.h"
#include "tests/fuzz/driver.h"

#define LONGEST_INSTRUCTION 15

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct x86_instruction instruction;

	for (size_t at = 0; at < size; at++)
		if (x86__decode(data + at, size - at, &instruction) &&
		    (!instruction.length ||
		     instruction.length > MIN(size - at, LONGEST_INSTRUCTION)))
			abort();
	return 0;
}
