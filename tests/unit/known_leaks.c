// SPDX-License-Identifier: BSD-3-Clause
/* libtraceevent 1.7 loses a token of 16 bytes or so when it refuses a damaged format. */
const char *__lsan_default_suppressions(void);

const char *__lsan_default_suppressions(void)
{
	return "leak:libtraceevent.so\n";
}
