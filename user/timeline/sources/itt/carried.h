/* SPDX-License-Identifier: BSD-3-Clause */
/* Takes up what a dump or a part says was open as it began. live/carry.c writes these. */
#pragma once

#include "timeline/sources/itt/image.h"

void carried__play_open_span(struct model *model, struct image *image,
			     const struct record_open_span *record);
void carried__play_position(struct model *model, struct image *image,
			    const struct record_position *record);
