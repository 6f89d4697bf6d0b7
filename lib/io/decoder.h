/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a reader shares with the decoder of its file's format. */
#ifndef FFL_IO_DECODER_H
#define FFL_IO_DECODER_H

#include <fftflow/io.h>

#include "base/error.h"
#include "io/bytes/input.h"
#include "io/metadata.h"

/* The most numbers in one row of an array. */
#define FFL_MAX_ROW_VALUES ((int64_t)1 << 32)

typedef struct ffl_decoder {
    /* Gives no frames only at the end. */
    fftflow_status (*read)(fftflow_reader *reader, void *data, int64_t room, int64_t *frames);
    fftflow_status (*seek)(fftflow_reader *reader, int64_t frame);
    void (*free)(void *state); /* the state may be half made */
} ffl_decoder;

struct fftflow_reader {
    fftflow_file_info info;
    fftflow_read_settings settings; /* its strings last only while opening */
    ffl_input *input;
    ffl_metadata metadata;
    int64_t position;

    /* An array needs no rate, and its `channels` are all the elements of a row, without limit. */
    bool is_for_array;
    bool is_for_filter;    /* an array that is to be taps */
    bool is_for_curve;     /* an array that may be an equaliser's settings */
    uint64_t row_shape[2]; /* where the file says more than that */
    fftflow_array *whole;  /* in place of a decoder, where opening has read it all */

    bool has_own_mask; /* a tag has set `info.channel_mask`, in place of what the format implies */
    bool is_marked_iq; /* the file says what `settings.iq` would */

    const ffl_decoder *decoder;
    void *state;
};

/* Sets the decoder, and gives it a zeroed state. NULL means that memory ran out. */
void *ffl_reader_attach(fftflow_reader *reader, const ffl_decoder *decoder, size_t state_size);

/* These two put the file's name before the message. */
#define FFL_REFUSE(reader, format, ...)                                                            \
    FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: " format, (reader)->input->name, ##__VA_ARGS__)
#define FFL_READER_NOTIFY(reader, level, format, ...)                                              \
    ffl_notify(&(reader)->settings.listener, level, "%s: " format, (reader)->input->name,          \
               ##__VA_ARGS__)

/* Warns of samples that the file has or had, and that the reader does not give. */
#define FFL_WARN_INCOMPLETE(reader, ...)                                                           \
    ((reader)->info.is_incomplete = true, FFL_READER_NOTIFY(reader, FFTFLOW_WARNING, __VA_ARGS__))

/* Warns of bytes after the samples that the header gives. `size` is -1 where it is not known. */
void ffl_reader_warn_unread(fftflow_reader *reader, int64_t size);

/*
 * Whether anything follows what a header has promised. A program may hold its pipe open until it
 * has our result, so one that stays silent for a second counts as ended.
 */
fftflow_status ffl_reader_has_more(fftflow_reader *reader, bool *has_more);

/* Warns of whatever follows the input's position, as the first of these does. */
fftflow_status ffl_reader_report_rest(fftflow_reader *reader);

void ffl_reader_warn_truncated(fftflow_reader *reader, int64_t promised, int64_t found);

#endif
