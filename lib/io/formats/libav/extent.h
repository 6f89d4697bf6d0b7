/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Where a file ends, in the formats whose demuxers pass over whatever follows in silence, or decode
 * a second file with the first one's header.
 */
#ifndef FFL_IO_FORMATS_LIBAV_EXTENT_H
#define FFL_IO_FORMATS_LIBAV_EXTENT_H

#include "io/decoder.h"

/*
 * For Matroska, AVI, FLV and VOC, appends the int64_t at which each of the files that were joined
 * ends, and warns of what is part of none. For other demuxers it does nothing.
 */
fftflow_status ffl_libav_find_parts(fftflow_reader *reader, const char *demuxer, ffl_buffer *ends);

/* Whether the part at `start` is an AVI whose lengths are placeholders. */
fftflow_status ffl_libav_is_unfinished(ffl_input *input, int64_t start, bool *is_unfinished);

/* For MPEG-TS and MPEG-PS, which have no length, warns unless a whole packet comes last. */
fftflow_status ffl_libav_check_last_packet(fftflow_reader *reader, const char *demuxer);

#endif
