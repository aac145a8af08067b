// SPDX-License-Identifier: BSD-3-Clause
#include "record/bpf/signals.h"

#include "util/base.h"

/* A program belongs to the first row that its name begins with. */
static const struct {
	const char *prefix;
	enum kernel_signal signal;
} owners[] = {
	{ "signal_packet", SIGNAL_PACKETS },	{ "signal_softirq", SIGNAL_PACKETS },
	{ "signal_timer", SIGNAL_TIMERS },	{ "signal_hrtimer", SIGNAL_TICKS },
	{ "signal_handler", SIGNAL_HANDLERS },	{ "signal_disk", SIGNAL_DISKS },
	{ "socket_state", SIGNAL_CONNECTIONS }, { "socket_", SIGNAL_SOCKETS },
	{ "old_socket_", SIGNAL_OLD_SOCKETS },	{ "page_socket_", SIGNAL_SENDPAGE },
};

/* SIGNALS for none. */
static enum kernel_signal signal_of(const struct bpf_program *program)
{
	for (size_t i = 0; i < ARRAY_SIZE(owners); i++)
		if (!strncmp(bpf_program__name(program), owners[i].prefix,
			     strlen(owners[i].prefix)))
			return owners[i].signal;
	return SIGNALS;
}

void signals__choose(struct bpf_program *program, const struct settings *settings,
		     const struct kernel_features *features, bool use_fentry)
{
	enum kernel_signal signal = signal_of(program);
	bool is_wanted;

	if (signal == SIGNALS)
		return;
	is_wanted = signal < SIGNAL_SOCKETS ? settings->sched_scope != SCHED_SCOPE_NONE
					    : settings->requests != REQUESTS_OFF;
	if (signal == SIGNAL_OLD_SOCKETS)
		is_wanted &= use_fentry && !features->has_signal[SIGNAL_SOCKETS];
	if (signal == SIGNAL_SENDPAGE)
		is_wanted &= use_fentry;
	bpf_program__set_autoload(program, is_wanted && features->has_signal[signal]);
}

void signals__list_missing(const struct bpf_object *object, bool is_missing[SIGNALS])
{
	struct bpf_program *program;

	for (int signal = 0; signal < SIGNALS; signal++)
		is_missing[signal] = true;
	bpf_object__for_each_program(program, object)
	{
		if (signal_of(program) != SIGNALS && bpf_program__autoload(program))
			is_missing[signal_of(program)] = false;
	}
	is_missing[SIGNAL_SOCKETS] &= is_missing[SIGNAL_OLD_SOCKETS];
}
