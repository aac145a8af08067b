// SPDX-License-Identifier: BSD-3-Clause
#include "collector/folder_facts.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "collector/clock.h"
#include "collector/files.h"
#include "collector/settings.h"

static void add_command(struct text *facts)
{
	char *command;
	long size;

	text__add(facts, "command=");
	command = facts->bytes + facts->length;
	size = file__read("/proc/self/cmdline", command, TEXT_SIZE - 1 - facts->length);
	for (long i = 0; i < size - 1; i++)
		if (!command[i])
			command[i] = ' ';
}

static void add_facts(struct folder_process *process)
{
	struct utsname machine = {};
	struct stat pids = {};
	struct text facts = {};

	uname(&machine);
	stat("/proc/self/ns/pid", &pids);
	/* Each step past a NUL keeps it. */
	text__add(&facts, "name=%s", machine.nodename);
	facts.length++;
	text__add(&facts, "kernel=%s", machine.release);
	facts.length++;
	text__add(&facts, "machine=%s", machine.machine);
	facts.length++;
	text__add(&facts, "cpus=%u", get_nprocs());
	facts.length++;
	text__add(&facts, "pid_namespace=%u", (u32)pids.st_ino);
	facts.length++;
	text__add(&facts, "recorder=" SEATRACE_VERSION);
	facts.length++;
	text__add(&facts, "features=%s", settings.features);
	facts.length++;
	add_command(&facts);
	memcpy(process->facts, facts.bytes, sizeof(facts.bytes));
}

void folder_process__describe(struct folder_process *process)
{
	process->started = read_all_clocks();
	process->version = FOLDER_VERSION;
	process->clock = clock__kind();
	process->pid = getpid();
	process->parent_pid = getppid();
	file__read("/proc/self/comm", process->comm, sizeof(process->comm) - 1);
	*strchrnul(process->comm, '\n') = '\0';
	file__read("/proc/sys/kernel/random/boot_id", process->boot_id,
		   sizeof(process->boot_id) - 1);
	add_facts(process);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	memcpy(process->magic, FOLDER_MAGIC, sizeof(process->magic));
}
