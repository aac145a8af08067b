// SPDX-License-Identifier: BSD-3-Clause
#include "cli/doctor_messages.h"

#include <sys/mman.h>
#include <sys/prctl.h>

#include "util/file.h"

#define MAX_MESSAGES_SIZE (64U << 20)

bool has_syscall_filter(void)
{
	return prctl(PR_GET_SECCOMP) > 0;
}

struct messages messages__divert(void)
{
	struct messages messages = { memfd_create("messages", MFD_CLOEXEC), dup(STDERR_FILENO) };

	if (messages.real_stderr >= 0)
		dup2(messages.file, STDERR_FILENO);
	return messages;
}

void messages__judge(struct messages *messages, check_vec *checks, const char *name, int err)
{
	size_t size = CLAMP(lseek(messages->file, 0, SEEK_END), 0, (off_t)MAX_MESSAGES_SIZE);
	char *text = xcalloc(1, size + 1), *cause, *fix;

	pread_fully(messages->file, text, size, 0);
	dup2(messages->real_stderr, STDERR_FILENO);
	close_fd(&messages->real_stderr);
	close_fd(&messages->file);
	if (getenv("SEATRACE_DEBUG"))
		fputs(text, stderr);
	cause = strstr(text, "seatrace: error: ");
	cause = cause ? cause + strlen("seatrace: error: ") : text + size;
	cause[strcspn(cause, "\n")] = '\0';
	fix = strstr(cause, "; ");
	if (fix)
		*fix = '\0';
	if (err) {
		checks__add(checks, name, VERDICT_FAILED, "%s", *cause ? cause : strerror(-err));
		if (err == -EPERM && has_syscall_filter())
			checks__advise(
				checks,
				"allow bpf and perf_event_open in the seccomp filter that this process runs under");
		else
			checks__advise(checks, "%s",
				       fix ? fix + 2
					   : "run 'seatrace record' for the whole message");
	}
	free(text);
}
