// SPDX-License-Identifier: BSD-3-Clause
/* The request waits for a peer on this machine, over TCP or UDP, or for TCP itself. */
#include <liburing.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "scene.h"

#define LOOPBACK "127.0.0.1"
#define ROWS 10
#define WAITS_FOR_PEER .reason = "thread", .object = port_pattern()
#define DATABASE_WORKED .culprit = "database", .culprit_task = "query", .root_reason = "work"

static struct channel channel, upstream, idle;

static void run_database(void)
{
	answer(channel.far, "query");
}

static void ask_peer(int is_slow)
{
	ask(channel.near, is_slow);
}

static void serve_over_tcp(const char *address, void (*peer)(void), void (*request)(int))
{
	channel = open_tcp(address);
	spawn_process("database", peer);
	serve(request, NULL);
}

SCENE(network, tcp)
{
	serve_over_tcp(LOOPBACK, run_database, ask_peer);
	TRUTH(WAITS_FOR_PEER, .syscall = "read", DATABASE_WORKED);
}

SCENE(network, tcp6)
{
	serve_over_tcp("::1", run_database, ask_peer);
	TRUTH(WAITS_FOR_PEER, .syscall = "read", DATABASE_WORKED);
}

static void run_database_elsewhere(void)
{
	move_to(stage->other_cpu);
	run_database();
}

SCENE(network, other_cpu)
{
	serve_over_tcp(LOOPBACK, run_database_elsewhere, ask_peer);
	TRUTH(WAITS_FOR_PEER, .syscall = "read", DATABASE_WORKED);
}

static int accept_as_outsider(void)
{
	int listener = listen_at(LOOPBACK, SOCK_STREAM, 1);

	take_name("memcached");
	be_ready();
	return accept(listener, NULL, NULL);
}

static void run_busy_daemon(void)
{
	answer(accept_as_outsider(), NULL);
}

SCENE(network, outsider_works, .outsider = run_busy_daemon)
{
	channel.near = connect_to(LOOPBACK, SOCK_STREAM);
	serve(ask_peer, NULL);
	TRUTH(WAITS_FOR_PEER, .syscall = "read", .culprit = "memcached", .root_reason = "work");
}

static void run_sleepy_daemon(void)
{
	for (int fd = accept_as_outsider();; send_byte(fd, 0))
		usleep(receive_byte(fd) ? delay_ms() * 1000 : 500);
}

SCENE(network, outsider_sleeps, .outsider = run_sleepy_daemon)
{
	channel.near = connect_to(LOOPBACK, SOCK_STREAM);
	serve(ask_peer, NULL);
	TRUTH(WAITS_FOR_PEER, .syscall = "read", .culprit = "memcached", .root_reason = "timer");
}

static void run_resolver(void)
{
	for (;;) {
		struct sockaddr_in client;
		socklen_t size = sizeof(client);
		char is_slow;

		require(recvfrom(channel.far, &is_slow, 1, 0, &client, &size) == 1);
		step("lookup", is_slow);
		require(sendto(channel.far, "", 1, 0, &client, size) == 1);
	}
}

SCENE(network, udp)
{
	channel.far = listen_at(LOOPBACK, SOCK_DGRAM, 0);
	channel.near = connect_to(LOOPBACK, SOCK_DGRAM);
	spawn_process("resolver", run_resolver);
	serve(ask_peer, NULL);
	TRUTH(WAITS_FOR_PEER, .syscall = "read", .culprit = "resolver", .culprit_task = "lookup",
	      .root_reason = "work");
}

static void stream_rows(void)
{
	require(!setsockopt(channel.far, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)));
	for (;;) {
		int is_slow = receive_byte(channel.far);

		begin("query");
		for (int i = 0; i < ROWS; i++) {
			compute_us(is_slow ? delay_ms() * 1000L / ROWS : 50);
			send_byte(channel.far, 0);
		}
		end();
	}
}

static void read_rows(int is_slow)
{
	send_byte(channel.near, is_slow);
	for (int i = 0; i < ROWS; i++)
		receive_byte(channel.near);
}

SCENE(network, trickle)
{
	serve_over_tcp(LOOPBACK, stream_rows, read_rows);
	TRUTH(WAITS_FOR_PEER, .syscall = "read", DATABASE_WORKED);
}

static char body[1 << 19];

static void read_late(void)
{
	take(&stage->go);
	step("query", true);
	while (read(channel.far, body, sizeof(body)) > 0)
		;
}

static void upload(int is_slow)
{
	compute_us(1000);
	if (is_slow) {
		require(!setsockopt(channel.near, SOL_SOCKET, SO_SNDBUF, &(int){ 1 << 16 },
				    sizeof(int)));
		sem_post(&stage->go);
	}
	require(write(channel.near, body, is_slow ? sizeof(body) : 80) > 0);
}

SCENE(network, slow_reader)
{
	serve_over_tcp(LOOPBACK, read_late, upload);
	TRUTH(WAITS_FOR_PEER, .syscall = "write", DATABASE_WORKED);
}

static void run_proxy(void)
{
	for (;;) {
		ask(upstream.near, receive_byte(channel.far));
		send_byte(channel.far, 0);
	}
}

/* Puts an unmarked proxy in front of whoever answers on the channel. */
static void add_proxy(const char *name, struct channel front)
{
	upstream = channel;
	channel = front;
	spawn_process(name, run_proxy);
}

SCENE(network, three_hops)
{
	channel = open_tcp(LOOPBACK);
	spawn_process("database", run_database);
	add_proxy("pooler", open_unix(SOCK_STREAM));
	add_proxy("sidecar", open_tcp(LOOPBACK));
	serve(ask_peer, NULL);
	TRUTH(WAITS_FOR_PEER, .syscall = "read", .via = "sidecar|pooler", DATABASE_WORKED);
}

SCENE(network, twelve_hops)
{
	channel = open_tcp(LOOPBACK);
	spawn_process("database", run_database);
	for (int i = 1; i < 12; i++)
		add_proxy(text("service-%d", i), open_tcp(LOOPBACK));
	serve(ask_peer, NULL);
	TRUTH(WAITS_FOR_PEER, .syscall = "read", .via = "service-.*", DATABASE_WORKED);
}

/* Two new namespaces, joined to each other and to nothing else. */
static void open_over_veth(int type, bool has_bridge)
{
	int far_side;

	require(!unshare(CLONE_NEWNET));
	far_side = open("/proc/self/ns/net", O_RDONLY);
	require(!unshare(CLONE_NEWNET));
	require(!system(text("ip link add %s type veth peer name far netns /proc/self/fd/%d",
			     has_bridge ? "port" : "near", far_side)));
	if (has_bridge)
		require(!system("ip link add near type bridge && ip link set port master near up"));
	require(!system("ip address add 192.0.2.1/24 dev near && ip link set near up"));
	channel.near = open("/proc/self/ns/net", O_RDONLY);
	require(!setns(far_side, CLONE_NEWNET));
	require(!system("ip address add 192.0.2.2/24 dev far && ip link set far up"));
	channel.far = listen_at("192.0.2.2", type, 1);
	require(!setns(channel.near, CLONE_NEWNET));
	channel.near = connect_to("192.0.2.2", type);
	if (type == SOCK_STREAM)
		channel.far = accept(channel.far, NULL, NULL);
}

static void ask_over_veth(bool has_bridge)
{
	open_over_veth(SOCK_STREAM, has_bridge);
	spawn_process("database", run_database);
	serve(ask_peer, NULL);
	TRUTH(WAITS_FOR_PEER, .syscall = "read", DATABASE_WORKED);
}

SCENE(network, veth_tcp)
{
	ask_over_veth(false);
}

/* As a host reaches its containers. */
SCENE(devices, bridge)
{
	ask_over_veth(true);
}

static int tunnel;

static void run_tunnel(void)
{
	for (char packet[64] = { 0x45 };; sem_post(&stage->done)) {
		step("decrypt", receive_byte(channel.far));
		require(write(tunnel, packet, sizeof(packet)) > 0);
	}
}

static void ask_tunnel(int is_slow)
{
	send_byte(channel.near, is_slow);
	take(&stage->done);
}

/* The thread that ends the wait has just delivered a packet from outside, which ends nothing. */
SCENE(devices, tunnel)
{
	struct ifreq device = { .ifr_name = "tunnel", .ifr_flags = IFF_TUN | IFF_NO_PI };

	require(!unshare(CLONE_NEWNET));
	tunnel = open("/dev/net/tun", O_RDWR | O_CLOEXEC);
	require(!ioctl(tunnel, TUNSETIFF, &device) && !system("ip link set tunnel up"));
	channel = open_unix(SOCK_STREAM);
	spawn_thread("vpn", run_tunnel);
	serve(ask_tunnel, NULL);
	TRUTH(.reason = "thread", .culprit = "vpn", .culprit_task = "decrypt");
}

SCENE(network, veth_udp)
{
	open_over_veth(SOCK_DGRAM, false);
	spawn_process("resolver", run_resolver);
	serve(ask_peer, NULL);
	TRUTH(WAITS_FOR_PEER, .syscall = "read", .culprit = "resolver", .culprit_task = "lookup",
	      .root_reason = "work");
}

/* Each of these also watches a connection on which nothing comes, and lists it first. */

static void (*wait_for_answer)(void);

static void ask_and_wait(int is_slow)
{
	send_byte(channel.near, is_slow);
	wait_for_answer();
	receive_byte(channel.near);
}

static void multiplex(void (*wait)(void))
{
	wait_for_answer = wait;
	idle = open_tcp(LOOPBACK);
	serve_over_tcp(LOOPBACK, run_database, ask_and_wait);
}

static void wait_in_poll(void)
{
	struct pollfd fds[] = { { idle.near, POLLIN, 0 }, { channel.near, POLLIN, 0 } };

	require(poll(fds, ARRAY_SIZE(fds), 30000) == 1);
}

SCENE(polling, poll)
{
	multiplex(wait_in_poll);
	TRUTH(WAITS_FOR_PEER, .syscall = "p?poll", DATABASE_WORKED);
}

static void wait_in_select(void)
{
	fd_set fds;

	FD_ZERO(&fds);
	FD_SET(idle.near, &fds);
	FD_SET(channel.near, &fds);
	require(select(channel.near + 1, &fds, NULL, NULL, NULL) == 1);
}

SCENE(polling, select)
{
	multiplex(wait_in_select);
	TRUTH(WAITS_FOR_PEER, .syscall = "select|pselect6", DATABASE_WORKED);
}

static int epoll_timeout_ms = -1;

static void wait_in_epoll(void)
{
	static int epoll;
	struct epoll_event event = { .events = EPOLLIN };

	if (!epoll) {
		epoll = epoll_create1(0);
		require(!epoll_ctl(epoll, EPOLL_CTL_ADD, idle.near, &event));
		require(!epoll_ctl(epoll, EPOLL_CTL_ADD, channel.near, &event));
	}
	while (epoll_wait(epoll, &event, 1, epoll_timeout_ms) < 1)
		;
}

SCENE(polling, epoll)
{
	multiplex(wait_in_epoll);
	TRUTH(WAITS_FOR_PEER, .syscall = "epoll_p?wait", DATABASE_WORKED);
}

/* An event loop's tick ends all its sleeps but the last. */
SCENE(polling, epoll_with_tick)
{
	epoll_timeout_ms = 15 * slowness;
	multiplex(wait_in_epoll);
	TRUTH(WAITS_FOR_PEER, .syscall = "epoll_p?wait", DATABASE_WORKED);
}

static struct io_uring ring;

static void ask_by_ring(int is_slow)
{
	char byte;

	send_byte(channel.near, is_slow);
	io_uring_prep_recv(io_uring_get_sqe(&ring), channel.near, &byte, 1, 0);
	require(io_uring_submit_and_wait(&ring, 1) == 1);
	io_uring_cq_advance(&ring, 1);
}

SCENE(polling, io_uring_tcp)
{
	require(!io_uring_queue_init(4, &ring, 0));
	serve_over_tcp(LOOPBACK, run_database, ask_by_ring);
	TRUTH(WAITS_FOR_PEER, .syscall = "io_uring_enter", DATABASE_WORKED);
}

SCENE(polling, io_uring_unix)
{
	require(!io_uring_queue_init(4, &ring, 0));
	channel = open_unix(SOCK_STREAM);
	spawn_thread("database", run_database);
	serve(ask_by_ring, NULL);
	TRUTH(.reason = "thread", .syscall = "io_uring_enter", DATABASE_WORKED);
}

static void answer_pairs(void)
{
	for (;;) {
		receive_byte(channel.far);
		receive_byte(channel.far);
		send_byte(channel.far, 0);
	}
}

/* Nagle's algorithm holds the second write back until the first has been acknowledged. */
static void send_header_and_body(int is_slow)
{
	compute_us(500);
	do {
		require(send(channel.near, "", 1, is_slow ? 0 : MSG_MORE) == 1);
		send_byte(channel.near, 0);
		receive_byte(channel.near);
	} while (is_slow && delay_lasts());
}

SCENE(tcp_timers, delayed_ack)
{
	serve_over_tcp(LOOPBACK, answer_pairs, send_header_and_body);
	TRUTH(.reason = "thread|timer", .syscall = "read", .via = "database",
	      .root_reason = "timer", .root_object = "delayed ACK");
}

static int listener;

static void accept_late(void)
{
	take(&stage->go);
	usleep(20000 * slowness);
	close(accept(listener, NULL, NULL));
}

static void fill_accept_queue(void)
{
	connect_to(LOOPBACK, SOCK_STREAM);
	sem_post(&stage->go);
}

static void connect_anew(int is_slow)
{
	int fd = connect_to(LOOPBACK, SOCK_STREAM);

	close(accept(listener, NULL, NULL));
	close(fd);
	compute_us(500);
}

/* The kernel drops the SYN and sends it again a second later, which no option shortens. */
SCENE(tcp_timers, full_accept_queue)
{
	listener = listen_at(LOOPBACK, SOCK_STREAM, 0);
	spawn_thread("acceptor", accept_late);
	serve(connect_anew, fill_accept_queue);
	TRUTH(.reason = "timer", .syscall = "connect", .object = "retransmi|SYN");
}

static void ask_often(int is_slow)
{
	for (int i = 0; i < (is_slow ? 100 * slowness : 2); i++) {
		begin("select");
		send_byte(channel.near, false);
		receive_byte(channel.near);
		end();
	}
}

static void run_steady_database(void)
{
	for (;; send_byte(channel.far, 0)) {
		receive_byte(channel.far);
		usleep(1000);
	}
}

SCENE(requests, n_plus_one_queries)
{
	serve_over_tcp(LOOPBACK, run_steady_database, ask_often);
	TRUTH(WAITS_FOR_PEER, .task = "select", .culprit = "database", .calls = 100L * slowness,
	      .typical_calls = 2);
}

static void run_even_database(void)
{
	for (;; send_byte(channel.far, 0)) {
		receive_byte(channel.far);
		compute_in("query", 10000L * slowness);
	}
}

SCENE(clean, tcp)
{
	serve_over_tcp(LOOPBACK, run_even_database, ask_peer);
	TRUTH(.is_clean = true, .reason = "thread|cpu_taken", .via = "database");
}
