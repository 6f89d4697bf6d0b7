/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Reads the streams that lie one after another in a file as one signal. Ogg calls them the links of
 * a chain; radio dumps and `cat` make such files. libsndfile stops at the end of the first, and
 * libavformat plays the padding between them, so each is decoded here as a file of its own.
 */
#ifndef FFL_IO_FORMATS_LINKS_H
#define FFL_IO_FORMATS_LINKS_H

#include "io/decoder.h"

typedef struct ffl_link {
    int64_t start, end;   /* in the input */
    int64_t frames;       /* or -1 where that is not known */
    int64_t false_size;   /* where a CAF has a size that the samples do not keep to, or 0 */
    bool is_checked;      /* whatever is not the stream's has been reported */
    bool has_no_speakers; /* whatever the format implies for that many channels */
} ffl_link;

/* Each works on the current link. */
typedef struct ffl_codec {
    fftflow_status (*open)(fftflow_reader *reader);
    /* Gives no frames only at the end, or after a failure. */
    int64_t (*read)(fftflow_reader *reader, void *data, int64_t room);
    fftflow_status (*seek)(fftflow_reader *reader, int64_t frame);
    /* Tells of what was not decoded. `position` is the frame of the whole file. */
    fftflow_status (*check_end)(fftflow_reader *reader, int64_t position);
} ffl_codec;

/* The first member of a decoder's state. */
typedef struct ffl_links {
    const ffl_codec *codec;
    ffl_input *input;
    ffl_buffer all; /* of ffl_link */
    size_t next;    /* the one after the current one */

    ffl_link current;
    bool is_open;
    int64_t offset, frame; /* in the current one */
    int cause;             /* errno, once a read has failed, which a codec would take for the end */
} ffl_links;

/* NULL past the last. */
ffl_link *ffl_link_at(const ffl_links *links, size_t index);

/* Makes a link the current one, and opens it with the codec. */
fftflow_status ffl_links_open(fftflow_reader *reader, size_t index);

/* The current link's bytes, for a codec, as read() and lseek() give a file's. */
int64_t ffl_link_read_bytes(ffl_links *links, void *data, int64_t size);
int64_t ffl_link_seek_bytes(ffl_links *links, int64_t offset, int whence);
fftflow_status ffl_links_check_input(const ffl_links *links);

/* Refuses a current link whose format is not the reader's. */
fftflow_status ffl_links_check_format(const fftflow_reader *reader, fftflow_format format,
                                      int channels, int rate);

/* An ffl_decoder's `read` and `seek`. */
fftflow_status ffl_links_read(fftflow_reader *reader, void *data, int64_t room, int64_t *frames);
fftflow_status ffl_links_seek(fftflow_reader *reader, int64_t frame);

#endif
