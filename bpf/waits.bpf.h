/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-3-Clause) */
/*
 * Says what a sleep was on. That is done as it ends, and only if it was long, so that threads which
 * merely take turns pay next to nothing. The sleeper's registers and descriptors are as it left
 * them, and by then it is also known which descriptor of a poll is ready.
 */
#pragma once

#include <asm/unistd.h>

#include "bpf/origins.bpf.h"
#include "bpf/targets.bpf.h"

#define LONG_SLEEP_NS 50000
/* Of briefer ones, one in so many is described, which is enough to name their sum. */
#define BRIEF_SLEEP_STRIDE 64
#define SLEEPER_BITS 12
#define PATH_NAMES 24
#define PATH_BYTES 256
#define NAME_BYTES 128
#define MEMORY_LEVELS 4

/* What only the sleeper's memory tells, which is at hand at the switch and not at the wake-up. */
struct peek {
	u32 is_gil : 1;
	u32 has_fd : 1; /* it polls just this one */
	u32 fd : 30;
};

static struct sleeper {
	u64 since; /* it last left a CPU */
	int pid;
	struct peek peek;
} sleepers[1 << SLEEPER_BITS];

struct draft {
	struct record_wait record;
	u8 data[PATH_BYTES + NAME_BYTES];
};

/* The second is for the census, which a wake-up can interrupt. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 2);
	__type(key, u32);
	__type(value, struct draft);
} drafts SEC(".maps");

/* What the hook found out. Functions that are verified on their own can take only such numbers. */
struct sleep_facts {
	struct call call;
	u64 task;
	u64 packet; /* that ends it, or 0 */
	u64 timer_function;
	u64 time;
	u32 tid, pid;
	u32 flags; /* wait_flag */
	u32 draft;
	bool is_target;
	struct peek peek;
};

static __always_inline struct sleeper *sleeper_of(struct task_struct *task)
{
	return &sleepers[task->pid & ((1 << SLEEPER_BITS) - 1)];
}

/* How CPython's struct _gil_runtime_state begins, from 3.2 on. Its condition variable follows. */
struct gil_head {
	u64 interval_us;
	u64 last_holder;
	int locked;
	u64 switch_number;
};

static __always_inline bool is_gil_before(u64 condition)
{
	struct gil_head head;

	return !bpf_probe_read_user(&head, sizeof(head), (void *)(condition - sizeof(head))) &&
	       head.interval_us - 1 < 1000000 && head.last_holder > 0xffff &&
	       !(head.last_holder & 7) && head.locked == 1 && head.switch_number - 1 < UINT32_MAX;
}

static __always_inline bool is_poll(s16 number)
{
#ifdef __NR_poll
	if (number == __NR_poll)
		return true;
#endif
	return number == __NR_ppoll;
}

static __always_inline struct peek peek_at(struct task_struct *task)
{
	const struct call call = call_of(task);
	u64 words = call.args[0] & ~7ULL;
	int fd = -1;

	if (call.abi != OWN_ABI)
		return (struct peek){};
	if (is_poll(call.number) && (u32)call.args[1] == 1 && is_target(task)) {
		bool has_fd =
			!bpf_probe_read_user(&fd, sizeof(fd), (void *)call.args[0]) && fd >= 0;

		return (struct peek){ .has_fd = has_fd, .fd = fd };
	}
	if (call.number != __NR_futex || (call.args[1] & FUTEX_CMD_MASK) != FUTEX_WAIT_BITSET ||
	    !call.args[3] || !is_target(task))
		return (struct peek){};
	/* glibc has the futex words 40 bytes into a condition variable, and from 2.41 on 32. */
	return (struct peek){ .is_gil = is_gil_before(words - 40) || is_gil_before(words - 32) };
}

static __always_inline u64 opaque(u64 address, u64 scope)
{
	return mix(mix(address ^ settings.salt) + scope + settings.salt) >> 16 | 1;
}

static __always_inline struct file *file_at(struct task_struct *task, u32 fd)
{
	struct fdtable *table = BPF_CORE_READ(task, files, fdt);
	struct file *file = NULL;

	if (fd < BPF_CORE_READ(table, max_fds))
		bpf_probe_read_kernel(&file, sizeof(void *), BPF_CORE_READ(table, fd) + fd);
	return file;
}

struct path_walk {
	struct draft *draft;
	struct mount *mount;
	struct dentry *dentry;
};

static long add_name(u32 index, struct path_walk *walk)
{
	struct dentry *dentry = walk->dentry;
	struct mount *mount = walk->mount;
	struct draft *draft = walk->draft;
	u32 size = draft->record.size;
	long length;

	if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
		walk->dentry = BPF_CORE_READ(mount, mnt_mountpoint);
		walk->mount = BPF_CORE_READ(mount, mnt_parent);
		if (walk->mount != mount)
			return 0;
	} else if (size < PATH_BYTES) {
		length = bpf_probe_read_kernel_str(draft->data + (size & (PATH_BYTES - 1)),
						   NAME_BYTES, BPF_CORE_READ(dentry, d_name.name));
		draft->record.size += length > 0 ? length : 0;
		walk->dentry = BPF_CORE_READ(dentry, d_parent);
		if (walk->dentry != dentry)
			return 0;
	} else {
		return 1;
	}
	draft->record.flags |= WAIT_PATH_IS_WHOLE;
	return 1;
}

static __always_inline void map_ipv4(struct inet_ends *ends, u32 address)
{
	u32 *words = (u32 *)ends->peer;

	words[0] = words[1] = 0;
	words[2] = bpf_htonl(0xffff);
	words[3] = address;
}

static __always_inline struct unix_address *address_of(struct unix_sock *sk)
{
	struct unix_sock *peer = (void *)BPF_CORE_READ(sk, peer);

	return BPF_CORE_READ(sk, addr) ?: BPF_CORE_READ(peer, addr);
}

/* Returns the size. An abstract name begins with a NUL. */
static __always_inline u32 read_unix_path(void *to, struct sock *sk)
{
	struct unix_address *address = address_of((struct unix_sock *)sk);
	u64 size = BPF_CORE_READ(address, len) - sizeof(u16);

	if (size > sizeof(address->name->sun_path))
		return 0;
	bpf_probe_read_kernel(to, size,
			      (void *)address + bpf_core_field_offset(struct unix_address, name) +
				      sizeof(u16));
	return size;
}

static __always_inline void describe_socket(struct draft *draft, struct sock *sk)
{
	struct inet_ends *ends = (void *)draft->data;
	u16 family = BPF_CORE_READ(sk, __sk_common.skc_family);

	if (family == AF_UNIX && bpf_core_type_exists(struct unix_sock)) {
		draft->record.kind = OBJECT_UNIX;
		draft->record.size = read_unix_path(draft->data, sk);
	} else if (family == AF_INET || family == AF_INET6) {
		draft->record.kind = OBJECT_INET;
		draft->record.size = sizeof(*ends);
		map_ipv4(ends, BPF_CORE_READ(sk, __sk_common.skc_daddr));
		if (family == AF_INET6 && bpf_core_field_exists(sk->__sk_common.skc_v6_daddr))
			bpf_core_read(ends->peer, sizeof(ends->peer),
				      &sk->__sk_common.skc_v6_daddr);
		ends->peer_port = bpf_ntohs(BPF_CORE_READ(sk, __sk_common.skc_dport));
		ends->own_port = BPF_CORE_READ(sk, __sk_common.skc_num);
		ends->protocol = BPF_CORE_READ(sk, sk_protocol);
	}
}

__noinline int describe_file(u32 slot, u64 address, bool is_target)
{
	struct draft *draft = bpf_map_lookup_elem(&drafts, &slot);
	struct file *file = (struct file *)address;
	struct inode *inode = BPF_CORE_READ(file, f_inode);
	struct path_walk walk = { draft, NULL, BPF_CORE_READ(file, f_path.dentry) };
	u32 type = BPF_CORE_READ(inode, i_mode) & S_IFMT;
	long length;

	if (!draft || !inode)
		return 0;
	draft->record.id = opaque((u64)inode, BPF_CORE_READ(inode, i_ino));
	if (type == S_IFSOCK) {
		struct socket *socket = BPF_CORE_READ(file, private_data);

		describe_socket(draft, BPF_CORE_READ(socket, sk));
	} else if (type == S_IFIFO) {
		draft->record.kind = OBJECT_PIPE;
	} else if (BPF_CORE_READ(inode, i_sb, s_magic) == ANON_INODE_FS_MAGIC) {
		draft->record.kind = OBJECT_ANONYMOUS;
		draft->record.id = opaque(address, 0);
		length = bpf_probe_read_kernel_str(draft->data, NAME_BYTES,
						   BPF_CORE_READ(file, f_path.dentry, d_name.name));
		draft->record.size = length > 0 ? length : 0;
	} else {
		draft->record.kind = OBJECT_FILE;
		walk.mount = (void *)BPF_CORE_READ(file, f_path.mnt) -
			     bpf_core_field_offset(struct mount, mnt);
		if (is_target)
			bpf_loop(PATH_NAMES, add_name, &walk, 0);
	}
	return 0;
}

/* A poll does not say which of its sockets is ready, but the packet's headers do. */
static __always_inline void describe_packet(struct draft *draft, struct sk_buff *skb)
{
	struct inet_ends *ends = (void *)draft->data;
	unsigned char *head = BPF_CORE_READ(skb, head);
	u32 ip[6];
	u16 ports[2];

	if (bpf_probe_read_kernel(ip, sizeof(ip), head + BPF_CORE_READ(skb, network_header)))
		return;
	if ((ip[0] & 0xf0) == 0x40) {
		ends->protocol = ip[2] >> 8 & 0xff;
		map_ipv4(ends, ip[3]);
	} else {
		ends->protocol = (ip[0] & 0xf0) == 0x60 ? ip[1] >> 16 & 0xff : 0;
		__builtin_memcpy(ends->peer, ip + 2, sizeof(ends->peer));
	}
	if ((ends->protocol != IPPROTO_TCP && ends->protocol != IPPROTO_UDP) ||
	    bpf_probe_read_kernel(ports, sizeof(ports),
				  head + BPF_CORE_READ(skb, transport_header)))
		return;
	ends->peer_port = bpf_ntohs(ports[0]);
	ends->own_port = bpf_ntohs(ports[1]);
	draft->record.kind = OBJECT_INET;
	draft->record.size = sizeof(*ends);
}

/* The one that became ready last, or NULL. */
static __always_inline struct file *ready_file(struct file *epoll)
{
	struct eventpoll *set = BPF_CORE_READ(epoll, private_data);
	void *last = BPF_CORE_READ(set, rdllist.prev);

	if (last == (void *)set + bpf_core_field_offset(struct eventpoll, rdllist))
		return NULL;
	last -= bpf_core_field_offset(struct epitem, rdllink);
	return BPF_CORE_READ((struct epitem *)last, ffd.file);
}

enum call_class {
	TAKES_NOTHING,
	TAKES_FILE,
	TAKES_LOCK,
	TAKES_EPOLL,
	TAKES_POLL,   /* the count is its second argument */
	TAKES_SELECT, /* or its first */
	TAKES_RING,
	TAKES_FUTEX,
	TAKES_CHILD,
	TAKES_TIME,
};

/* A table, since the verifier would follow each branch of a switch to the end. */
static const u8 call_classes[512] = {
	[__NR_read] = TAKES_FILE,
	[__NR_write] = TAKES_FILE,
	[__NR_readv] = TAKES_FILE,
	[__NR_writev] = TAKES_FILE,
	[__NR_pread64] = TAKES_FILE,
	[__NR_pwrite64] = TAKES_FILE,
	[__NR_preadv] = TAKES_FILE,
	[__NR_pwritev] = TAKES_FILE,
	[__NR_preadv2] = TAKES_FILE,
	[__NR_pwritev2] = TAKES_FILE,
	[__NR_recvfrom] = TAKES_FILE,
	[__NR_sendto] = TAKES_FILE,
	[__NR_recvmsg] = TAKES_FILE,
	[__NR_sendmsg] = TAKES_FILE,
	[__NR_recvmmsg] = TAKES_FILE,
	[__NR_sendmmsg] = TAKES_FILE,
	[__NR_accept] = TAKES_FILE,
	[__NR_accept4] = TAKES_FILE,
	[__NR_connect] = TAKES_FILE,
	[__NR_fsync] = TAKES_FILE,
	[__NR_fdatasync] = TAKES_FILE,
	[__NR_syncfs] = TAKES_FILE,
	[__NR_sync_file_range] = TAKES_FILE,
	[__NR_fallocate] = TAKES_FILE,
	[__NR_ftruncate] = TAKES_FILE,
	[__NR_getdents64] = TAKES_FILE,
	[__NR_ioctl] = TAKES_FILE,
	[__NR_readahead] = TAKES_FILE,
	[__NR_sendfile] = TAKES_FILE,
	[__NR_flock] = TAKES_LOCK,
	[__NR_fcntl] = TAKES_LOCK,
	[__NR_epoll_pwait] = TAKES_EPOLL,
	[__NR_epoll_pwait2] = TAKES_EPOLL,
	[__NR_ppoll] = TAKES_POLL,
	[__NR_pselect6] = TAKES_SELECT,
	[__NR_io_uring_enter] = TAKES_RING,
	[__NR_futex] = TAKES_FUTEX,
	[__NR_wait4] = TAKES_CHILD,
	[__NR_waitid] = TAKES_CHILD,
	[__NR_nanosleep] = TAKES_TIME,
	[__NR_clock_nanosleep] = TAKES_TIME,
#ifdef __NR_poll
	[__NR_epoll_wait] = TAKES_EPOLL,
	[__NR_poll] = TAKES_POLL,
	[__NR_select] = TAKES_SELECT,
#endif
};

static __always_inline void describe_futex(struct draft *draft, const struct sleep_facts *facts)
{
	u64 address = facts->call.args[0], operation = facts->call.args[1];
	bool is_condition = (operation & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET;
	/* A timed lock waits as a condition variable does, but on the value of a contended lock. */
	bool is_timed_lock = is_condition && facts->call.args[3] && (u32)facts->call.args[2] == 2;

	/* glibc's condition variables alternate between two neighbouring words. */
	address &= is_condition ? ~7ULL : ~0ULL;
	draft->record.kind = facts->peek.is_gil ? OBJECT_GIL
			     : is_timed_lock	? OBJECT_TIMED_MUTEX
			     : is_condition	? OBJECT_CONDITION
						: OBJECT_MUTEX;
	draft->record.id = opaque(address, operation & FUTEX_PRIVATE_FLAG ? facts->pid : 0);
	draft->record.size = sizeof(address);
	*(u64 *)draft->data = address;
}

__noinline int describe_object(const struct sleep_facts *facts)
{
	struct draft *draft;
	struct file *file;
	u32 class, slot;

	if (!facts || facts->call.abi != OWN_ABI || (u16)facts->call.number >= sizeof(call_classes))
		return 0;
	slot = facts->draft;
	draft = bpf_map_lookup_elem(&drafts, &slot);
	class = call_classes[facts->call.number & (sizeof(call_classes) - 1)];
	if (!draft || !class)
		return 0;
	if (class == TAKES_TIME || (class == TAKES_POLL && !(u32)facts->call.args[1]) ||
	    (class == TAKES_SELECT && !(u32)facts->call.args[0])) {
		draft->record.kind = OBJECT_SLEEP;
	} else if (class == TAKES_CHILD) {
		draft->record.kind = OBJECT_CHILD;
	} else if (class == TAKES_FUTEX) {
		describe_futex(draft, facts);
	} else if (class == TAKES_POLL && facts->peek.has_fd) {
		describe_file(slot, (u64)file_at((void *)facts->task, facts->peek.fd),
			      facts->is_target);
	} else if (class == TAKES_FILE || class == TAKES_LOCK) {
		describe_file(slot, (u64)file_at((void *)facts->task, facts->call.args[0]),
			      facts->is_target);
		if (class == TAKES_LOCK && draft->record.kind == OBJECT_FILE)
			draft->record.kind = OBJECT_FILE_LOCK;
	} else {
		file = class == TAKES_EPOLL ? file_at((void *)facts->task, facts->call.args[0])
					    : NULL;
		if (facts->is_target && facts->packet)
			describe_packet(draft, (void *)facts->packet);
		else if (facts->is_target && file)
			describe_file(slot, (u64)ready_file(file), true);
		draft->record.flags |= WAIT_IS_POLL;
		draft->record.id = opaque(facts->task, (u64)file);
	}
	return 0;
}

__noinline int send_wait(const struct sleep_facts *facts)
{
	struct draft *draft;
	struct output out;
	u64 function;
	u32 slot, size;

	if (!facts)
		return 0;
	slot = facts->draft;
	draft = bpf_map_lookup_elem(&drafts, &slot);
	if (!draft || !output__open(&out))
		return 0;
	draft->record = (struct record_wait){ { RECORD_WAIT, 0, facts->tid, facts->time },
					      facts->pid,
					      facts->call.number,
					      facts->call.abi,
					      .flags = facts->flags };
	describe_object(facts);
	function = facts->timer_function;
	if (function)
		bpf_snprintf(draft->record.timer, sizeof(draft->record.timer), "%ps",
			     (void *)&function, sizeof(function));
	/* Without symbols, the kernel prints the address. */
	if (draft->record.timer[0] == '0')
		__builtin_memset(draft->record.timer, 0, sizeof(draft->record.timer));
	size = facts->is_target ? draft->record.size : 0;
	if (size > sizeof(draft->data) - 8)
		size = 0;
	draft->record.size = size;
	/* What lies beyond may be the path of a thread that is no target. */
	bpf_probe_read_kernel(draft->data + size, 8, NULL);
	size = sizeof(draft->record) + ((size + 7) & ~7U);
	draft->record.head.words = size / 8;
	if (size <= sizeof(*draft) && !output__write(&out, draft, size))
		count_loss(LOSS_SCHED, 1);
	return 0;
}

/* The penalty for that is an ordinary sleep, which nothing else marks. */
__noinline int is_over_memory_high(const struct sleep_facts *facts)
{
	struct task_struct *task = facts ? (void *)facts->task : NULL;
	void *states = BPF_CORE_READ(task, cgroups), *group = NULL;
	struct page_counter *counter;

	if (!bpf_core_enum_value_exists(enum cgroup_subsys_id, memory_cgrp_id))
		return false;
	states += bpf_core_field_offset(struct css_set, subsys) +
		  bpf_core_enum_value(enum cgroup_subsys_id, memory_cgrp_id) * sizeof(void *);
	bpf_probe_read_kernel(&group, sizeof(group), states);
	counter = group + bpf_core_field_offset(struct mem_cgroup, memory);
	for (int level = 0; level < MEMORY_LEVELS && counter; level++) {
		if ((u64)BPF_CORE_READ(counter, usage.counter) > BPF_CORE_READ(counter, high))
			return true;
		counter = BPF_CORE_READ(counter, parent);
	}
	return false;
}

/* The caller has set the task, and what it knows of how the sleep ends. */
static __always_inline void describe_sleep(struct task_struct *task, struct sleep_facts *facts)
{
	const struct sleeper *sleeper = sleeper_of(task);

	facts->call = call_of(task);
	/* This call has two descriptors, and a disk is behind the second. */
	if (facts->call.abi == OWN_ABI && facts->call.number == __NR_sendfile &&
	    task->__state & TASK_UNINTERRUPTIBLE)
		facts->call.args[0] = facts->call.args[1];
	facts->tid = tid_of(task);
	facts->pid = pid_of(task);
	facts->is_target = is_target(task);
	if (sleeper->pid == task->pid)
		facts->peek = sleeper->peek;
	facts->flags |= is_reclaiming(task) ? WAIT_IN_RECLAIM : 0;
	send_wait(facts);
}

static __always_inline bool is_worth_describing(struct cpu_state *cpu, struct task_struct *task,
						u64 now)
{
	const struct sleeper *sleeper = sleeper_of(task);

	return sleeper->pid != task->pid || now - sleeper->since >= LONG_SLEEP_NS ||
	       !(++cpu->brief_sleeps % BRIEF_SLEEP_STRIDE);
}
