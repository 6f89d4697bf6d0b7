/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a second file starts, in the formats whose samples run to the end of the file. */
#ifndef FFL_IO_FORMATS_JOINS_H
#define FFL_IO_FORMATS_JOINS_H

#include "io/bytes/input.h"

/*
 * Finds where a seekable input's first bytes come again, which takes a pass over it. That is its
 * size if they do not, and at once for any format but PAF, PVF, IRCAM, MAT and VOC.
 */
fftflow_status ffl_find_join(ffl_input *input, int64_t *start);

#endif
