// SPDX-License-Identifier: BSD-3-Clause
#include "record/capabilities.h"

#include <sys/syscall.h>

#include "record/tracer.h"

u64 capabilities__held(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

	syscall(SYS_capget, &header, sets);
	return (u64)sets[1].effective << 32 | sets[0].effective;
}

bool tracer__is_permitted(void)
{
	u64 held = capabilities__held(), needed = CAPABILITY(BPF) | CAPABILITY(PERFMON);

	return held & CAPABILITY(SYS_ADMIN) || (held & needed) == needed;
}
