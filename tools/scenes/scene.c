// SPDX-License-Identifier: BSD-3-Clause
/* Usage: scenes [FAMILY/NAME [outsider]]. With no argument it lists the scenes. */
#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "scene.h"

struct stage *stage;
int slowness = 1;
static struct scene *scenes, **last_scene = &scenes;
static pid_t children[16];
static size_t child_count;
static long long delay_end;

void add_scene(struct scene *scene)
{
	*last_scene = scene;
	last_scene = &scene->next;
}

char *text(const char *format, ...)
{
	va_list arguments;
	char *result;

	va_start(arguments, format);
	require(vasprintf(&result, format, arguments) >= 0);
	va_end(arguments);
	return result;
}

static void tell_text(const char *key, const char *value)
{
	if (value)
		tell("{\"truth\": {\"%s\": \"%s\"}}", key, value);
}

void tell_truth(const struct truth *truth)
{
	tell_text("reason", truth->reason);
	tell_text("syscall", truth->syscall);
	tell_text("object", truth->object);
	tell_text("task", truth->task);
	tell_text("says", truth->says);
	tell_text("via", truth->via);
	tell_text("culprit", truth->culprit);
	tell_text("culprit_task", truth->culprit_task);
	tell_text("root_reason", truth->root_reason);
	tell_text("root_object", truth->root_object);
	tell_text("rival", truth->rival);
	tell("{\"truth\": {\"faults\": %ld, \"calls\": %ld, \"typical_calls\": %ld, "
	     "\"is_clean\": %s}}",
	     truth->faults, truth->calls, truth->typical_calls, truth->is_clean ? "true" : "false");
}

int delay_ms(void)
{
	return DELAY_MS * slowness;
}

bool delay_lasts(void)
{
	long long now = clock_ns(CLOCK_MONOTONIC);

	if (!delay_end)
		delay_end = now + delay_ms() * NS_PER_MS;
	return now < delay_end;
}

void restart_delay(void)
{
	delay_end = 0;
}

/* To read this clock is a system call, so it is read seldom. */
void compute_us(long us)
{
	long long until = clock_ns(CLOCK_THREAD_CPUTIME_ID) + us * 1000;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < until)
		for (volatile int i = 0; i < 50000; i++)
			;
}

void compute_in(const char *task, long us)
{
	if (task)
		begin(task);
	compute_us(us);
	if (task)
		end();
}

void step(const char *task, int is_slow)
{
	compute_in(task, is_slow ? delay_ms() * 1000L : 500);
}

void just_compute(int is_slow)
{
	compute_us(1000);
}

void take(sem_t *semaphore)
{
	while (sem_wait(semaphore))
		require(errno == EINTR);
}

void move_to(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	require(!sched_setaffinity(0, sizeof(cpus), &cpus));
}

void be_ready(void)
{
	tell("{\"ready\": true}");
}

struct role {
	const char *name;
	void (*run)(void);
};

static void *play_role(void *argument)
{
	struct role role = *(struct role *)argument;

	take_name(role.name);
	sem_post(&stage->ready);
	role.run();
	return NULL;
}

pthread_t spawn_thread(const char *name, void (*run)(void))
{
	struct role role = { name, run };
	pthread_t thread = start_thread(play_role, &role);

	take(&stage->ready);
	return thread;
}

pid_t spawn_process(const char *name, void (*run)(void))
{
	pid_t child = must_fork();

	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		play_role(&(struct role){ name, run });
		_exit(0);
	}
	require(child_count < ARRAY_SIZE(children));
	children[child_count++] = child;
	take(&stage->ready);
	return child;
}

void stop_hogging(void)
{
	require(!sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 }));
}

static void end_children(void)
{
	for (size_t i = 0; i < child_count; i++) {
		/* A child that the scene has waited for has given up its id. */
		if (!waitpid(children[i], NULL, WNOHANG)) {
			kill(children[i], SIGKILL);
			waitpid(children[i], NULL, 0);
		}
	}
}

static void stand_by(void)
{
	/* A new session does not share the scene's precedence. */
	require(setsid() > 0 && !sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){ 0 }));
	begin("innocent");
	sem_post(&stage->held);
	while (!stage->is_over)
		;
	end();
}

/* The first process to come sets it up. The file is in memory, so that no cue waits for a disk. */
static void open_stage(void)
{
	int file = open(getenv("SCENE_STAGE") ?: "stage", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	bool is_new = lseek(file, 0, SEEK_END) == 0;
	cpu_set_t cpus;

	require(!ftruncate(file, sizeof(*stage)));
	stage = mmap(NULL, sizeof(*stage), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	require(stage != MAP_FAILED);
	if (!is_new)
		return;
	sem_init(&stage->ready, 1, 0);
	sem_init(&stage->go, 1, 0);
	sem_init(&stage->held, 1, 0);
	sem_init(&stage->done, 1, 0);
	stage->cpu = stage->other_cpu = sched_getcpu();
	require(!sched_getaffinity(0, sizeof(cpus), &cpus));
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &cpus) && cpu != stage->cpu)
			stage->other_cpu = cpu;
}

/* Two recorders may be starting or ending at once, but only one scene runs. */
static void wait_for_turn(void)
{
	const char *path = getenv("SCENE_TURN");

	require(!path || !flock(open(path, O_RDONLY | O_CLOEXEC), LOCK_EX));
}

/* The recorder shares the session, and would get in the way of the next scene. */
static void give_up_precedence(void)
{
	int session = open("/proc/self/autogroup", O_WRONLY | O_CLOEXEC);

	require(session < 0 || write(session, "0", 1) == 1);
}

static void play(const struct scene *scene, bool as_outsider)
{
	const char *factor = getenv("SCENE_SLOWNESS");
	pid_t bystander;

	if (factor)
		slowness = (int)strtol(factor, NULL, 10);
	if (!as_outsider)
		wait_for_turn();
	open_stage();
	move_to(stage->cpu);
	take_precedence();
	if (as_outsider) {
		scene->outsider();
		return;
	}
	take_name("server");
	test_domain();
	bystander = spawn_process("bystander", stand_by);
	take(&stage->held);
	scene->run();
	stage->is_over = true;
	waitpid(bystander, NULL, 0);
	end_children();
	give_up_precedence();
}

int main(int argc, char **argv)
{
	for (const struct scene *scene = scenes; scene; scene = scene->next) {
		char *name = text("%s/%s", scene->family, scene->name);
		bool is_chosen = argc > 1 && !strcmp(name, argv[1]);

		if (argc == 1)
			tell("{\"name\": \"%s\", \"has_outsider\": %s, \"controller\": \"%s\"}",
			     name, scene->outsider ? "true" : "false", scene->controller ?: "");
		free(name);
		if (is_chosen) {
			play(scene, argc > 2);
			return 0;
		}
	}
	require(argc == 1);
	return 0;
}
