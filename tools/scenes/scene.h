/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A scene serves a run of requests, plants one cause in one of them, and prints the truth about it.
 *
 * All its threads share one CPU unless they move, and take precedence over the rest of the machine.
 * A process `bystander` spins there whenever they leave it free, so timers and packets land on it.
 */
#pragma once

#include <semaphore.h>
#include <stdbool.h>
#include <sys/socket.h>

#include "requests.h"

struct scene {
	const char *family, *name;
	void (*run)(void);
	/* Runs in a process that is not recorded. It calls be_ready(), and the scene then starts.
	 */
	void (*outsider)(void);
	/* The cgroup controller that the scene needs. */
	const char *controller;
	struct scene *next;
};

void add_scene(struct scene *scene);

#define SCENE(family_, name_, ...)                                                                \
	static void family_##_##name_(void);                                                      \
	static __attribute__((constructor)) void add_##family_##_##name_(void)                    \
	{                                                                                         \
		static struct scene scene = {                                                     \
			.family = #family_, .name = #name_, .run = family_##_##name_, __VA_ARGS__ \
		};                                                                                \
		add_scene(&scene);                                                                \
	}                                                                                         \
	static void family_##_##name_(void)

/* tools/exam describes the fields, in its class Truth. Texts are regular expressions. */
struct truth {
	const char *reason, *syscall, *object, *task, *says;
	const char *via, *culprit, *culprit_task, *root_reason, *root_object, *rival;
	long faults, calls, typical_calls;
	bool is_clean;
};

void tell_truth(const struct truth *truth);
#define TRUTH(...) tell_truth(&(struct truth){ __VA_ARGS__ })

/* What all the processes of a scene share, the outsider included. */
extern struct stage {
	sem_t ready, go, held, done;
	int cpu, other_cpu, port;
	volatile bool is_over;
} * stage;

/* How many times longer the planted delays are, for a slow machine. */
extern int slowness;

int delay_ms(void);
/* Each call within one planted delay from the first returns true. */
bool delay_lasts(void);
void restart_delay(void);
void compute_us(long us);
void compute_in(const char *task, long us);
/* Computes for the planted delay if it is slow, and else for half a millisecond. */
void step(const char *task, int is_slow);
void just_compute(int is_slow);
void take(sem_t *semaphore);

void move_to(int cpu);
void be_ready(void);
/* These return once the new thread has its name. All end with the scene. */
pthread_t spawn_thread(const char *name, void (*run)(void));
pid_t spawn_process(const char *name, void (*run)(void));
/* What is spawned between become_hog() and this is a hog from its start. */
void stop_hogging(void);
char *text(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* cgroups.c. tools/exam makes the scene's cgroup and removes it. */
void join_cgroup(void);
/* Writes to a file of that cgroup, and returns false if it has no such file. */
bool set_cgroup(const char *file, const char *value);

/* peers.c. A question is one byte, which says whether to answer slowly. */
struct channel {
	int near, far;
};

/* The first leaves a free port in the stage, and the second connects to that. */
int listen_at(const char *address, int type, int backlog);
int connect_to(const char *address, int type);
struct channel open_tcp(const char *address);
struct channel open_unix(int type);
void send_byte(int fd, int byte);
int receive_byte(int fd);
void ask(int fd, int is_slow);
/* Answers for ever, in a task unless that is NULL. */
void answer(int fd, const char *task);
/* The stage's port, as it ends an address. */
char *port_pattern(void);

/* disk.c. Syncs large writes for the planted delay. */
void flush_log(void);
