// SPDX-License-Identifier: BSD-3-Clause
/* The limits of a container: its CPU quota and memory.high. */
#include <sys/mman.h>

#include "scene.h"

#define MIB (1L << 20)

static struct channel channel;

bool set_cgroup(const char *name, const char *value)
{
	char *path = text("%s/%s", getenv("SCENE_CGROUP"), name);
	int file = open(path, O_WRONLY | O_CLOEXEC);

	free(path);
	if (file < 0)
		return false;
	require(write(file, value, strlen(value)) > 0);
	close(file);
	return true;
}

void join_cgroup(void)
{
	/* This takes the place of nice -20, at which Linux 6.1 is slow to let siblings run. */
	if (set_cgroup("cpu.weight", "10000") || set_cgroup("cpu.shares", "262144"))
		require(!setpriority(PRIO_PROCESS, 0, 0));
	require(set_cgroup("cgroup.procs", "0"));
}

/* Both versions of cgroups. */
static void set_quota(int quota_ms, int period_ms)
{
	int quota = quota_ms * 1000 * slowness, period = period_ms * 1000 * slowness;

	if (set_cgroup("cpu.max", text("%d %d", quota, period)))
		return;
	require(set_cgroup("cpu.cfs_period_us", text("%d", period)));
	require(set_cgroup("cpu.cfs_quota_us", text("%d", quota)));
}

static void lift_quota(void)
{
	require(set_cgroup("cpu.max", "max") || set_cgroup("cpu.cfs_quota_us", "-1"));
}

static void impose_tight_quota(void)
{
	set_quota(2, 40);
}

static void compute_under_quota(int is_slow)
{
	compute_us(9000L * slowness);
	if (is_slow)
		lift_quota();
}

SCENE(quota, alone, .controller = "cpu")
{
	join_cgroup();
	serve(compute_under_quota, impose_tight_quota);
	TRUTH(.reason = "throttled");
}

static void work_alongside(void)
{
	take(&stage->go);
	compute_in("batch", 9000L * slowness);
}

static void impose_shared_quota(void)
{
	set_quota(8, 50);
}

static int sibling_count;

static void compute_with_siblings(int is_slow)
{
	for (int i = 0; is_slow && i < sibling_count; i++)
		sem_post(&stage->go);
	compute_under_quota(is_slow);
}

static void share_quota(int siblings, void (*impose)(void))
{
	join_cgroup();
	for (; sibling_count < siblings; sibling_count++)
		spawn_thread("sibling", work_alongside);
	serve(compute_with_siblings, impose);
	TRUTH(.reason = "throttled", .via = "sibling");
}

/* Mostly it is a sibling that is running when the quota ends. */
SCENE(quota, siblings, .controller = "cpu")
{
	share_quota(3, impose_shared_quota);
}

static void impose_quota_of_few_turns(void)
{
	set_quota(4, 30);
}

/* The turns of its siblings use up several periods, in none of which it runs. */
SCENE(quota, periods_without_a_turn, .controller = "cpu")
{
	share_quota(11, impose_quota_of_few_turns);
}

static void burn_quota(void)
{
	take(&stage->go);
	compute_in("batch", 12000L * slowness);
}

static void nap_under_quota(int is_slow)
{
	if (is_slow) {
		set_quota(2, 60);
		sem_post(&stage->go);
	}
	usleep(8000 * slowness);
	compute_under_quota(is_slow);
}

/* It wakes into a cgroup that is throttled already. */
SCENE(quota, spent_by_sidecar, .controller = "cpu")
{
	join_cgroup();
	spawn_process("sidecar", burn_quota);
	serve(nap_under_quota, NULL);
	TRUTH(.reason = "throttled", .via = "sidecar");
}

static void answer_under_quota(void)
{
	join_cgroup();
	sem_post(&stage->held);
	for (;;) {
		int is_slow = receive_byte(channel.far);

		begin("query");
		compute_under_quota(is_slow);
		end();
		send_byte(channel.far, 0);
	}
}

static void ask_peer(int is_slow)
{
	ask(channel.near, is_slow);
}

SCENE(quota, of_peer, .controller = "cpu")
{
	channel = open_unix(SOCK_STREAM);
	spawn_process("database", answer_under_quota);
	take(&stage->held);
	serve(ask_peer, impose_tight_quota);
	TRUTH(.reason = "thread", .culprit = "database", .root_reason = "throttled");
}

static char *heap;

static void fill_to_limit(void)
{
	heap = mmap(NULL, 256 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	require(heap != MAP_FAILED);
	madvise(heap, 256 * MIB, MADV_NOHUGEPAGE);
	memset(heap, 1, 16 * MIB);
	heap += 16 * MIB;
	set_cgroup("memory.swap.max", "0");
	require(set_cgroup("memory.high", "16M"));
}

static void grow(int is_slow)
{
	compute_us(1000);
	if (!is_slow)
		return;
	for (; delay_lasts(); heap += 4096)
		*heap = 1;
	require(set_cgroup("memory.high", "max"));
}

SCENE(memory, high, .controller = "memory")
{
	join_cgroup();
	serve(grow, fill_to_limit);
	TRUTH(.reason = "memory", .object = "memory.high");
}

static void grow_and_answer(void)
{
	join_cgroup();
	fill_to_limit();
	sem_post(&stage->held);
	for (;;) {
		grow(receive_byte(channel.far));
		send_byte(channel.far, 0);
	}
}

SCENE(memory, high_in_peer, .controller = "memory")
{
	channel = open_unix(SOCK_STREAM);
	spawn_process("cache", grow_and_answer);
	take(&stage->held);
	serve(ask_peer, NULL);
	TRUTH(.reason = "thread", .culprit = "cache", .root_reason = "memory",
	      .root_object = "memory.high");
}
