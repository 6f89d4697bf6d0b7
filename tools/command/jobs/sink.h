/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a job's results go: into a file as they are, or into a picture. */
#ifndef COMMAND_SINK_H
#define COMMAND_SINK_H

#include "arguments/args.h"
#include "failure.h"

/* It, and all that it points to, outlives the sink. */
struct sink_request {
    const struct args *args;
    const char *input;
    const char *output;
    const fftflow_reader *reader;
    fftflow_stream stream;           /* what the graph gives; its format is a wish */
    const uint64_t *channel_origins; /* as fftflow_graph_trace_channels() gives them */
    fftflow_listener listener;
};

/* How the level of what was written is to be told. */
struct sink_level {
    double peak;
    bool has_units;     /* the values have no full scale */
    bool is_over_scale; /* in float output, which keeps such a peak */
};

struct sink_type {
    size_t state_size; /* the caller gives each function that much memory, zeroed at first */

    /* `format` comes as the wish, and gets the one that write() takes. */
    bool (*open)(void *state, const struct sink_request *request, fftflow_format *format,
                 struct failure *failure);
    /* Takes the results in order, on any one thread. */
    fftflow_status (*write)(void *state, const void *data, uint64_t frames);
    /*
     * Puts the output in place. `signal_frames` is the length of the signal that the results stand
     * for, or FFTFLOW_UNKNOWN. `level` comes with the chain's peak, and gets the rest.
     */
    bool (*commit)(void *state, uint64_t signal_frames, struct sink_level *level,
                   struct failure *failure);
    /* Discards what was not committed. It follows every open(), failed or not. */
    void (*close)(void *state);
};

extern const struct sink_type file_sink;
extern const struct sink_type picture_sink;
/* It takes what psd gives with scaling=spectrum, and shows it against a tone of amplitude 1. */
extern const struct sink_type spectrogram_sink;

#endif
