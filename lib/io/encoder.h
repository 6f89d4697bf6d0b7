/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a writer shares with the encoder of its file's format. */
#ifndef FFL_IO_ENCODER_H
#define FFL_IO_ENCODER_H

#include <fftflow/io.h>

#include "base/error.h"
#include "io/bytes/output.h"
#include "io/encoding.h"
#include "io/metadata.h"

typedef struct ffl_encoder {
    fftflow_status (*write)(fftflow_writer *writer, const void *data, int64_t frames);
    /* Completes the bytes of both outputs. May be NULL. */
    fftflow_status (*finish)(fftflow_writer *writer);
    void (*free)(void *state); /* the state may be half made */
} ffl_encoder;

struct fftflow_writer {
    fftflow_stream stream;
    fftflow_listener listener;
    ffl_output *output;
    ffl_output *description; /* the file beside it, or NULL */
    int64_t frames;
    uint64_t signal_frames;
    bool is_lossy;
    bool is_over; /* committed, or spoilt by a failure */

    const ffl_encoder *encoder;
    void *state;
};

/* Sets the encoder, and gives it a zeroed state. NULL means that memory ran out. */
void *ffl_writer_attach(fftflow_writer *writer, const ffl_encoder *encoder, size_t state_size);

/* Takes the format that the container allows, unless another one was required. */
fftflow_status ffl_writer_grant(fftflow_writer *writer, const fftflow_write_settings *settings,
                                fftflow_format format, const char *container);

/* The rate for a container that holds only whole ones, with a warning where that is another. */
fftflow_status ffl_writer_whole_rate(const fftflow_writer *writer, int64_t most, int64_t *rate);

/* Never NULL. */
const ffl_metadata *ffl_metadata_to_keep(const fftflow_write_settings *settings);

/* Appends numbers as they are, but for their byte order. */
fftflow_status ffl_write_samples(ffl_output *output, const void *data, int64_t count,
                                 fftflow_format format, bool is_big_endian);

/* The same, as an encoder's `write`. */
fftflow_status ffl_writer_put_little_endian(fftflow_writer *writer, const void *data,
                                            int64_t frames);

/* These two put the file's name before the message. */
#define FFL_WRITER_NOTIFY(writer, level, format, ...)                                              \
    ffl_notify(&(writer)->listener, level, "%s: " format, (writer)->output->name, ##__VA_ARGS__)
#define FFL_REFUSE_OUTPUT(writer, format, ...)                                                     \
    FFL_FAIL(FFTFLOW_ERROR_INVALID, "%s: " format, (writer)->output->name, ##__VA_ARGS__)

#endif
