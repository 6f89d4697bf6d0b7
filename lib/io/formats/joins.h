/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a second file starts, in the formats whose samples may run to the end of the file. */
#ifndef FFL_IO_FORMATS_JOINS_H
#define FFL_IO_FORMATS_JOINS_H

#include "io/bytes/buffer.h"
#include "io/bytes/input.h"

#define FFL_MARK_SIZE 8 /* too many bytes of a header for samples to match by chance */

/* Within CAF's chunk of samples: its size, the end of that, and the first sample. */
#define FFL_CAF_SIZE 4
#define FFL_CAF_BODY 12
#define FFL_CAF_SAMPLES 16

/*
 * Finds where a seekable input's header comes again, which takes a pass over it. That is its size
 * if it does not, and at once for any format but PAF, PVF, IRCAM, MAT and VOC.
 */
fftflow_status ffl_find_join(ffl_input *input, int64_t *start);

/*
 * Where the header of AIFF, AU, CAF or W64 comes again, this fills the empty `ends` with an int64_t
 * for each part: SoX repeats it in a pipe, and `cat` joins files. It reads through only the parts
 * that have no length.
 */
fftflow_status ffl_find_parts(ffl_input *input, ffl_buffer *ends);

/* For samples that are given as they come, with no pass beforehand. */
typedef struct ffl_join_watch {
    uint8_t mark[FFL_MARK_SIZE]; /* of the first header */
    uint8_t last[FFL_MARK_SIZE - 1];
} ffl_join_watch;

/* Where the mark is, or ends, in the stream's next bytes; else NULL. */
const uint8_t *ffl_watch_for_join(ffl_join_watch *watch, const uint8_t *bytes, size_t size);

#endif
