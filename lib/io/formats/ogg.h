/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pages of an Ogg file, through libogg. libsndfile passes over a damaged one in silence. */
#ifndef FFL_IO_FORMATS_OGG_H
#define FFL_IO_FORMATS_OGG_H

#include "io/decoder.h"

/*
 * Appends the ffl_links of a seekable input to `links`, warns of what lies outside them, and keeps
 * the first one's tags. It appends none where the input is not Ogg.
 */
fftflow_status ffl_ogg_find_links(fftflow_reader *reader, ffl_buffer *links);

#endif
