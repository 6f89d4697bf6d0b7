/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ID3 and the other tags that are put around a stream without being part of it. */
#ifndef FFL_IO_FORMATS_ID3_H
#define FFL_IO_FORMATS_ID3_H

#include "io/bytes/input.h"

#define FFL_ID3_HEADER_SIZE 10
#define FFL_ID3V1_SIZE 128

/* The whole size of the ID3v2 tag that `bytes` start with, or 0. */
int64_t ffl_id3_size(const uint8_t *bytes, size_t size);

/* Moves `position` on past any ID3v2 tags, and leaves the seekable input there. */
fftflow_status ffl_id3_skip(ffl_input *input, int64_t *position);

/* Moves `end` back over any ID3v1, APE and Lyrics3 tags, but not past `start`. */
fftflow_status ffl_trim_tags(ffl_input *input, int64_t start, int64_t *end);

/* Turns the frames of an ID3v2 tag that give a loudness, a peak or a length into padding. */
void ffl_id3_drop_outdated(uint8_t *tag, size_t size);

#endif
