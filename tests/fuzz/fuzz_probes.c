// SPDX-License-Identifier: BSD-3-Clause
/* The input as a preset, as what -u takes, and as a file with USDT notes. */
#include "record/probes/preset.h"
#include "record/probes/probe_meaning.h"
#include "record/probes/usdt_notes.h"
#include "tests/fuzz/driver.h"

static void read_notes(const u8 *data, size_t size)
{
	struct scratch file = scratch__new(data, size);
	usdt_note_vec notes = usdt_notes__read(file.fd);

	vec_for_each(note, &notes)
		if (usdt_note__is_u64(note, usdt_note__argument_count(note)))
			abort();
	usdt_notes__free(&notes);
	scratch__free(&file);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text = memcpy(xcalloc(1, size + 1), data, size);
	struct probe_meaning meaning = {};
	struct preset preset = {};
	struct probe_spec spec;
	char *problem = probe_spec__parse_function(&spec, text);

	if (!problem &&
	    (!probe_meaning__add(&meaning, STEP_ENTER, "", &spec.points.items->arguments) ||
	     !probe_meaning__id(&meaning, "")))
		abort();
	if (!preset__parse(&preset, "input", text, size))
		vec_for_each(each, &preset.specs)
			if (!each->points.count || !*each->name || !*each->provider)
				abort();
	read_notes(data, size);
	preset__deinit(&preset);
	probe_meaning__deinit(&meaning);
	probe_spec__deinit(&spec);
	free(problem);
	free(text);
	return 0;
}
