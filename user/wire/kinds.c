// SPDX-License-Identifier: BSD-3-Clause
#include "wire/kinds.h"

#define AT(type, field) offsetof(struct record_##type, field)
#define OF(type) .size = sizeof(struct record_##type)
#define OF_PROCESS(type) OF(type), .pid = AT(type, pid)
#define OF_IMAGE(type) OF_PROCESS(type), .image = AT(type, image)
#define OF_TASK OF_PROCESS(task), .other_ids = { AT(task, other_tid), AT(task, parent_pid) }
#define OF_STACK OF_PROCESS(at_stack), .stack = AT(at_stack, stack)

const struct record_layout record_layouts[RECORD_KINDS] = {
	[RECORD_BATCH] = { OF_IMAGE(batch) },
	[RECORD_NAMES] = { OF_IMAGE(names), .traits = IS_DEFINITION },
	[RECORD_LOAN] = { OF_IMAGE(loan), .traits = IS_DEFINITION,
			  .other_ids = { AT(loan, lender_pid) },
			  .other_image = AT(loan, lender_image) },
	[RECORD_THREAD_NAME] = { OF_PROCESS(thread_name) },
	[RECORD_SWITCH] = { OF(switch), .traits = NEEDS_CPU, .counts_as = CLASS_SCHED,
			    .pid = AT(switch, prev_pid),
			    .other_ids = { AT(switch, next_pid), AT(switch, next_tid) } },
	[RECORD_WAKE] = { OF(wake), .traits = NEEDS_CPU, .counts_as = CLASS_SCHED,
			  .other_ids = { AT(wake, woken_tid), AT(sourced_wake, sender_tid) } },
	[RECORD_FORK... RECORD_ON_CPU] = { OF_TASK },
	[RECORD_EXISTS] = { OF_TASK, .traits = IS_DEFINITION },
	[RECORD_LOSS] = { OF(loss), .time = AT(loss, until) },
	[RECORD_SYMBOL] = { OF_IMAGE(symbol), .traits = IS_DEFINITION },
	[RECORD_FRAME] = { OF(frame), .traits = IS_DEFINITION },
	[RECORD_STACK] = { OF(stack), .traits = IS_DEFINITION },
	[RECORD_SAMPLE] = { OF_STACK, .counts_as = CLASS_SAMPLE },
	[RECORD_BLOCKING] = { OF_STACK, .counts_as = CLASS_BLOCKING },
	[RECORD_TRACEPOINT_FORMAT] = { OF(tracepoint_format),
				       .traits = IS_DEFINITION | IS_LASTING },
	[RECORD_TRACEPOINT] = { OF_PROCESS(tracepoint) },
	[RECORD_TRACEPOINT_TEXT] = { OF_PROCESS(tracepoint_text) },
	[RECORD_CALL] = { OF_PROCESS(call), .counts_as = CLASS_ITT },
	[RECORD_FUNCTION] = { OF(function), .traits = IS_DEFINITION | IS_LASTING },
	[RECORD_PROBE] = { OF(probe), .traits = IS_DEFINITION | IS_LASTING },
	[RECORD_IDENTITY] = { OF_PROCESS(identity), .traits = IS_DEFINITION },
	[RECORD_COVERAGE] = { OF_PROCESS(coverage), .time = AT(coverage, until) },
	[RECORD_OPEN_SPAN] = { OF_IMAGE(open_span), .traits = IS_OPENING,
			       .time = AT(open_span, start) },
	[RECORD_POSITION] = { OF_IMAGE(position), .traits = IS_OPENING },
	[RECORD_STATE] = { OF_PROCESS(state), .traits = IS_OPENING, .stack = AT(state, stack),
			   .cpu = AT(state, cpu) },
	[RECORD_WAIT] = { OF_PROCESS(wait) },
	[RECORD_TICK] = { OF_PROCESS(tick) },
	[RECORD_THROTTLED] = { OF(throttled), .time = AT(throttled, until) },
	[RECORD_DISK_IO] = { OF_PROCESS(disk_io) },
	[RECORD_SOCKET] = { OF_PROCESS(socket), .other_ids = { AT(socket_read, sender_tid) } },
};
