/* SPDX-License-Identifier: BSD-3-Clause */
/* The records that say what a thread waited for, and what its running was. */
#pragma once

#include "wire/record.h"

/* What set a wake-up off, where the context alone does not tell. */
enum wake_source {
	SOURCE_NONE = 0,
	SOURCE_PACKET = 1,    /* from a thread of this machine */
	SOURCE_NETWORK = 2,   /* a packet from outside */
	SOURCE_OWN_TIMER = 3, /* one that the woken thread set for this very sleep */
	SOURCE_TIMER = 4,     /* any other, or a packet that one sent */
	SOURCE_DEATH = 5,     /* its process is ending */
};

/* A RECORD_WAKE has these further fields if its source is known. */
struct record_sourced_wake {
	struct record_wake wake;
	u32 sender_tid; /* for SOURCE_PACKET */
	u32 source;	/* wake_source */
};

enum call_abi {
	ABI_NONE = 0, /* a kernel thread */
	ABI_X86_64 = 1,
	ABI_X86 = 2,
	ABI_ARM64 = 3,
};

#define NO_SYSCALL (-1)

/* What a sleep was on. The comments give the record's data, which only targets have. */
enum object_kind {
	OBJECT_NONE = 0,
	OBJECT_FILE = 1,      /* the names on its path, innermost first, each ended by a NUL */
	OBJECT_FILE_LOCK = 2, /* likewise */
	OBJECT_INET = 3,      /* struct inet_ends */
	OBJECT_UNIX = 4,      /* the path that it or its peer is bound to */
	OBJECT_PIPE = 5,
	OBJECT_ANONYMOUS = 6, /* the kernel's name for the file, such as [eventfd] */
	OBJECT_CHILD = 7,
	OBJECT_MUTEX = 8,     /* u64 address of a futex that one thread holds at a time */
	OBJECT_CONDITION = 9, /* likewise, of any other */
	OBJECT_GIL = 10,
	OBJECT_SLEEP = 11,	 /* nothing but time */
	OBJECT_TIMED_MUTEX = 12, /* as OBJECT_MUTEX, but waited for with a time-out */
	OBJECT_POLL, /* for the model; a record has WAIT_IS_POLL, and the file that was ready */
	OBJECT_KINDS,
};

struct inet_ends {
	u8 peer[16];   /* IPv6, or IPv4 mapped into that */
	u16 peer_port; /* 0 if it is not connected */
	u16 own_port;
	u32 protocol;
};

enum wait_flag {
	WAIT_IS_POLL = 1 << 0, /* `id` is of the set */
	WAIT_IN_RECLAIM = 1 << 1,
	WAIT_OVER_HIGH = 1 << 2, /* its cgroup is above memory.high */
	WAIT_PATH_IS_WHOLE = 1 << 3,
};

/* Describes the sleep that head.tid is in. It comes just before the wake-up, if there is one. */
struct record_wait {
	struct record head;
	u32 pid;
	s16 syscall;
	u8 abi;		/* call_abi */
	u8 kind;	/* object_kind */
	u64 id;		/* opaque, and equal for one object; or 0 */
	u32 flags;	/* wait_flag */
	u32 size;	/* of the data */
	char timer[24]; /* for SOURCE_TIMER, the kernel's function */
	u8 data[];
};

enum activity {
	ACTIVITY_USER = 0,
	ACTIVITY_SYSCALL = 1,
	ACTIVITY_FAULT = 2,
	ACTIVITY_SIGNAL = 3,
	ACTIVITY_SOFTIRQ = 4,
	ACTIVITY_RECLAIM = 5,
	ACTIVITIES,
};

/* The scheduler's tick found head.tid at this. One that has nothing new to say is left out. */
struct record_tick {
	struct record head;
	u32 pid;
	s16 syscall;
	u8 abi;
	u8 activity;
	u32 period_ns;
	u32 stolen_ns;	  /* by a hypervisor, since the CPU's last tick */
	u32 faults;	  /* since the thread's last tick */
	u32 is_same_call; /* as at that tick, for all that its registers show */
};

/* head.tid is about to get a CPU. Its cgroup was out of quota there until this time. */
struct record_throttled {
	struct record head;
	u64 until;
	u64 ns;
};

/* head.tid has sent requests to a disk, since its last such record. */
struct record_disk_io {
	struct record head;
	u32 pid;
	u32 device;
	u64 bytes;
};

enum socket_action {
	SOCKET_READ = 0,
	SOCKET_SEND = 1,
	SOCKET_CONNECT = 2,
	SOCKET_CLOSE = 3, /* by either side */
};

enum socket_flag {
	SOCKET_IS_ACCEPTED = 1 << 0,
	SOCKET_DESPITE_MARKUP = 1 << 1, /* its requests are wanted even if the process has tasks */
};

#define SOCKET_PATH_SIZE 112

/* A target has used a stream socket. A read's record goes on as the next one does. */
struct record_socket {
	struct record head;
	u32 pid;
	u32 socket; /* its inode's number */
	u32 bytes;
	u8 action; /* socket_action */
	u8 kind;   /* OBJECT_INET or OBJECT_UNIX */
	u8 flags;  /* socket_flag */
	u8 source; /* wake_source of the data */
};

struct record_socket_read {
	struct record_socket socket;
	u32 waited_us; /* since the data arrived; UINT32_MAX if that is not known */
	u32 sender_tid;
	u8 data[]; /* as in record_wait */
};
