/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-3-Clause) */
/*
 * The targets' reads and sends on stream sockets, from which the reader infers requests. Only
 * counts and times are taken, and never a payload.
 */
#pragma once

#include "bpf/waits.bpf.h"

#define ARRIVAL_BITS 14
#define TCP_SYN_SENT 2
#define TCP_FIN_WAIT1 4
#define TCP_LAST_ACK 9

/*
 * When the oldest unread data of a socket came. A socket that closes leaves its entry behind, so
 * `position` must show that it is still of this data.
 */
static struct arrival_note {
	u64 socket;
	u64 time;
	u32 position;
	u32 sender_tid;
	u32 inode; /* only for note_old_send(), and 0 until the socket is accepted */
	u8 source;
	bool was_read;
} arrival_notes[1 << ARRIVAL_BITS];

/* Until a target serves something, no other socket on the machine is of interest. */
bool has_server = false;

static __always_inline bool is_watched(struct sock *sk)
{
	u16 family = sk->__sk_common.skc_family;

	if (family == AF_UNIX)
		return bpf_core_type_exists(struct unix_sock) && sk->sk_type == SOCK_STREAM;
	return (family == AF_INET || family == AF_INET6) && sk->sk_protocol == IPPROTO_TCP &&
	       sk->sk_type == SOCK_STREAM;
}

static __always_inline bool is_unix(struct sock *sk)
{
	return bpf_core_type_exists(struct unix_sock) && sk->__sk_common.skc_family == AF_UNIX;
}

/* An accepted socket keeps its listener's backlog, or shares its address. */
static __always_inline bool is_accepted(struct sock *sk)
{
	if (is_unix(sk))
		return BPF_CORE_READ((struct unix_sock *)sk, addr, refcnt.refs.counter) > 1;
	return sk->sk_max_ack_backlog;
}

/* How much of the stream has been read. */
static __always_inline u32 position_of(struct sock *sk)
{
	struct tcp_sock *tcp = bpf_skc_to_tcp_sock(sk);

	return tcp ? tcp->copied_seq : 0;
}

static __always_inline u32 inode_of(struct sock *sk)
{
	return sk->sk_socket->file->f_inode->i_ino;
}

static __always_inline void note_arrival(struct sock *sk, u32 position, bool is_first, u32 inode)
{
	struct arrival_note *note = &arrival_notes[slot_of(sk, ARRIVAL_BITS)];
	struct task_struct *current = bpf_get_current_task_btf();
	struct cpu_state *cpu = this_cpu();
	struct origin origin = { .tid = tid_of(current), .source = SOURCE_PACKET };

	if (!cpu)
		return;
	if (note->socket == (u64)sk && (is_unix(sk) ? !is_first : note->position == position))
		return;
	/* Data that came while the socket was locked is delivered by its own thread. */
	if (!is_unix(sk))
		origin = cpu->packet && cpu->packet_host == current->pid ? cpu->of_packet
									 : (struct origin){};
	*note = (struct arrival_note){ (u64)sk, bpf_ktime_get_ns(), position, origin.tid,
				       inode,	origin.source };
}

static __always_inline bool wants_arrival(struct sock *sk)
{
	return is_recording && is_watched(sk) && (has_server || is_accepted(sk));
}

/* Since Linux 6.3. */
SEC("tp_btf/sk_data_ready")
int BPF_PROG(socket_data_ready, struct sock *sk)
{
	if (wants_arrival(sk) && sk->sk_receive_queue.qlen)
		note_arrival(sk, position_of(sk), sk->sk_receive_queue.qlen == 1, 0);
	return 0;
}

/* Before that. The packet still has its TCP header. */
SEC("tp_btf/tcp_probe")
int BPF_PROG(old_socket_segment, struct sock *sk, struct sk_buff *skb)
{
	u8 offset = 0;

	if (!wants_arrival(sk))
		return 0;
	bpf_probe_read_kernel(&offset, 1, skb->head + skb->transport_header + 12);
	if (skb->len > (offset >> 4) * 4U)
		note_arrival(sk, position_of(sk), true, inode_of(sk));
	return 0;
}

/* A Unix socket has no position, so its note gets one that lies `size` bytes back. */
SEC("fentry/unix_stream_sendmsg")
int BPF_PROG(old_socket_unix_data, struct socket *socket, void *message, size_t size)
{
	struct sock *sk = socket->sk;
	struct unix_sock *sender = sk ? bpf_skc_to_unix_sock(sk) : NULL;
	struct sock *peer = sender ? sender->peer : NULL;

	if (peer && wants_arrival(peer))
		note_arrival(peer, -size, !peer->sk_receive_queue.qlen, inode_of(peer));
	return 0;
}

/* A process's other sockets matter only once it serves: they are how it asks its backends. */
static __always_inline bool wants_socket(struct task_struct *task, bool accepted)
{
	struct task_state *process;

	if (!accepted && !has_server)
		return false;
	process = find_state(task->group_leader);
	/* A library may load the collector and never use it. An image comes with the first event.
	 */
	if (!process || !process->is_target ||
	    (settings.requests == REQUESTS_AUTO && process->image))
		return false;
	if (accepted && !process->has_accepted)
		process->has_accepted = has_server = true;
	return process->has_accepted;
}

static __always_inline void *begin_socket_record(const struct output *out, struct sock *sk,
						 u32 size, struct record_socket fields)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct record_socket *record = output__reserve(out, size);

	if (!record) {
		count_loss(LOSS_ITT, 1);
		return NULL;
	}
	fields.head = (struct record){ RECORD_SOCKET, size / 8, tid_of(task), bpf_ktime_get_ns() };
	fields.pid = pid_of(task);
	fields.socket = inode_of(sk);
	fields.kind = is_unix(sk) ? OBJECT_UNIX : OBJECT_INET;
	*record = fields;
	return record;
}

static __always_inline void tell_arrival(struct record_socket_read *record, struct sock *sk)
{
	struct arrival_note *note = &arrival_notes[slot_of(sk, ARRIVAL_BITS)];
	u64 waited = (record->socket.head.time - note->time) / 1000;

	record->waited_us = UINT32_MAX;
	record->sender_tid = 0;
	if (note->socket != (u64)sk || waited >= UINT32_MAX ||
	    (is_unix(sk) ? note->was_read
			 : position_of(sk) - note->position != record->socket.bytes))
		return;
	record->waited_us = waited;
	record->sender_tid = note->sender_tid;
	record->socket.source = note->source;
	note->was_read = true;
}

static __always_inline void send_read(const struct output *out, struct sock *sk,
				      struct record_socket fields)
{
	struct record_socket_read *record;
	struct inet_ends *ends;

	if (is_unix(sk)) {
		record = begin_socket_record(out, sk, sizeof(*record) + SOCKET_PATH_SIZE, fields);
		if (!record)
			return;
		__builtin_memset((u64 *)record->data, 0, SOCKET_PATH_SIZE);
		read_unix_path(record->data, sk);
	} else {
		record = begin_socket_record(out, sk, sizeof(*record) + sizeof(*ends), fields);
		if (!record)
			return;
		ends = (void *)record->data;
		map_ipv4(ends, sk->__sk_common.skc_daddr);
		if (sk->__sk_common.skc_family == AF_INET6 &&
		    bpf_core_field_exists(sk->__sk_common.skc_v6_daddr))
			bpf_core_read(ends->peer, sizeof(ends->peer),
				      &sk->__sk_common.skc_v6_daddr);
		ends->peer_port = bpf_ntohs(sk->__sk_common.skc_dport);
		ends->own_port = sk->__sk_common.skc_num;
		ends->protocol = IPPROTO_TCP;
	}
	tell_arrival(record, sk);
	output__submit(out, record, record->socket.head.words * 8);
}

static __always_inline int note_use(struct sock *sk, enum socket_action action, int bytes)
{
	struct record_socket fields = { .action = action, .bytes = bytes }, *record;
	struct output out;

	if (!is_recording || bytes < 0 || !is_watched(sk))
		return 0;
	fields.flags = (is_accepted(sk) ? SOCKET_IS_ACCEPTED : 0) |
		       (settings.requests == REQUESTS_SOCKETS ? SOCKET_DESPITE_MARKUP : 0);
	if (!wants_socket(bpf_get_current_task_btf(), fields.flags & SOCKET_IS_ACCEPTED) ||
	    !output__open(&out))
		return 0;
	if (action == SOCKET_READ && bytes) {
		send_read(&out, sk, fields);
		return 0;
	}
	fields.action = action == SOCKET_READ ? SOCKET_CLOSE : action;
	record = begin_socket_record(&out, sk, sizeof(*record), fields);
	if (record)
		output__submit(&out, record, sizeof(*record));
	return 0;
}

/* These two are there since Linux 6.3, and see sendfile() since 6.5. */
SEC("tp_btf/sock_recv_length")
int BPF_PROG(socket_read, struct sock *sk, int result, int flags)
{
	return flags & (MSG_PEEK | MSG_ERRQUEUE) ? 0 : note_use(sk, SOCKET_READ, result);
}

SEC("tp_btf/sock_send_length")
int BPF_PROG(socket_send, struct sock *sk, int result)
{
	return result ? note_use(sk, SOCKET_SEND, result) : 0;
}

SEC("tp_btf/inet_sock_set_state")
int BPF_PROG(socket_state, struct sock *sk, int old, int new)
{
	/* Only these changes are made by the socket's own thread. */
	if (new == TCP_SYN_SENT)
		return note_use(sk, SOCKET_CONNECT, 0);
	return new == TCP_FIN_WAIT1 || new == TCP_LAST_ACK ? note_use(sk, SOCKET_CLOSE, 0) : 0;
}

/* A read that was already blocked when its hook was attached returns unseen. Its answer tells. */
static __always_inline int note_old_send(struct sock *sk, int result)
{
	struct arrival_note *note = &arrival_notes[slot_of(sk, ARRIVAL_BITS)];
	int unseen = (int)(position_of(sk) - note->position);

	if (result <= 0)
		return 0;
	if (note->socket == (u64)sk && note->inode == inode_of(sk) && !note->was_read &&
	    unseen > 0 && !sk->sk_receive_queue.qlen)
		note_use(sk, SOCKET_READ, unseen);
	return note_use(sk, SOCKET_SEND, result);
}

SEC("fexit/tcp_recvmsg")
int BPF_PROG(old_socket_tcp_read, struct sock *sk, void *message, size_t size, int flags,
	     int *address_size, int result)
{
	return flags & (MSG_PEEK | MSG_ERRQUEUE) ? 0 : note_use(sk, SOCKET_READ, result);
}

SEC("fexit/tcp_sendmsg")
int BPF_PROG(old_socket_tcp_send, struct sock *sk, void *message, size_t size, int result)
{
	return note_old_send(sk, result);
}

SEC("fexit/tcp_sendpage")
int BPF_PROG(page_socket_tcp_send, struct sock *sk, void *page, int offset, size_t size, int flags,
	     int result)
{
	return result > 0 ? note_use(sk, SOCKET_SEND, result) : 0;
}

SEC("fexit/unix_stream_recvmsg")
int BPF_PROG(old_socket_unix_read, struct socket *socket, void *message, size_t size, int flags,
	     int result)
{
	return flags & MSG_PEEK ? 0 : note_use(socket->sk, SOCKET_READ, result);
}

SEC("fexit/unix_stream_sendmsg")
int BPF_PROG(old_socket_unix_send, struct socket *socket, void *message, size_t size, int result)
{
	return note_old_send(socket->sk, result);
}

SEC("fexit/unix_stream_sendpage")
int BPF_PROG(page_socket_unix_send, struct socket *socket, void *page, int offset, size_t size,
	     int flags, int result)
{
	return result > 0 ? note_use(socket->sk, SOCKET_SEND, result) : 0;
}
