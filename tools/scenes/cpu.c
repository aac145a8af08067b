// SPDX-License-Identifier: BSD-3-Clause
/* The request is ready to run, and others have its CPU. */
#include <sys/wait.h>

#include "scene.h"

#define COMPILERS 50
#define POOL_THREADS 8
#define CROWD 12

static void meet_rival(int is_slow)
{
	if (is_slow)
		sem_post(&stage->go);
	compute_us(1000);
}

static void hog_cpu(const char *task)
{
	take(&stage->go);
	step(task, true);
}

static void compress(void)
{
	hog_cpu("compress");
}

SCENE(cpu, process)
{
	become_hog();
	spawn_process("backup", compress);
	stop_hogging();
	serve(meet_rival, NULL);
	TRUTH(.reason = "cpu_taken", .culprit = "backup", .culprit_task = "compress");
}

SCENE(cpu, own_thread)
{
	become_hog();
	spawn_thread("log-rotate", compress);
	stop_hogging();
	serve(meet_rival, NULL);
	TRUTH(.reason = "cpu_taken", .culprit = "log-rotate", .culprit_task = "compress");
}

static void run_cron_job(void)
{
	take_name("updatedb");
	become_hog();
	be_ready();
	hog_cpu(NULL);
}

SCENE(cpu, outsider, .outsider = run_cron_job)
{
	serve(meet_rival, NULL);
	TRUTH(.reason = "cpu_taken", .culprit = "updatedb");
}

static void run_build(void)
{
	take_name("make");
	become_hog();
	be_ready();
	take(&stage->go);
	for (int i = 0; i < COMPILERS; i++) {
		if (!must_fork()) {
			take_name("cc1");
			compute_us(delay_ms() * 1000L / COMPILERS);
			_exit(0);
		}
		wait(NULL);
	}
}

SCENE(cpu, short_processes, .outsider = run_build)
{
	serve(meet_rival, NULL);
	TRUTH(.reason = "cpu_taken", .culprit = "cc1|make");
}

static void encode(void)
{
	take(&stage->go);
	compute_in("encode", delay_ms() * 1000L / POOL_THREADS);
}

static void run_pool(void)
{
	become_hog();
	take(&stage->done);
	for (int i = 0; i < POOL_THREADS; i++)
		spawn_thread(text("encoder-%d", i), encode);
	sem_post(&stage->held);
	pause();
}

static void meet_pool(int is_slow)
{
	if (is_slow) {
		/* Or the first of them would run before the others are woken. */
		take_turns(3);
		for (int i = 0; i < POOL_THREADS; i++)
			sem_post(&stage->go);
		take_turns(1);
	}
	compute_us(1000);
}

SCENE(cpu, thread_pool)
{
	spawn_process("encoder", run_pool);
	/* One process at a time may spawn. */
	sem_post(&stage->done);
	take(&stage->held);
	serve(meet_pool, NULL);
	TRUTH(.reason = "cpu_taken", .culprit = "encoder.*");
}

static void index_documents(void)
{
	take(&stage->go);
	begin("index");
	while (sem_trywait(&stage->done))
		compute_us(100);
	end();
}

static void share_with_crowd(int is_slow)
{
	for (int i = 0; is_slow && i < CROWD; i++)
		sem_post(&stage->go);
	compute_us(12000L * slowness);
	for (int i = 0; is_slow && i < CROWD; i++)
		sem_post(&stage->done);
}

/* No priorities: the scheduler shares the CPU fairly among too many. */
SCENE(cpu, oversubscribed)
{
	for (int i = 0; i < CROWD; i++)
		spawn_thread("indexer", index_documents);
	serve(share_with_crowd, NULL);
	TRUTH(.reason = "cpu_taken", .culprit = "indexer");
}

static void compress_elsewhere(void)
{
	move_to(stage->other_cpu);
	take(&stage->go);
	step("compress", true);
}

static void parse_beside_rival(int is_slow)
{
	if (is_slow)
		sem_post(&stage->go);
	step("parse", is_slow);
}

/* A burst at the very same time, but on another CPU. */
SCENE(cpu, innocent_burst)
{
	spawn_process("backup", compress_elsewhere);
	serve(parse_beside_rival, NULL);
	TRUTH(.reason = "work", .task = "parse");
}
