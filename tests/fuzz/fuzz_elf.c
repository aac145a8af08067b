// SPDX-License-Identifier: BSD-3-Clause
/* What the recorder reads from a target's files: probes, symbols, rules for unwinding, JIT maps. */
#include "record/probes/probe_notes.h"
#include "symbols/demangle.h"
#include "symbols/go_table.h"
#include "symbols/jit_dump.h"
#include "symbols/short_name.h"
#include "symbols/symbol_file.h"
#include "symbols/unwind_table.h"
#include "tests/fuzz/driver.h"

#define MAX_FUNCTIONS 64

static int open_nothing(void *context, u32 pid, const char *path)
{
	return -ENOENT;
}

static void look_up_functions(struct symbol_file *symbols, struct unwind_table *table)
{
	struct function_symbol function;

	for (size_t i = 0;
	     symbols && i < MAX_FUNCTIONS && symbol_file__function(symbols, i, &function); i++) {
		u64 middle = function.address + function.size / 2;

		free(symbol_file__name_at(symbols, middle));
		if (!table)
			continue;
		unwind_table__rule_at(table, unwind_table__address_of(table, middle));
		unwind_table__function_at(table, middle);
	}
	symbol_file__free(symbols);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct file_opener opener = { .open = open_nothing };
	struct scratch file = scratch__new(data, size);
	struct unwind_table *table = unwind_table__read(file.fd);
	char *text = strndup((const char *)data, size);
	struct function_symbol function;
	struct jit_dump dump = {};
	struct probe_notes notes;

	probe_notes__read(&notes, file.fd);
	look_up_functions(symbol_file__read(file.fd, "/lib/input.so", &opener), table);
	look_up_functions(symbol_file__parse(text, SYMBOLS_OF_JIT), NULL);
	unwind_table__free(table);
	jit_dump__read(&dump, file.fd, 1 << 20);
	jit_dump__deinit(&dump);
	for (size_t i = 0; go_table__function(&(struct go_table){ data, size }, i, &function);)
		i++;
	text = demangle(text);
	free(short_function_name(text));
	free(text);
	scratch__free(&file);
	return 0;
}
