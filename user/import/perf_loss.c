// SPDX-License-Identifier: BSD-3-Clause
#include "import/perf_loss.h"

#include <linux/perf_event.h>

/* These two are perf's own. The first is followed by data that its size leaves out. */
#define RECORD_AUXTRACE 71
#define MISC_DROPPED_BY_FILTER (1 << 15)

struct file_header {
	char magic[8];
	u64 size, attribute_size;
	struct {
		u64 offset, size;
	} attributes, data;
};

static u64 sum_lost_samples(FILE *file, u64 size)
{
	u64 body[(UINT16_MAX + 1) / sizeof(u64)], total = 0;
	struct perf_event_header head;

	while (fread(&head, sizeof(head), 1, file) && head.size >= sizeof(head) &&
	       head.size <= size) {
		size_t length = head.size - sizeof(head);

		size -= head.size;
		if (fread(body, 1, length, file) != length)
			break;
		if (length < sizeof(*body))
			continue;
		if (head.type == PERF_RECORD_LOST_SAMPLES && !(head.misc & MISC_DROPPED_BY_FILTER))
			total += MIN(*body, UINT32_MAX);
		if (head.type != RECORD_AUXTRACE)
			continue;
		if (*body > MIN(size, INT64_MAX) || fseeko(file, (off_t)*body, SEEK_CUR))
			break;
		size -= *body;
	}
	return total;
}

u64 perf_data_total_loss(const char *path)
{
	FILE *file = fopen(path, "re");
	struct file_header header;
	u64 total = 0;

	if (!file)
		return 0;
	if (fread(&header, sizeof(header), 1, file) && header.size >= sizeof(header) &&
	    header.size <= header.data.offset && !fseeko(file, (off_t)header.data.offset, SEEK_SET))
		total = sum_lost_samples(file, header.data.size);
	fclose(file);
	return total;
}
