// SPDX-License-Identifier: BSD-3-Clause
/* Nobody wakes the request: it sleeps, or gives up on what does not come. */
#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>

#include "scene.h"

#define SLEPT .reason = "timer", .syscall = "clock_nanosleep", .object = "own timer"
#define TIMED_OUT .reason = "timer", .object = "time-?out"

static struct channel channel;
static int fd;

static int patience_ms(int is_slow)
{
	return is_slow ? delay_ms() : 1;
}

static struct timespec to_timespec(long long ns)
{
	return (struct timespec){ ns / (1000 * NS_PER_MS), ns % (1000 * NS_PER_MS) };
}

static void nap(int is_slow)
{
	usleep(patience_ms(is_slow) * 1000);
}

SCENE(timers, sleep)
{
	serve(nap, NULL);
	TRUTH(SLEPT);
}

static void retry(int is_slow)
{
	begin("retry");
	do {
		compute_us(100);
		usleep(4000);
	} while (is_slow && delay_lasts());
	end();
}

SCENE(timers, back_off)
{
	serve(retry, NULL);
	TRUTH(SLEPT, .task = "retry");
}

static void chatter(void)
{
	for (;;)
		ask(channel.near, false);
}

static void answer_chatter(void)
{
	answer(channel.far, NULL);
}

static void lower_priority(void)
{
	require(!setpriority(PRIO_PROCESS, 0, 19));
	chatter();
}

/* Packets go to and fro on its CPU all the while. */
SCENE(timers, sleep_amid_traffic)
{
	channel = open_tcp("127.0.0.1");
	spawn_process("client", lower_priority);
	spawn_process("database", answer_chatter);
	take_turns(1);
	serve(nap, NULL);
	TRUTH(SLEPT);
}

static void wait_for_timerfd(int is_slow)
{
	struct itimerspec when = { .it_value = to_timespec(patience_ms(is_slow) * NS_PER_MS) };

	require(!timerfd_settime(fd, 0, &when, NULL) && read(fd, &(long long){ 0 }, 8) == 8);
}

SCENE(timers, timerfd)
{
	fd = timerfd_create(CLOCK_MONOTONIC, 0);
	serve(wait_for_timerfd, NULL);
	TRUTH(.reason = "timer", .syscall = "read", .object = "own timer|timerfd");
}

static void give_up_poll(int is_slow)
{
	require(!poll(&(struct pollfd){ channel.near, POLLIN, 0 }, 1, patience_ms(is_slow)));
}

SCENE(timers, poll_expires)
{
	channel = open_tcp("127.0.0.1");
	serve(give_up_poll, NULL);
	TRUTH(TIMED_OUT, .syscall = "p?poll");
}

static void give_up_epoll(int is_slow)
{
	require(!epoll_wait(fd, &(struct epoll_event){ 0 }, 1, patience_ms(is_slow)));
}

SCENE(timers, epoll_expires)
{
	channel = open_tcp("127.0.0.1");
	fd = epoll_create1(0);
	require(!epoll_ctl(fd, EPOLL_CTL_ADD, channel.near,
			   &(struct epoll_event){ .events = EPOLLIN }));
	serve(give_up_epoll, NULL);
	TRUTH(TIMED_OUT, .syscall = "epoll_p?wait");
}

static void give_up_receiving(int is_slow)
{
	compute_us(1000);
	require(!is_slow || (recv(channel.near, &(char){ 0 }, 1, 0) < 0 && errno == EAGAIN));
}

/* Unlike the others, this time-out is on the kernel's timer wheel, as TCP's own timers are. */
SCENE(timers, socket_expires)
{
	struct timeval patience = { delay_ms() / 1000, delay_ms() % 1000 * 1000L };

	channel = open_tcp("127.0.0.1");
	require(!setsockopt(channel.near, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)));
	serve(give_up_receiving, NULL);
	TRUTH(TIMED_OUT, .syscall = "recvfrom");
}

static void give_up_semaphore(int is_slow)
{
	struct timespec until =
		to_timespec(clock_ns(CLOCK_REALTIME) + patience_ms(is_slow) * NS_PER_MS);

	require(sem_timedwait(&stage->go, &until) && errno == ETIMEDOUT);
}

SCENE(timers, futex_expires)
{
	serve(give_up_semaphore, NULL);
	TRUTH(TIMED_OUT, .syscall = "futex");
}

static void nap_evenly(int is_slow)
{
	usleep(12000 * slowness);
}

SCENE(clean, sleeps)
{
	serve(nap_evenly, NULL);
	TRUTH(.is_clean = true, .reason = "timer");
}
