/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-3-Clause) */
/* The kernel's types behind descriptors, packets and timers. */
#pragma once

#include "bpf/kernel.bpf.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct qstr {
	const unsigned char *name;
};

struct dentry {
	struct dentry *d_parent;
	struct qstr d_name;
};

struct vfsmount {
	struct dentry *mnt_root;
};

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
};

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
};

struct super_block {
	unsigned long s_magic;
};

struct inode {
	unsigned short i_mode;
	unsigned long i_ino;
	struct super_block *i_sb;
};

struct file {
	struct path f_path;
	struct inode *f_inode;
	void *private_data;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct eventpoll {
	struct list_head rdllist;
};

/* Under two names, it begins with the file. */
struct epitem {
	struct list_head rdllink;
	struct {
		struct file *file;
	} ffd;
};

struct in6_addr {
	u32 words[4];
};

struct sock_common {
	u32 skc_daddr;
	u16 skc_dport;
	u16 skc_num;
	unsigned short skc_family;
	struct in6_addr skc_v6_daddr;
};

struct sk_buff_head {
	u32 qlen;
};

struct sock {
	struct sock_common __sk_common; // NOLINT(bugprone-reserved-identifier)
	struct sk_buff_head sk_receive_queue;
	u16 sk_type;
	u16 sk_protocol;
	u32 sk_max_ack_backlog;
	struct socket *sk_socket;
};

struct tcp_sock {
	u32 copied_seq;
};

struct socket {
	struct file *file;
	struct sock *sk;
};

struct sockaddr_un {
	char sun_path[108];
};

struct unix_address {
	struct {
		atomic_t refs;
	} refcnt;
	int len;
	struct sockaddr_un name[1];
};

struct unix_sock {
	struct unix_address *addr;
	struct sock *peer;
};

struct sk_buff {
	struct net_device *dev;
	int skb_iif;
	unsigned int len;
	u16 transport_header;
	u16 network_header;
	unsigned char *head;
};

struct timer_list {
	void (*function)(struct timer_list *timer);
};

struct hrtimer {
	int (*function)(struct hrtimer *timer);
};

struct gendisk {
	int major;
	int first_minor;
};

struct block_device {
	struct gendisk *bd_disk;
};

struct bvec_iter {
	unsigned int bi_size;
};

struct bio {
	struct block_device *bi_bdev;
	struct bvec_iter bi_iter;
};

struct page_counter {
	struct {
		s64 counter;
	} usage;
	unsigned long high;
	struct page_counter *parent;
};

struct mem_cgroup {
	struct page_counter memory;
};

struct pt_regs___arm64_call {
	u64 orig_x0;
	s32 syscallno;
};

#pragma clang attribute pop

enum cgroup_subsys_id {
	memory_cgrp_id,
};

/* From the headers of include/uapi/linux. */
#define AF_UNIX 1
#define AF_INET 2
#define AF_INET6 10
#define SOCK_STREAM 1
#define IPPROTO_TCP 6
#define IPPROTO_UDP 17
#define MSG_PEEK 2
#define MSG_ERRQUEUE 0x2000
#define S_IFMT 0170000
#define S_IFSOCK 0140000
#define S_IFIFO 0010000
#define ANON_INODE_FS_MAGIC 0x09041934
#define FUTEX_WAIT_BITSET 9
#define FUTEX_PRIVATE_FLAG 128
#define FUTEX_CMD_MASK 127

/* On x86-64 and arm64, unless the kernel is built for a sanitizer. */
#define KERNEL_STACK_SIZE 16384
