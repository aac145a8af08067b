// SPDX-License-Identifier: BSD-3-Clause
/* Does what its arguments say, in order: each is VERB, VERB:TEXT or VERB:TEXT:COUNT. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "support.h"

static const char *text;
static long count;
static char **rest;

static void tasks(void)
{
	errno = EDOM;
	emit_tasks(text, count);
	require(errno == EDOM);
}

static void *tasks_in_thread(void *result)
{
	__itt_thread_set_name(text);
	tasks();
	return result;
}

static void thread(void)
{
	pthread_join(start_thread(tasks_in_thread, NULL), NULL);
}

static void threads(void)
{
	pthread_t all[8];

	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		all[i] = start_thread(tasks_in_thread, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		pthread_join(all[i], NULL);
}

/* A thread that lives on, and emits `count` tasks whenever it is asked to. */
static pthread_barrier_t turn;

static void *help(void *result)
{
	for (;;) {
		pthread_barrier_wait(&turn);
		tasks();
		pthread_barrier_wait(&turn);
	}
	return result;
}

static void helper(void)
{
	static int is_started;

	if (!is_started++) {
		pthread_barrier_init(&turn, NULL, 2);
		start_thread(help, NULL);
	}
	pthread_barrier_wait(&turn);
	pthread_barrier_wait(&turn);
}

static void *join_crowd(void *result)
{
	emit_tasks(text, 1);
	pthread_barrier_wait(&turn);
	return result;
}

/* `count` threads that all record at one time. */
static void crowd(void)
{
	pthread_attr_t attributes;
	pthread_t member;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 1 << 18);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_barrier_init(&turn, NULL, count + 1);
	for (long i = 0; i < count; i++)
		require(!pthread_create(&member, &attributes, join_crowd, NULL));
	pthread_barrier_wait(&turn);
}

static volatile sig_atomic_t handled;

static void on_alarm(int number)
{
	emit_tasks("handler", 1);
	handled += number == SIGALRM;
}

/* Emits tasks and new names until a signal handler has emitted `count` of its own. */
static void interrupted(void)
{
	char name[32];
	long rounds;

	handle("handler");
	test_domain();
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm, .sa_flags = SA_RESTART },
		  NULL);
	ualarm(100, 100);
	for (rounds = 0; handled < count; rounds++) {
		snprintf(name, sizeof(name), "%ld", rounds);
		handle(name);
		emit_tasks(text, 100);
	}
	signal(SIGALRM, SIG_IGN);
	tell("{\"%s\": %ld, \"handler\": %d}", text, rounds * 100, handled);
}

static void die(void)
{
	kill(getpid(), SIGKILL);
}

static void run_child(pid_t child)
{
	int status;

	if (!child) {
		__itt_thread_set_name(text);
		tasks();
		die();
	}
	require(waitpid(child, &status, 0) == child && WTERMSIG(status) == SIGKILL);
}

static void child(void)
{
	run_child(must_fork());
}

static void raw_child(void)
{
	run_child((pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
}

static void exec_rest(void)
{
	require(execv("/proc/self/exe", rest) != -1);
}

static void distinct_names(void)
{
	char name[64];

	for (long i = 0; i < count; i++) {
		snprintf(name, sizeof(name), "%s %ld", text, i);
		emit_tasks(name, 1);
	}
}

static void in_domain(void)
{
	__itt_domain *domain = __itt_domain_create(text);

	__itt_task_begin(domain, __itt_null, __itt_null, handle(text));
	__itt_task_end(domain);
}

static void command(const char *key)
{
	__itt_metadata_str_add(test_domain(), __itt_null, handle(key), text, 0);
}

static void cut(void)
{
	command("__sea_cut");
}

static void folder(void)
{
	command("__sea_set_folder");
}

static void ring(void)
{
	command("__sea_set_ring");
}

static void nap(void)
{
	usleep(count * 1000);
}

/* Tells of the times just outside and just inside a task's two ends. */
static void timed(void)
{
	long long times[4];

	times[0] = clock_ns(CLOCK_MONOTONIC);
	begin(text);
	times[1] = clock_ns(CLOCK_MONOTONIC);
	nap();
	times[2] = clock_ns(CLOCK_MONOTONIC);
	end();
	times[3] = clock_ns(CLOCK_MONOTONIC);
	tell("{\"least\": %lld, \"most\": %lld}", times[2] - times[1], times[3] - times[0]);
}

static void begin_task(void)
{
	begin(text);
}

static void resume(void)
{
	__itt_resume();
}

static void classes(void)
{
	__itt_heap_function function = __itt_heap_function_create("malloc", "test");
	void *block = &count;

	begin("classes");
	__itt_sync_prepare(block);
	__itt_sync_acquired(block);
	__itt_sync_releasing(block);
	__itt_heap_allocate_begin(function, 24, 0);
	__itt_heap_allocate_end(function, &block, 24, 0);
	end();
}

static void function_task(void)
{
	__itt_task_begin_fn(test_domain(), __itt_null, __itt_null, function_task);
	end();
}

/* As a daemon does. The file then stands where any descriptor of the collector's was. */
static void reuse_descriptors(void)
{
	require(!close_range(3, ~0U, 0));
	for (int i = 0; i < 16; i++)
		require(open(text, O_RDWR | O_CREAT, 0600) >= 0);
}

static void limit(int resource)
{
	struct rlimit value;

	getrlimit(resource, &value);
	value.rlim_cur = count;
	require(!setrlimit(resource, &value));
}

static void limit_descriptors(void)
{
	limit(RLIMIT_NOFILE);
}

static void limit_file_size(void)
{
	limit(RLIMIT_FSIZE);
}

static void wait_for_line(void)
{
	tell("{\"secure\": %lu}", getauxval(AT_SECURE));
	getchar();
}

static void forever(void)
{
	tasks();
	tell("{}");
	for (;;)
		tasks();
}

/* Emits a task every 0.2 ms or so, until there is input. */
static void steady(void)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	long done;

	count = 1;
	tell("{}");
	for (done = 0; !ppoll(&input, 1, &(struct timespec){ .tv_nsec = 200000 }, NULL); done++)
		tasks();
	getchar();
	tell("{\"count\": %ld}", done);
}

static void close_everything(void)
{
	require(!close_range(0, ~0U, 0));
}

static void change_user(void)
{
	require(!setuid(count));
}

static void change_root(void)
{
	require(!chroot(text) && !chdir("/"));
}

/* From here on, a system call whose number is not in the list kills the process. */
static void allow_only(void)
{
	struct sock_filter code[256] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
	};
	struct sock_fprog filter = { .len = 1, .filter = code };

	for (char *at = (char *)text; *at; at += *at == ',') {
		require(filter.len + 3U <= ARRAY_SIZE(code));
		code[filter.len++] =
			(struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, strtol(at, &at, 10), 0, 1);
		code[filter.len++] = (struct sock_filter)BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW);
	}
	code[filter.len++] = (struct sock_filter)BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS);
	require(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	require(!syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter));
}

static void *use_plugin(void *round)
{
	void *plugin = dlopen(text, RTLD_NOW);

	require(plugin);
	((void (*)(long))dlsym(plugin, "plugin_run"))((long)round);
	require(!dlclose(plugin) && !dlopen(text, RTLD_NOW | RTLD_NOLOAD));
	return NULL;
}

/* Loads, runs and unloads a plugin `count` times, by turns here and in a thread that then ends. */
static void plugins(void)
{
	for (long i = 0; i < count; i++) {
		if (i % 2)
			pthread_join(start_thread(use_plugin, (void *)i), NULL);
		else
			use_plugin((void *)i);
	}
}

int main(int argc, char **argv)
{
	static const struct scenario verbs[] = {
		{ "tasks", tasks },
		{ "thread", thread },
		{ "threads", threads },
		{ "helper", helper },
		{ "kill", die },
		{ "crowd", crowd },
		{ "interrupted", interrupted },
		{ "fork", child },
		{ "clone", raw_child },
		{ "exec", exec_rest },
		{ "names", distinct_names },
		{ "domain", in_domain },
		{ "cut", cut },
		{ "folder", folder },
		{ "ring", ring },
		{ "nap", nap },
		{ "timed", timed },
		{ "resume", resume },
		{ "begin", begin_task },
		{ "end", end },
		{ "classes", classes },
		{ "function", function_task },
		{ "reuse", reuse_descriptors },
		{ "nofile", limit_descriptors },
		{ "fsize", limit_file_size },
		{ "wait", wait_for_line },
		{ "forever", forever },
		{ "steady", steady },
		{ "close", close_everything },
		{ "user", change_user },
		{ "chroot", change_root },
		{ "allow", allow_only },
		{ "plugin", plugins },
	};

	for (rest = argv + 1; rest < argv + argc; rest++) {
		char word[2048], *at = word;

		snprintf(word, sizeof(word), "%s", *rest);
		strsep(&at, ":");
		text = strsep(&at, ":");
		count = at ? strtol(at, NULL, 10) : 0;
		require(!run_scenario(word, verbs, ARRAY_SIZE(verbs)));
	}
	return 0;
}
