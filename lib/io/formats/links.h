/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The streams that lie one after another in a compressed file, which Ogg calls the links of a
 * chain. Radio dumps and `cat` make such files. libsndfile stops at the end of the first, and
 * libavformat plays the padding between them, so each is found here and decoded on its own.
 */
#ifndef FFL_IO_FORMATS_LINKS_H
#define FFL_IO_FORMATS_LINKS_H

#include "io/reader.h"

typedef struct ffl_link {
    int64_t start, end; /* in the input */
    /*
     * Where not 0, the size to tell libsndfile. It stops at a length that it estimates from the
     * size, for MP3 with no index, and its decoder prints where an index gives another size.
     */
    int64_t told_size;
    int64_t frames;       /* by count, or 0 to take libsndfile's word */
    bool is_walked;       /* every byte is known to be the stream's, or a tag's */
    bool has_no_speakers; /* whatever the format implies for that many channels */
} ffl_link;

/* Whether the input, which may be a pipe, starts with several frames of MPEG audio. */
fftflow_status ffl_mpeg_detect(ffl_input *input, bool *is_mpeg);

/*
 * Each appends the ffl_links of a seekable input to `links`, warns of what lies outside them, and
 * keeps the first one's tags. It appends none where the input is not of its format.
 */
fftflow_status ffl_flac_find_links(fftflow_reader *reader, ffl_buffer *links);
fftflow_status ffl_ogg_find_links(fftflow_reader *reader, ffl_buffer *links);
fftflow_status ffl_mpeg_find_links(fftflow_reader *reader, int64_t start, int64_t end,
                                   ffl_buffer *links);

#endif
