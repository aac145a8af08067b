// SPDX-License-Identifier: BSD-3-Clause
/*
 * flicker FILE PROBE SEMAPHORE PID COUNT: puts a probe on a process and takes it off again, COUNT
 * times, each time once it has fired. Prints how often it did: 0 before Linux 6.6, which has no
 * links that can be closed side by side.
 */
#include <errno.h>
#include <linux/bpf.h>
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "support.h"

/* Older headers lack these. */
#define ATTACH_UPROBE_MULTI 48

struct uprobe_link {
	__u32 program, target, attach_type, flags;
	__u64 path, offsets, semaphores, cookies;
	__u32 count, uprobe_flags, pid, padding;
};

/* Loads a program that sets the word at `fired`. */
static int load_program(volatile __u64 **fired)
{
	union bpf_attr array = { .map_type = BPF_MAP_TYPE_ARRAY,
				 .key_size = 4,
				 .value_size = 8,
				 .max_entries = 1,
				 .map_flags = BPF_F_MMAPABLE };
	int map = (int)syscall(SYS_bpf, BPF_MAP_CREATE, &array,
			       offsetof(union bpf_attr, inner_map_fd));
	struct bpf_insn code[] = {
		{ .code = BPF_LD | BPF_DW,
		  .dst_reg = 1,
		  .src_reg = BPF_PSEUDO_MAP_VALUE,
		  .imm = map },
		{},
		{ .code = BPF_ST | BPF_DW | BPF_MEM, .dst_reg = 1, .imm = 1 },
		{ .code = BPF_ALU64 | BPF_MOV },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	static union bpf_attr program;

	*fired = mmap(NULL, 8, PROT_READ | PROT_WRITE, MAP_SHARED, map, 0);
	require(*fired != MAP_FAILED);
	program.prog_type = BPF_PROG_TYPE_KPROBE;
	program.expected_attach_type = ATTACH_UPROBE_MULTI;
	program.insns = (__u64)code;
	program.insn_cnt = ARRAY_SIZE(code);
	program.license = (__u64) "Dual BSD/GPL";
	return (int)syscall(SYS_bpf, BPF_PROG_LOAD, &program, sizeof(program));
}

/* The probe goes at once. The rest of the call waits for RCU. */
static void *close_link(void *link)
{
	close((int)(long)link);
	return NULL;
}

int main(int argc, char **argv)
{
	struct uprobe_link link = { .attach_type = ATTACH_UPROBE_MULTI, .count = 1 };
	__u64 probe, semaphore;
	volatile __u64 *fired;
	long done, count;

	require(argc == 6);
	probe = strtoull(argv[2], NULL, 10);
	semaphore = strtoull(argv[3], NULL, 10);
	count = strtol(argv[5], NULL, 10);
	link.program = load_program(&fired);
	require((int)link.program >= 0);
	link.path = (__u64)argv[1];
	link.offsets = (__u64)&probe;
	link.semaphores = (__u64)&semaphore;
	link.pid = strtol(argv[4], NULL, 10);
	for (done = 0; done < count; done++) {
		long fd = syscall(SYS_bpf, BPF_LINK_CREATE, &link, sizeof(link));

		if (fd < 0 && errno == EINVAL)
			break;
		require(fd >= 0);
		for (*fired = 0; !*fired; usleep(200))
			require(!kill((pid_t)link.pid, 0));
		pthread_detach(start_thread(close_link, (void *)fd));
		usleep(1000);
	}
	tell("%ld", done);
	return 0;
}
