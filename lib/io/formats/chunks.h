/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a file that is made of chunks ends, by their own account. */
#ifndef FFL_IO_FORMATS_CHUNKS_H
#define FFL_IO_FORMATS_CHUNKS_H

#include "io/bytes/input.h"

#define FFL_LEAST_PLACEHOLDER 0x7e000000 /* for a size that the writer did not know */

typedef struct ffl_chunks_extent {
    int64_t end;         /* 0 for another format, and past the limit where samples are cut short */
    int64_t samples;     /* where their chunk starts, or 0 */
    int64_t samples_end; /* 0 where their size is nothing, a placeholder or more than there is */
} ffl_chunks_extent;

/*
 * Passes the whole chunks of AIFF, IFF, CAF, W64, RIFF, ASF or MP4 that lie between two places in a
 * seekable input, up to a second start of file or a second chunk of samples.
 */
fftflow_status ffl_chunks_measure(ffl_input *input, int64_t start, int64_t limit,
                                  ffl_chunks_extent *extent);

/* Whether four bytes are printable, as the name of a chunk is. */
bool ffl_is_chunk_id(const uint8_t *id);

#endif
