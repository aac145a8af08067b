// SPDX-License-Identifier: BSD-3-Clause
/*
 * Reads the text of the scheduler's events, in the kernel's form and in the short one of
 * libtraceevent's plugin. A thread's name may hold anything, so the fields after it are found
 * first.
 */
#include <sched.h>

#include "import/marker_batches.h"
#include "import/scan.h"

/* Bits of a task's state before Linux 4.14. The lowest four have not changed. */
#define OLD_DEAD 64
#define OLD_PARKED 512
#define OLD_NO_LOAD 1024

static bool scan_tid(char **at, u32 *tid)
{
	return scan_u32(at, TRANSCRIPT_MAX_TID, tid);
}

static const char *end_name(char *name, char *end)
{
	*end = '\0';
	return known_name(name);
}

/* Reads "NAME KEY=TID", by the last such key. Returns what follows, or NULL. */
static char *read_thread(char *text, const char *key, struct named_thread *thread)
{
	char *end = find_last(text, key), *at = end ? end + strlen(key) : NULL;

	if (!at || !scan_tid(&at, &thread->tid))
		return NULL;
	thread->comm = end_name(text, end);
	return at;
}

/* Reads "NAME:TID [PRIO]". Returns what follows, or NULL. */
static char *read_short_thread(char *text, struct named_thread *thread)
{
	char *bracket = find_last(text, " ["), *at = bracket, *digits;

	if (!at || !scan_text(&at, " [") || !scan_s32(&at, &thread->prio) || !scan_text(&at, "]"))
		return NULL;
	*bracket = '\0';
	digits = read_thread(text, ":", thread);
	return digits == bracket ? at : NULL;
}

/*
 * Since Linux 4.14 the number is a switch_state, with one bit at most. Before, it was the task's
 * own state, or for preemption the bit above all states, which moved from 512 up to 4096. So the
 * numbers that a recording has shown tell which kind it has.
 */
static u32 state_of_number(struct transcript *transcript, u64 number)
{
	u32 plain = number & (SWITCH_DEAD - 1);

	if (number & (number - 1)) {
		transcript->has_old_states = true;
		if (number & OLD_NO_LOAD)
			return SWITCH_IDLE;
		return plain ?: SWITCH_SLEEPING;
	}
	if (number >= OLD_PARKED) {
		transcript->has_old_states = true;
		transcript->highest_state = MAX(transcript->highest_state, number);
		return number == transcript->highest_state ? SWITCH_PREEMPTED : SWITCH_PARKED;
	}
	/* Threads end far more often than they park, and a dead one gets no state. */
	if (number == OLD_DEAD)
		return transcript->has_new_states && !transcript->has_old_states ? SWITCH_PARKED
										 : SWITCH_DEAD;
	transcript->has_new_states |= number >= SWITCH_DEAD;
	return number;
}

/* `x_state` is what "x" means: dead from a kernel before 4.14, but parked from the plugin. */
static bool scan_state(struct transcript *transcript, char **at, u32 x_state, u32 *state)
{
	static const char letters[] = "SDTtXZPI";

	/* As `trace-cmd report -R` has it. */
	if (is_digit(**at)) {
		*state = state_of_number(transcript, strtoull(*at, at, (*at)[1] == 'x' ? 16 : 10));
		return true;
	}
	if (!**at || **at == ' ')
		return false;
	for (*state = 0; **at && **at != ' '; ++*at) {
		const char *letter = strchr(letters, **at);

		if (letter)
			*state |= 1U << (letter - letters);
		else if (**at == '+')
			*state |= SWITCH_PREEMPTED;
		else if (**at == 'x') /* these three are from before Linux 4.14, or the plugin's */
			*state |= x_state;
		else if (**at == 'W' || **at == 'N')
			*state = SWITCH_IDLE;
		else if (!strchr("RK|", **at))
			return false;
	}
	return true;
}

static bool read_long_switch(struct transcript *transcript, char *text, struct named_thread *prev,
			     u32 *state, struct named_thread *next)
{
	/* The first place that is too far in to be part of a name. */
	char *middle = strstr(text, " prev_state="), *at;

	middle = middle ? strstr(middle, " next_comm=") : NULL;
	if (!middle)
		return false;
	*middle = '\0';
	at = read_thread(text, " prev_pid=", prev);
	if (!at || !scan_text(&at, " prev_prio=") || !scan_s32(&at, &prev->prio) ||
	    !scan_text(&at, " prev_state=") || !scan_state(transcript, &at, SWITCH_DEAD, state))
		return false;
	at = read_thread(middle + strlen(" next_comm="), " next_pid=", next);
	return at && scan_text(&at, " next_prio=") && scan_s32(&at, &next->prio);
}

static bool read_short_switch(struct transcript *transcript, char *text, struct named_thread *prev,
			      u32 *state, struct named_thread *next)
{
	for (char *arrow = text; (arrow = strstr(arrow, " ==> ")); arrow++) {
		char *at = memrchr(text, ' ', arrow - text);

		if (!at || at == text || at[-1] != ']')
			continue;
		*arrow = '\0';
		at = read_short_thread(text, prev);
		return at && scan_text(&at, " ") &&
		       scan_state(transcript, &at, SWITCH_PARKED, state) &&
		       read_short_thread(arrow + strlen(" ==> "), next);
	}
	return false;
}

static bool on_switch(struct transcript *transcript, const struct origin *origin, char *text)
{
	struct named_thread prev = {}, next = {};
	u32 state;

	if (!(scan_text(&text, "prev_comm=") ? read_long_switch : read_short_switch)(
		    transcript, text, &prev, &state, &next))
		return false;
	transcript__switch(transcript, origin, &prev, state, &next);
	return true;
}

static bool read_wake(struct transcript *transcript, const struct origin *origin, char *text,
		      enum wake_stage stage)
{
	bool is_long = scan_text(&text, "comm=");
	const char *cpu_key = is_long ? " target_cpu=" : " CPU:";
	struct named_thread woken = {};
	char *at = is_long ? read_thread(text, " pid=", &woken) : read_short_thread(text, &woken);
	u32 cpu = origin->cpu;

	if (!at || (is_long && (!scan_text(&at, " prio=") || !scan_s32(&at, &woken.prio))))
		return false;
	/* Old kernels do not tell the CPU. */
	at = strstr(at, cpu_key);
	if (at && (!scan_text(&at, cpu_key) || !scan_u32(&at, TRANSCRIPT_MAX_CPUS - 1, &cpu)))
		return false;
	transcript__wake(transcript, origin, stage, &woken, cpu);
	return true;
}

static bool on_waking(struct transcript *transcript, const struct origin *origin, char *text)
{
	return read_wake(transcript, origin, text, WAKE_STAGE_WAKING);
}

static bool on_wakeup(struct transcript *transcript, const struct origin *origin, char *text)
{
	return read_wake(transcript, origin, text, WAKE_STAGE_WOKEN);
}

static bool on_wakeup_new(struct transcript *transcript, const struct origin *origin, char *text)
{
	return read_wake(transcript, origin, text, WAKE_STAGE_NEW);
}

static bool on_fork(struct transcript *transcript, const struct origin *origin, char *text)
{
	char *at = strstr(text, "pid=");
	struct named_thread child = {};

	at = at ? strstr(at, " child_comm=") : NULL;
	if (!at || !read_thread(at + strlen(" child_comm="), " child_pid=", &child))
		return false;
	transcript__fork(transcript, origin, &child);
	return true;
}

/* Unlike sched_process_fork, this tells a thread from a process. */
static bool on_new_task(struct transcript *transcript, const struct origin *origin, char *text)
{
	char *flags = find_last(text, " clone_flags=");
	struct named_thread child = {};

	if (!flags || !scan_text(&text, "pid=") || !scan_tid(&text, &child.tid) ||
	    !scan_text(&text, " comm=") || text > flags)
		return false;
	if (strtoull(flags + strlen(" clone_flags="), NULL, 16) & CLONE_THREAD)
		child.pid =
			origin->current.pid ?: transcript__pid_of(transcript, origin->current.tid);
	else
		child.pid = child.tid;
	child.comm = end_name(text, flags);
	transcript__fork(transcript, origin, &child);
	return true;
}

static bool on_exec(struct transcript *transcript, const struct origin *origin, char *text)
{
	struct named_thread old = {};

	if (!read_thread(text, " old_pid=", &old))
		return false;
	transcript__exec(transcript, origin, old.tid);
	return true;
}

static bool on_exit_event(struct transcript *transcript, const struct origin *origin, char *text)
{
	struct named_thread thread = {};
	char *at = scan_text(&text, "comm=") ? read_thread(text, " pid=", &thread) : NULL;

	if (!at)
		return false;
	transcript__describe(transcript, &thread, false);
	transcript__exit(transcript, origin,
			 strstr(at, "group_dead=true") || strstr(at, "group_dead=1"));
	return true;
}

static bool on_rename(struct transcript *transcript, const struct origin *origin, char *text)
{
	struct named_thread thread = { .tid = origin->current.tid };
	char *end = find_last(text, " oom_score_adj="), *name = strstr(text, " newcomm=");

	/* Some kernels leave the id out. */
	if (scan_text(&text, "pid=") && !scan_tid(&text, &thread.tid))
		return false;
	if (!name || !scan_text(&name, " newcomm=") || !end || end < name)
		return false;
	thread.comm = end_name(name, end);
	transcript__rename(transcript, origin, &thread);
	return true;
}

/* A counter of the idle task's, since any thread may be on the CPU that reports it. */
static bool on_frequency(struct transcript *transcript, const struct origin *origin, char *text)
{
	struct marker_event event = { .op = OP_COUNTER, .detail = VALUE_U64, .size = sizeof(u64) };
	char name[32];
	u64 khz;
	u32 cpu;

	if (!scan_text(&text, "state=") || !scan_u64(&text, &khz) ||
	    !scan_text(&text, " cpu_id=") || !scan_u32(&text, TRANSCRIPT_MAX_CPUS - 1, &cpu))
		return false;
	transcript__enter(transcript, origin);
	snprintf(name, sizeof(name), "CPU %u frequency (kHz)", cpu);
	event.domain = transcript__name(transcript, 0, NAME_DOMAIN, 0, "power");
	event.name = transcript__name(transcript, 0, NAME_COUNTER, event.domain, name);
	event.payload = &khz;
	transcript__append(transcript, &transcript->idle, origin->time, &event);
	return true;
}

static const struct {
	const char *name;
	bool (*read)(struct transcript *transcript, const struct origin *origin, char *text);
} readers[] = {
	{ "sched_switch", on_switch },
	{ "sched_waking", on_waking },
	{ "sched_wakeup", on_wakeup },
	{ "sched_wakeup_new", on_wakeup_new },
	{ "sched_process_fork", on_fork },
	{ "sched_process_exec", on_exec },
	{ "sched_process_exit", on_exit_event },
	{ "task_newtask", on_new_task },
	{ "task_rename", on_rename },
	{ "cpu_frequency", on_frequency },
};

/* Returns what was written to trace_marker, or NULL if this is another event. */
static char *find_marker(const char *name, char *text)
{
	char *colon;

	/* Old kernels print the address 0 for the function. */
	if (!strcmp(name, "tracing_mark_write") || !strcmp(name, "0"))
		return text;
	if (strcmp(name, "print") != 0)
		return NULL;
	/* The function's name or address comes first. */
	if (!strncmp(text, "ip=", 3) && strstr(text, " buf="))
		return strstr(text, " buf=") + strlen(" buf=");
	colon = text + strcspn(text, ": ");
	return *colon == ':' ? skip_spaces(colon + 1) : text;
}

bool transcript__event(struct transcript *transcript, const struct origin *origin,
		       const char *system, const char *name, char *text)
{
	char *marker;

	/* libtraceevent prints the bare fields of a format that is too new for it. */
	scan_text(&text, "[FAILED TO PARSE] ");
	marker = find_marker(name, text);
	if (marker) {
		if (!transcript__marker(transcript, origin, marker))
			transcript__other(transcript, origin, "ftrace", "print", marker);
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
		u64 *buffer;

		if (strcmp(name, readers[i].name) != 0)
			continue;
		buffer = vec_at(&transcript->buffers, i);
		*buffer = *buffer ?: origin->buffer + 1ULL;
		return *buffer != origin->buffer + 1ULL ||
		       readers[i].read(transcript, origin, text);
	}
	transcript__other(transcript, origin, system, name, text);
	return true;
}
