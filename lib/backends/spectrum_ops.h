/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The operations on spectra and on whole signals. They follow the rules of ops.h. */
#ifndef FFL_BACKENDS_SPECTRUM_OPS_H
#define FFL_BACKENDS_SPECTRUM_OPS_H

#include "base/stream.h"

/* From complex (frames, channels, bins) into other memory. */
typedef struct ffl_spectra {
    const void *from;
    void *to;
    int64_t frames;
    int64_t channels;
    int64_t bins;
} ffl_spectra;

/* A weighted sum of neighbouring bins. It may have none. */
typedef struct ffl_band {
    int32_t first_bin;
    int32_t bins;
    int32_t first_weight;
} ffl_band;

/* Gives a real number for each band, or where there are no bands for each bin. */
typedef struct ffl_features_op {
    ffl_spectra spectra;
    fftflow_values values;
    int64_t band_count;
    const ffl_band *bands;
    const void *weights;
    double floor_db;
} ffl_features_op;

#define FFL_TALLY_SAMPLES 1024

/* Counts, among a sample of some levels in dB, those that are on the floor. */
typedef struct ffl_tally_op {
    const void *levels;
    int64_t count;
    double floor_db;
    struct ffl_counters *counters;
} ffl_tally_op;

/* Steps of the golden ratio fall in with no period of the levels, such as their bins. */
FFL_INLINE int64_t ffl_tally_index(const ffl_tally_op *op, int sample)
{
    const uint32_t fraction = (uint32_t)sample * 0x9E3779B9U;

    return op->count <= FFL_TALLY_SAMPLES ? sample
                                          : (int64_t)(fraction * 0x1p-32 * (double)op->count);
}

/* What is made of a bin z and an operand w. Those up to FFL_LAST_BINARY use w. */
typedef enum ffl_operation {
    FFL_ADD,
    FFL_SUBTRACT,
    FFL_MULTIPLY,
    FFL_DIVIDE,
    FFL_MULTIPLY_CONJUGATE,
    FFL_SQUARED_DISTANCE,
    FFL_CONJUGATE,
    FFL_SQUARE,
    FFL_INVERSE,
    FFL_EXP,
    FFL_LOG,
    FFL_REAL_PART,
    FFL_IMAGINARY_PART,
    FFL_MAGNITUDE,
    FFL_SQUARED_MAGNITUDE,
    FFL_PHASE,
    FFL_WHITEN,
    FFL_LAST_BINARY = FFL_SQUARED_DISTANCE,
} ffl_operation;

/* Complex (rows, channels, bins). One channel serves all, and the last row repeats. */
typedef struct ffl_operand {
    const void *values;
    int64_t rows;
    int64_t channels;
    int64_t first_row; /* that of the operation's first frame */
} ffl_operand;

typedef struct ffl_math_op {
    ffl_spectra spectra;
    ffl_operation operation;
    ffl_operand operand;
    double constant[2]; /* in place of an operand with no values */
    double floor;       /* the magnitude at which a divisor counts as small */
} ffl_math_op;

/* Bins are judged together in groups of this many, from the first on. */
#define FFL_DENOISE_GROUP 32

/* The planes of a denoiser's state, each (channels, bins). */
enum {
    FFL_DENOISE_NOISE,   /* its power */
    FFL_DENOISE_SIGNAL,  /* the last frame's signal power over that */
    FFL_DENOISE_SEEN,    /* frames that have gone into the estimate */
    FFL_DENOISE_LEVEL,   /* a running mean of the power */
    FFL_DENOISE_LOWEST,  /* the least that this has been during the watch */
    FFL_DENOISE_WATCHED, /* frames of the watch so far */
    FFL_DENOISE_PLANES,
};

/* A rate is the share that each new frame has in a running mean. */
typedef struct ffl_denoise_op {
    ffl_spectra spectra;
    void *state;
    bool is_two_sided;
    bool tracks_noise; /* or else its plane stays as it is */
    double least_gain;
    double signal_rate;
    double noise_rate;
    double level_rate;
    double watch_frames;
    double opening_frames; /* this many are taken for noise alone */
} ffl_denoise_op;

/*
 * Adds up frames of power, (frames, channels, bins), into rows of `row_frames` each, and writes the
 * rows that it completes. The sums of a row that is still open are two planes of (channels, bins)
 * doubles, as ffl_add_compensated() keeps them. There may be no frames, if that completes a row.
 */
typedef struct ffl_average_op {
    const void *from;
    bool is_complex; /* the powers are its squared magnitudes */
    int64_t frames;
    int64_t channels;
    int64_t bins;
    int64_t row_frames;
    int64_t carried_frames; /* of the first row, whose sums are in `carried` */
    const double *carried;
    double *kept; /* other memory, for the sums of a last row that stays open */
    void *to;

    double terms; /* what a row's sum is divided by */
    double scale;
    double scale_db;
    int64_t doubled_end; /* the bins from 1 up to this count twice */
    double floor_db;
    bool sums_db; /* each term is the floored dB of a scaled power */
    bool gives_db;
} ffl_average_op;

/*
 * All the rows of a plan that `is_whole`, unscaled, and out of place. An inverse may overwrite
 * `from`, and one to real numbers ignores the imaginary parts that their spectrum cannot have.
 */
typedef struct ffl_whole_op {
    struct ffl_plan *plan;
    void *from;
    void *to;
} ffl_whole_op;

/* From (planes, rows, columns) to (planes, columns, rows), out of place. */
typedef struct ffl_transpose_op {
    const void *from;
    void *to;
    bool is_complex;
    int64_t planes;
    int64_t rows;
    int64_t columns;
} ffl_transpose_op;

#endif
