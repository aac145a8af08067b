// SPDX-License-Identifier: BSD-3-Clause
/* The request waits for another process or thread: by pipes, Unix sockets, or for its end. */
#include <sys/eventfd.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "scene.h"

#define PEER_WORKED \
	.reason = "thread", .culprit = "peer", .culprit_task = "render", .root_reason = "work"

static int questions[2], answers[2];
static struct channel channel;

static void answer_by_pipe(void)
{
	for (;;) {
		step("render", receive_byte(questions[0]));
		send_byte(answers[1], 0);
	}
}

static void ask_by_pipe(int is_slow)
{
	send_byte(questions[1], is_slow);
	receive_byte(answers[0]);
}

SCENE(ipc, pipe)
{
	require(!pipe(questions) && !pipe(answers));
	spawn_process("peer", answer_by_pipe);
	serve(ask_by_pipe, NULL);
	TRUTH(PEER_WORKED, .syscall = "read", .object = "pipe");
}

static char log_lines[1 << 17];

static void read_log_late(void)
{
	take(&stage->go);
	step("render", true);
	while (read(questions[0], log_lines, sizeof(log_lines)) > 0)
		;
}

static void write_log(int is_slow)
{
	compute_us(1000);
	if (is_slow)
		sem_post(&stage->go);
	require(write(questions[1], log_lines, is_slow ? sizeof(log_lines) : 80) > 0);
}

/* Whoever reads its standard output has fallen behind. */
SCENE(ipc, full_pipe)
{
	require(!pipe(questions) && fcntl(questions[1], F_SETPIPE_SZ, 4096) > 0);
	spawn_process("peer", read_log_late);
	serve(write_log, NULL);
	TRUTH(PEER_WORKED, .syscall = "write", .object = "pipe");
}

static void answer_by_eventfd(void)
{
	eventfd_t value;

	while (!eventfd_read(channel.far, &value)) {
		step("render", value > 1);
		eventfd_write(channel.near, 1);
	}
}

static void ask_by_eventfd(int is_slow)
{
	eventfd_write(channel.far, 1 + is_slow);
	eventfd_read(channel.near, &(eventfd_t){ 0 });
}

SCENE(ipc, eventfd)
{
	channel = (struct channel){ eventfd(0, 0), eventfd(0, 0) };
	spawn_thread("peer", answer_by_eventfd);
	serve(ask_by_eventfd, NULL);
	TRUTH(PEER_WORKED, .syscall = "read", .object = "eventfd");
}

static void answer_by_socket(void)
{
	answer(channel.far, "render");
}

static void ask_by_socket(int is_slow)
{
	ask(channel.near, is_slow);
}

SCENE(ipc, unix_stream)
{
	channel = open_unix(SOCK_STREAM);
	spawn_process("peer", answer_by_socket);
	serve(ask_by_socket, NULL);
	TRUTH(PEER_WORKED, .syscall = "read", .object = "unix");
}

SCENE(ipc, unix_datagram)
{
	channel = open_unix(SOCK_DGRAM);
	spawn_process("peer", answer_by_socket);
	serve(ask_by_socket, NULL);
	TRUTH(PEER_WORKED, .syscall = "read", .object = "unix");
}

static const struct sockaddr_un socket_path = { AF_UNIX, "fpm.sock" };

static void run_unix_daemon(void)
{
	int listener = socket(AF_UNIX, SOCK_STREAM, 0);

	take_name("php-fpm");
	require(!bind(listener, &socket_path, sizeof(socket_path)) && !listen(listener, 1));
	be_ready();
	answer(accept(listener, NULL, NULL), NULL);
}

SCENE(ipc, unix_outsider, .outsider = run_unix_daemon)
{
	channel.near = socket(AF_UNIX, SOCK_STREAM, 0);
	require(!connect(channel.near, &socket_path, sizeof(socket_path)));
	serve(ask_by_socket, NULL);
	TRUTH(.reason = "thread", .syscall = "read", .object = "fpm.sock", .culprit = "php-fpm",
	      .root_reason = "work");
}

static void run_converter(int is_slow)
{
	pid_t child = must_fork();

	if (!child) {
		take_name("convert");
		step(NULL, is_slow);
		_exit(0);
	}
	waitpid(child, NULL, 0);
}

SCENE(children, works)
{
	serve(run_converter, NULL);
	TRUTH(.reason = "thread", .syscall = "wait4", .object = "child", .culprit = "convert",
	      .root_reason = "work");
}

static void run_script(int is_slow)
{
	require(!system(text("sleep %f; true", is_slow ? delay_ms() / 1e3 : 0)));
}

SCENE(children, script_sleeps)
{
	serve(run_script, NULL);
	TRUTH(.reason = "thread", .syscall = "wait4", .object = "child", .via = "sh",
	      .culprit = "sleep", .root_reason = "timer", .root_object = "own timer");
}

static void *resize(void *is_slow)
{
	take_name("resizer");
	step("resize", *(int *)is_slow);
	return NULL;
}

static void join_resizer(int is_slow)
{
	pthread_join(start_thread(resize, &is_slow), NULL);
}

SCENE(children, joined_thread)
{
	serve(join_resizer, NULL);
	TRUTH(.reason = "thread", .syscall = "futex", .culprit = "resizer",
	      .culprit_task = "resize", .root_reason = "work");
}
