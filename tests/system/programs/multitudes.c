// SPDX-License-Identifier: BSD-3-Clause
/* Usage: multitudes SCENARIO COUNT. Has more of something than a small table would hold. */
#include <sys/syscall.h>
#include <sys/wait.h>

#include "support.h"

static long count;
static char *own_path;
static pthread_t main_thread;
static int ready[2], go[2];

static void barriers(void)
{
	long *objects = calloc(count, sizeof(*objects));

	for (long i = 0; i < count; i++)
		__itt_sync_create(&objects[i], NULL, NULL, __itt_attr_barrier);
	for (long i = 0; i < count; i++)
		__itt_sync_prepare(&objects[i]);
	free(objects);
}

static void *outlive_main_thread(void *is_first)
{
	char byte;

	require(!pthread_join(main_thread, NULL) && write(ready[1], "", 1) == 1);
	require(read(go[0], &byte, 1) == 0);
	if (is_first)
		execl(own_path, own_path, "after_exec", NULL);
	_exit(0);
}

/* Each child's main thread ends. Once all have, the first child's other thread calls exec. */
static void leaderless(void)
{
	char byte;

	main_thread = pthread_self();
	require(!pipe(ready) && !pipe(go));
	for (long i = 0; i < count; i++) {
		if (!must_fork()) {
			close(go[1]);
			start_thread(outlive_main_thread, i ? NULL : &count);
			syscall(SYS_exit, 0);
		}
		require(read(ready[0], &byte, 1) == 1);
	}
	close(go[1]);
	while (wait(NULL) > 0)
		continue;
}

static void after_exec(void)
{
	emit_tasks("after exec", 1);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = { { "barriers", barriers },
						     { "leaderless", leaderless },
						     { "after_exec", after_exec } };

	own_path = argv[0];
	count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	return run_scenario(argv[1], scenarios, sizeof(scenarios) / sizeof(*scenarios));
}
