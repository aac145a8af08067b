/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Writes OTLP's messages in either of its encodings, so each field is given by number and by key.
 * The fields of one message can be written apart and joined later.
 */
#pragma once

#include "timeline/value.h"
#include "util/vec.h"

struct otlp_message {
	byte_vec bytes;
	bool is_json;
};

/* `key` is NULL for an item of a list. Returns what otlp_message__close needs. */
size_t otlp_message__open(struct otlp_message *message, u32 field, const char *key);
void otlp_message__close(struct otlp_message *message, size_t opened);
/* Around the items of a repeated field. */
void otlp_message__open_list(struct otlp_message *message, const char *key);
void otlp_message__close_list(struct otlp_message *message);
void otlp_message__append(struct otlp_message *message, const void *fields, size_t size);

void otlp_message__text(struct otlp_message *message, u32 field, const char *key, const char *text);
void otlp_message__id(struct otlp_message *message, u32 field, const char *key, const void *id,
		      size_t size);
void otlp_message__time(struct otlp_message *message, u32 field, const char *key, u64 ns);
void otlp_message__enum(struct otlp_message *message, u32 field, const char *key, u32 value);
void otlp_message__flags(struct otlp_message *message, u32 field, const char *key, u32 flags);

/* Each of these adds an item to a list of attributes. NULL text adds none. */
void otlp_attribute__value(struct otlp_message *message, u32 field, const char *name,
			   const struct value *value);
void otlp_attribute__text(struct otlp_message *message, u32 field, const char *name,
			  const char *text);
void otlp_attribute__integer(struct otlp_message *message, u32 field, const char *name, s64 number);
void otlp_attribute__true(struct otlp_message *message, u32 field, const char *name);
