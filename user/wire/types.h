/* SPDX-License-Identifier: BSD-3-Clause */
/* Fixed-width types that mean the same in the collector, in BPF and in the reader. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "seatrace's layouts are little-endian"
#endif

typedef __UINT8_TYPE__ u8;
typedef __UINT16_TYPE__ u16;
typedef __UINT32_TYPE__ u32;
typedef __UINT64_TYPE__ u64;
typedef __INT16_TYPE__ s16;
typedef __INT32_TYPE__ s32;
typedef __INT64_TYPE__ s64;

#define WORDS_FOR(bytes) (((bytes) + 7) / 8)
