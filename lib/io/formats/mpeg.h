/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * MP3, MP2 and MP1, through libmpg123. libsndfile uses it too, but stops at a length that it
 * estimates or at the end of the first of joined files, and lets it print.
 */
#ifndef FFL_IO_FORMATS_MPEG_H
#define FFL_IO_FORMATS_MPEG_H

#include "io/decoder.h"

/* Whether the input, which may be a pipe, starts with several frames of MPEG audio. */
fftflow_status ffl_mpeg_detect(ffl_input *input, bool *is_mpeg);

/*
 * Reads the input from byte `start` up to `end`, or to its own end. FFTFLOW_END says that there is
 * no MPEG audio there; another decoder may then try.
 */
fftflow_status ffl_mpeg_open_decoder(fftflow_reader *reader, int64_t start, int64_t end);

#endif
