/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The ID3 tags of an MP3 file, through libmpg123. */
#ifndef FFL_IO_FORMATS_MPEG_TAGS_H
#define FFL_IO_FORMATS_MPEG_TAGS_H

#include "io/bytes/input.h"
#include "io/metadata.h"

/* Keeps the ID3v2 tag at the start of a seekable input, and the title and the like of either
 * version. */
fftflow_status ffl_mpeg_keep_tags(ffl_input *input, ffl_metadata *metadata);

/* Keeps a whole ID3v2 tag that another format holds, and its title and the like. */
fftflow_status ffl_mpeg_keep_id3(ffl_metadata *metadata, const uint8_t *bytes, size_t size);

#endif
