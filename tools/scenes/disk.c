// SPDX-License-Identifier: BSD-3-Clause
/* The request waits for the disk that holds the working directory. */
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "scene.h"

#define PAGE 4096L
#define MIB (1L << 20)
#define TABLE_SIZE (4 * MIB)

static char buffer[16 * MIB] __attribute__((aligned(PAGE)));
static char *mapped;
static long offset;
static int table;

static int create(const char *name, int flags)
{
	int file = open(name, O_RDWR | O_CREAT | O_CLOEXEC | flags, 0600);

	require(file >= 0);
	return file;
}

/* Leaves it out of the page cache. */
static void make_table(int flags)
{
	int file = create("table", O_DIRECT);

	require(write(file, buffer, TABLE_SIZE) == TABLE_SIZE && !fsync(file));
	table = create("table", flags);
	posix_fadvise(table, 0, 0, POSIX_FADV_RANDOM);
}

/* A fast disk answers a small read before the thread is quite asleep, so this makes a slow one. */
static void limit_reads(void)
{
	struct stat status;
	char device[32], *folder;
	FILE *file;

	require(!fstat(table, &status));
	folder = text("/sys/dev/block/%u:%u", major(status.st_dev), minor(status.st_dev));
	file = fopen(text("%s/%s", folder,
			  access(text("%s/partition", folder), F_OK) ? "dev" : "../dev"),
		     "re");
	require(file && fscanf(file, "%31s", device) == 1);
	fclose(file);
	join_cgroup();
	require(set_cgroup("io.max", text("%s riops=100", device)) ||
		set_cgroup("blkio.throttle.read_iops_device", text("%s 100", device)));
}

static long next_page(void)
{
	offset = (offset + 7 * PAGE) % TABLE_SIZE;
	return offset;
}

static void scan(int is_slow)
{
	compute_us(1000);
	while (is_slow && delay_lasts())
		require(pread(table, buffer, PAGE, next_page()) == PAGE);
}

SCENE(disk, cold_read, .controller = "io")
{
	make_table(0);
	limit_reads();
	serve(scan, NULL);
	TRUTH(.reason = "disk", .syscall = "pread(64)?", .object = "/table");
}

SCENE(disk, direct_read, .controller = "io")
{
	make_table(O_DIRECT);
	limit_reads();
	serve(scan, NULL);
	TRUTH(.reason = "disk", .syscall = "pread(64)?", .object = "/table");
}

static struct channel client;

static void send_pages(int is_slow)
{
	compute_us(1000);
	while (is_slow && delay_lasts())
		require(sendfile(client.near, table, &(off_t){ next_page() }, 1) == 1);
}

SCENE(disk, sendfile, .controller = "io")
{
	make_table(0);
	limit_reads();
	client = open_tcp("127.0.0.1");
	serve(send_pages, NULL);
	TRUTH(.reason = "disk", .syscall = "sendfile", .object = "/table");
}

static void scan_mapping(int is_slow)
{
	compute_us(1000);
	while (is_slow && delay_lasts())
		(void)*(volatile char *)(mapped + next_page());
}

SCENE(disk, major_faults, .controller = "io")
{
	make_table(0);
	mapped = mmap(NULL, TABLE_SIZE, PROT_READ, MAP_SHARED, table, 0);
	require(mapped != MAP_FAILED && !madvise(mapped, TABLE_SIZE, MADV_RANDOM));
	limit_reads();
	serve(scan_mapping, NULL);
	TRUTH(.reason = "disk", .syscall = "none|.*fault.*", .says = "fault");
}

/* Large direct writes take little CPU time. */
void flush_log(void)
{
	int file = create("wal", O_DIRECT | O_DSYNC);

	while (delay_lasts())
		require(pwrite(file, buffer, 4 * MIB, 0) > 0);
}

static void write_through(int is_slow)
{
	compute_us(1000);
	if (is_slow)
		flush_log();
}

SCENE(disk, synchronous_write)
{
	serve(write_through, NULL);
	TRUTH(.reason = "disk", .syscall = "pwrite(64)?", .object = "/wal");
}

static void dirty_pages(void)
{
	for (int i = 0; i < (slowness > 1 ? 1 : 8); i++)
		require(write(table, buffer, 8 * MIB) > 0);
}

static void commit(int is_slow)
{
	compute_us(1000);
	require(!is_slow || !fsync(table));
}

/* The size of the write makes it slow, and a slow machine needs less. */
SCENE(disk, fsync)
{
	table = create("journal", 0);
	serve(commit, dirty_pages);
	TRUTH(.reason = "disk", .syscall = "fsync", .object = "/journal");
}

static void run_backup(void)
{
	int file = create("archive", O_DIRECT);

	take_name("backup");
	be_ready();
	take(&stage->go);
	sem_post(&stage->held);
	while (sem_trywait(&stage->done))
		require(pwrite(file, buffer, sizeof(buffer) / (slowness > 1 ? 8 : 1), 0) > 0);
}

static void start_backup(void)
{
	sem_post(&stage->go);
	take(&stage->held);
}

static void update_beside_backup(int is_slow)
{
	compute_us(1000);
	while (is_slow && delay_lasts())
		require(pwrite(table, buffer, PAGE, next_page()) == PAGE);
	if (is_slow)
		sem_post(&stage->done);
}

SCENE(disk, rival, .outsider = run_backup)
{
	make_table(O_DIRECT);
	serve(update_beside_backup, start_backup);
	TRUTH(.reason = "disk", .syscall = "pwrite(64)?", .object = "/table", .rival = "backup");
}
