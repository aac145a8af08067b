// SPDX-License-Identifier: BSD-3-Clause
#include "store/chunk.h"

#include "util/map.h"

static u32 checksum(const void *data, size_t size)
{
	return (u32)lasting_hash(data, size);
}

static u32 header_checksum(const struct chunk_header *header)
{
	return checksum(header, offsetof(struct chunk_header, header_check));
}

void chunk__seal(struct chunk *chunk)
{
	chunk->header.magic = CHUNK_MAGIC;
	chunk->header.payload_check = checksum(chunk->payload, chunk->header.stored_size);
	chunk->header.header_check = header_checksum(&chunk->header);
}

bool chunk_header__is_valid(const struct chunk_header *header)
{
	return header->magic == CHUNK_MAGIC && header->header_check == header_checksum(header) &&
	       header->stored_size <= CHUNK_MAX_SIZE && header->size <= CHUNK_MAX_SIZE &&
	       (header->cpu < CHUNK_MAX_CPUS || header->cpu == CHUNK_NO_CPU);
}

bool chunk__payload_is_valid(const struct chunk *chunk)
{
	return chunk->header.payload_check == checksum(chunk->payload, chunk->header.stored_size);
}

struct chunk *chunk__clone(const struct chunk *chunk)
{
	struct chunk *copy = xmalloc(sizeof(*copy) + chunk->header.stored_size);

	copy->header = chunk->header;
	copy->payload = copy + 1;
	if (chunk->header.stored_size)
		memcpy(copy + 1, chunk->payload, chunk->header.stored_size);
	return copy;
}
