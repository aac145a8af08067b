// SPDX-License-Identifier: BSD-3-Clause
#include "record/host/capabilities.h"

#include <fcntl.h>
#include <sys/syscall.h>

struct capability_sets {
	struct __user_cap_header_struct header;
	struct __user_cap_data_struct words[_LINUX_CAPABILITY_U32S_3];
};

static struct capability_sets read_sets(void)
{
	struct capability_sets sets = { .header.version = _LINUX_CAPABILITY_VERSION_3 };

	syscall(SYS_capget, &sets.header, sets.words);
	return sets;
}

u64 capabilities__lacking(u64 wanted)
{
	struct capability_sets sets = read_sets();

	return wanted & ~((u64)sets.words[1].effective << 32 | sets.words[0].effective);
}

u64 capabilities__lacking_for_bpf(void)
{
	/* The kernel takes CAP_SYS_ADMIN for either. */
	return capabilities__lacking(CAPABILITY(SYS_ADMIN))
		       ? capabilities__lacking(CAPABILITY(BPF) | CAPABILITY(PERFMON))
		       : 0;
}

/* The link is guarded as ptrace is, like the mappings. */
bool capabilities__is_process_hidden(pid_t thread)
{
	char *path = xasprintf("/proc/%d/root", thread);
	int fd = open(path, O_PATH | O_CLOEXEC);
	bool refused = fd < 0 && (errno == EACCES || errno == EPERM);

	close_fd(&fd);
	free(path);
	return refused;
}

u64 capabilities__lacking_for_process(pid_t thread)
{
	char *environment = xasprintf("/proc/%d/environ", thread);
	u64 wanted = 0;

	if (capabilities__is_process_hidden(thread))
		wanted |= CAPABILITY(SYS_PTRACE);
	if (faccessat(AT_FDCWD, environment, R_OK, AT_EACCESS) && errno == EACCES)
		wanted |= CAPABILITY(DAC_READ_SEARCH);
	free(environment);
	return capabilities__lacking(wanted);
}

struct capability_names capabilities__names(u64 set)
{
	static const struct {
		u64 bit;
		const char *name;
	} known[] = {
		{ CAPABILITY(BPF), "CAP_BPF" },
		{ CAPABILITY(PERFMON), "CAP_PERFMON" },
		{ CAPABILITY(SYS_ADMIN), "CAP_SYS_ADMIN" },
		{ CAPABILITY(SYS_PTRACE), "CAP_SYS_PTRACE" },
		{ CAPABILITY(DAC_READ_SEARCH), "CAP_DAC_READ_SEARCH" },
		{ CAPABILITY(CHECKPOINT_RESTORE), "CAP_CHECKPOINT_RESTORE" },
		{ CAPABILITY(SYSLOG), "CAP_SYSLOG" },
	};
	struct capability_names names = {};
	char *end = names.text;

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (!(set & known[i].bit))
			continue;
		set &= ~known[i].bit;
		if (end > names.text)
			end = stpcpy(end, set ? ", " : " and ");
		end = stpcpy(end, known[i].name);
	}
	return names;
}

int capabilities__withhold(void)
{
	struct capability_sets sets = read_sets();
	bool changed = false;

	/* The ambient set goes with the inheritable one. Root gets its own anew at exec. */
	for (size_t i = 0; i < ARRAY_SIZE(sets.words); i++) {
		struct __user_cap_data_struct *word = &sets.words[i];

		changed |= word->inheritable || (geteuid() && word->permitted);
		word->inheritable = 0;
		if (geteuid())
			word->effective = word->permitted = 0;
	}
	return changed && syscall(SYS_capset, &sets.header, sets.words) ? -errno : 0;
}
