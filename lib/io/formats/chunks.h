/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a file that is made of chunks ends, by their own account. */
#ifndef FFL_IO_FORMATS_CHUNKS_H
#define FFL_IO_FORMATS_CHUNKS_H

#include "io/bytes/input.h"

#define FFL_LEAST_PLACEHOLDER 0x7e000000 /* for a size that the writer did not know */

/*
 * Finds the end of the whole chunks of AIFF, IFF, CAF, W64, RIFF, ASF or MP4 in a seekable input,
 * up to a second start of file or a second chunk of samples. It is 0 for any other format, and past
 * the input's end where the samples are cut short.
 */
fftflow_status ffl_chunks_find_end(ffl_input *input, int64_t *end);

/* Whether their samples have a size of nothing or a placeholder, as in what went through a pipe. */
fftflow_status ffl_chunks_lack_length(ffl_input *input, bool *lacks_length);

/* Whether four bytes are printable, as the name of a chunk is. */
bool ffl_is_chunk_id(const uint8_t *id);

#endif
