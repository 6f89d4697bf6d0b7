/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Joined operations, which do the work of several plain ones without the passes through memory
 * between them. A stage asks for a join, and a back end that has none for the shape declines.
 */
#ifndef FFL_BACKENDS_JOINED_H
#define FFL_BACKENDS_JOINED_H

#include <fftflow/chain.h>

#include "backends/rings.h"
#include "backends/spectrum_ops.h"

/* What one step takes or gives at the resident pace. */
#define FFL_RESIDENT_STEP_BYTES (128 * FFL_MIB)

/* How the caller's memory holds a signal, at an end of a chain that has the chain's precision. */
typedef enum ffl_order {
    FFL_RING_ONLY,
    FFL_PLANAR,
    FFL_INTERLEAVED,
} ffl_order;

/*
 * The positions from `begin` up to `end` in the caller's memory. Strides count samples, and an IQ
 * sample is an aligned pair.
 */
typedef struct ffl_samples {
    void *data; /* position `begin` of the first channel */
    int64_t begin;
    int64_t end;
    int64_t channel_stride;
    int64_t frame_stride;
} ffl_samples;

/*
 * A source whose newest positions, up to its end, may be in `samples` and not in the ring. There a
 * non-finite value is zero, and is counted if it lies from `counted` up to the last position read.
 */
typedef struct ffl_input {
    ffl_ring_source source;
    ffl_samples samples;
    int64_t counted;
} ffl_input;

/* What falls within `samples` goes there, as FFL_OP_PACK would put it, and the rest to the ring. */
typedef struct ffl_output {
    ffl_ring ring;
    ffl_samples samples;
} ffl_output;

typedef enum ffl_join_kind {
    FFL_JOIN_PAIRS,      /* a convolution with a filter for each channel, or one for all */
    FFL_JOIN_MATRIX,     /* one with the filter o * channels + i from input i to output o */
    FFL_JOIN_SPECTRA,    /* an STFT */
    FFL_JOIN_FEATURES,   /* an STFT, and features of it */
    FFL_JOIN_ROUND_TRIP, /* an STFT, any gains, and the inverse */
    FFL_JOIN_SIGNAL,     /* the inverse alone */
    /*
     * Resampling, which only a host is asked for: a matrix from the `channels` interleaved phases
     * of each row of a ring to the `outputs` phases of its result. Its sizes count samples of a
     * phase, but positions count those of the rows, and `delay` is the input's lead.
     */
    FFL_JOIN_PHASES,
} ffl_join_kind;

typedef struct ffl_join_spec {
    ffl_join_kind kind;
    fftflow_format precision;
    fftflow_pace pace; /* never a live one */
    bool iq;
    int64_t channels;
    ffl_order input;
    ffl_order output;
    int64_t expected_frames;  /* a hint of the chain's input, or 0 */
    int64_t expected_streams; /* and of how many such there will be */
    int64_t sharers;          /* as in ffl_budget */

    /* Of a convolution. For IQ, its filters are complex. */
    int64_t outputs;
    int64_t filters;
    int64_t taps;
    int64_t block;     /* 0 leaves the choice to the back end */
    double most_block; /* that a card has room for in the rest of the chain, or 0 */
    /* If not 0, one result in this many is kept. Only a GPU has such joins. */
    int64_t decimation;

    /* Of frames. The hop is at most the size. */
    int64_t size;
    int64_t hop;
    bool has_gains;
    bool detrends; /* frames are within the signal, and lose their means; only a GPU has this */
    fftflow_values values;
    int64_t band_count;
} ffl_join_spec;

/* A back end's own struct begins with this. It serves one thread at a time. */
typedef struct ffl_join {
    struct ffl_context *context;
    ffl_join_spec spec;
    const char *method; /* static, and for people */
    int64_t device_bytes;
    /* Whether its operations may have `samples`, in the order that the spec gives. */
    bool reads_in_place;
    bool writes_in_place;
    /* Device memory that the stage provides: for the transformed filters, and for any use. */
    int64_t filter_bytes;
    int64_t scratch_bytes;
    /*
     * A convolution makes each `block` of output from the `length` of input that ends with it. A
     * block that the back end chooses has no prime factor above 127.
     */
    int64_t block;
    int64_t length;
    int64_t preferred_blocks; /* in a step, or 0 for the usual number */
    /* If over 1, windows are dealt out to this many columns, `window_run` values at a time. */
    int64_t window_columns;
    int64_t window_run;
} ffl_join;

/* Transforms filters from `first` on. Each is a row of `taps`, or two for IQ, from position 0. */
typedef struct ffl_load_filters_op {
    ffl_join *join;
    ffl_ring taps;
    int64_t first;
    void *filters;
    void *scratch;
} ffl_load_filters_op;

/*
 * Writes `scale` times the convolution at time p + delay, or p * decimation + delay, for each
 * position p from `begin` up to `end`. Blocks start at whole multiples of time.
 */
typedef struct ffl_overlap_save_op {
    ffl_join *join;
    ffl_input from;
    ffl_output to;
    int64_t begin;
    int64_t end;
    int64_t delay;
    double scale;
    const void *filters;
    void *scratch;
    ffl_counters *counters;
} ffl_overlap_save_op;

/* Each kind of join uses its own parts, which mean what they do in the plain operations. */
typedef struct ffl_frames_op {
    ffl_join *join;
    int64_t position; /* where the first frame starts, in the input and in the output */
    int64_t frames;
    void *scratch;
    ffl_counters *counters;

    ffl_input from;
    const void *window;

    ffl_operand gains;
    const ffl_band *bands;
    const void *weights;
    double floor_db;
    void *spectra; /* or features; FFL_JOIN_SIGNAL reads them */
    bool packs;    /* they are the caller's, and are written as FFL_OP_PACK would */

    const void *inverse_window;
    int64_t carried;
    ffl_output to; /* its samples are all before the last frame's second hop, and so complete */
} ffl_frames_op;

#endif
