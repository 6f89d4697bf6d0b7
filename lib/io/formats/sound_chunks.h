/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The chunks of AIFF and CAF that libsndfile finds, but reads only in part or not at all. */
#ifndef FFL_IO_FORMATS_SOUND_CHUNKS_H
#define FFL_IO_FORMATS_SOUND_CHUNKS_H

#include <sndfile.h>

#include "io/decoder.h"

/* Keeps an ID3 tag. */
fftflow_status ffl_sound_keep_id3(ffl_metadata *metadata, SNDFILE *file);

/*
 * Whether the file states its speakers. `mask` is 0 unless they are understood, and its channels
 * are in the mask's order.
 */
bool ffl_sound_find_layout(SNDFILE *file, int channels, uint64_t *mask);

#endif
