/* SPDX-License-Identifier: BSD-3-Clause */
/* What version 3 of NVIDIA's Tools Extension (NVTX) shows to the library that it loads. */
#pragma once

#include "collector/gate.h"

#define NVTX_TABLE_OF_CALLBACKS 1

enum nvtx_module {
	NVTX_CORE = 1,
	NVTX_DOMAINS = 5,
};

struct nvtx_callbacks {
	size_t size;
	/* Each of `slots` is the address of a pointer to a handler, or NULL. */
	int (*get_slots)(enum nvtx_module module, void ****slots, unsigned int *count);
};

enum nvtx_message {
	NVTX_NARROW = 1,
	NVTX_WIDE = 2,
	NVTX_REGISTERED = 3,
};

struct nvtx_attributes {
	u16 version;
	u16 size;
	u32 category;
	s32 colour_type;
	u32 colour;
	u32 payload_type;
	s32 reserved;
	u64 payload;
	s32 message_type; /* nvtx_message */
	const void *message;
};

#define NVTX_EXTENSION_OF_PAYLOADS 2

struct nvtx_segment {
	size_t id;
	size_t slot_count;
	void **slots;
};

struct nvtx_extension {
	u16 version;
	u16 size;
	u16 id;
	u16 compatibility;
	size_t segment_count;
	const struct nvtx_segment *segments;
};

/* Each executable and library has its own copy of NVTX, and each copy calls these once. */
exported int InitializeInjectionNvtxExtension(const struct nvtx_extension *extension);
exported int InitializeInjectionNvtx2(const void *(*get_table)(u32 id));
