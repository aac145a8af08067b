/* SPDX-License-Identifier: BSD-3-Clause */
/* Carries what a model knows of its threads into a trace that begins where it stands. */
#pragma once

#include "store/builder.h"
#include "timeline/model/context.h"

int carry_model(const struct model *model, s64 time, struct chunk_builder *definitions,
		struct chunk_builder *events);
