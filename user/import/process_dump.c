// SPDX-License-Identifier: BSD-3-Clause
/*
 *   USER PID PPID VSZ RSS WCHAN PC S NAME COMM
 *   USER PID TID CMD
 */
#include "import/process_dump.h"

#include <fnmatch.h>

#include "import/scan.h"

/* From the user to the state. */
#define COLUMNS_BEFORE_NAME 8

static char *next_column(char *at)
{
	return skip_spaces(at + strcspn(at, " \t"));
}

static void read_process(struct transcript *transcript, u32 pid, char *at)
{
	for (int column = 0; column < COLUMNS_BEFORE_NAME; column++)
		at = next_column(at);
	/* Kernel threads are in brackets, and their names in the trace are whole. */
	if (*at && *at != '[') {
		at[strcspn(at, " \t")] = '\0';
		transcript__name_process(transcript, pid, at);
	}
}

bool process_dump__read(struct process_dump *dump, struct transcript *transcript, char *text)
{
	struct named_thread thread = {};
	char *at = next_column(text);
	u32 second;

	if (!fnmatch("USER *PID *PPID * S NAME *COMM", text, 0)) {
		dump->table = DUMP_PROCESSES;
		return true;
	}
	if (!fnmatch("USER *PID *TID CMD", text, 0)) {
		dump->table = DUMP_THREADS;
		return true;
	}
	if (!dump->table || !scan_u32(&at, TRANSCRIPT_MAX_TID, &thread.pid)) {
		dump->table = DUMP_NONE;
		return !strcmp(text, "PROCESS DUMP");
	}
	at = skip_spaces(at);
	if (!scan_u32(&at, TRANSCRIPT_MAX_TID, &second))
		return false;
	if (dump->table == DUMP_PROCESSES) {
		read_process(transcript, thread.pid, text);
		return true;
	}
	thread.tid = second;
	at = skip_spaces(at);
	at[strnlen(at, COMM_SIZE - 1)] = '\0';
	thread.comm = at;
	/* The table is of one moment, so what the events tell counts for more. */
	if (!transcript__pid_of(transcript, thread.tid))
		transcript__describe(transcript, &thread, false);
	return true;
}
