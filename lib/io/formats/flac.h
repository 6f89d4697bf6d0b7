/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* FLAC's metadata blocks (RFC 9639), of which libsndfile passes on only ten tags. */
#ifndef FFL_IO_FORMATS_FLAC_H
#define FFL_IO_FORMATS_FLAC_H

#include "io/decoder.h"
#include "io/encoder.h"
#include "io/formats/links.h"

#define FFL_FLAC_BLOCK_HEADER_SIZE 4
#define FFL_FLAC_HEAD_SIZE 42 /* the signature and STREAMINFO */
#define FFL_FLAC_LAST_BLOCK 0x80

enum {
    FFL_FLAC_APPLICATION = 2,
    FFL_FLAC_COMMENTS = 4,
    FFL_FLAC_CUE_SHEET = 5,
    FFL_FLAC_PICTURE = 6,
};

/*
 * Appends the ffl_links of a seekable input to `links`, and keeps the first one's metadata. It
 * appends none where the input is not FLAC.
 */
fftflow_status ffl_flac_find_links(fftflow_reader *reader, ffl_buffer *links);

/* Whether the link's last frame is whole, which takes a pass over it. */
fftflow_status ffl_flac_check_frames(fftflow_reader *reader, const ffl_link *link, bool *are_whole);

/* Makes all the blocks that follow STREAMINFO. `mask` is 0 for the speakers that FLAC implies. */
fftflow_status ffl_flac_make_blocks(const fftflow_writer *writer, const ffl_metadata *metadata,
                                    uint64_t mask, ffl_buffer *blocks);

#endif
