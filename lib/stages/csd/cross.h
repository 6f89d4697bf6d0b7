/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cross-spectra summed over rows of time, which csd and correlate make their results of. */
#ifndef FFL_CSD_CROSS_H
#define FFL_CSD_CROSS_H

#include "stages/averager.h"

#define FFL_REFERENCE_PARAM                                                                        \
    {                                                                                              \
        "reference", "CHANNEL",                                                                    \
            "The channel to relate each one to, counting from 1; 0 gives all pairs",               \
            FFTFLOW_PARAM_INTEGER, .maximum = FFTFLOW_MAX_CHANNELS                                 \
    }

/* A node's own struct begins with this. Its `create` sets the first part, and then the averager. */
typedef struct ffl_cross {
    ffl_node node;
    fftflow_stream transform; /* the size and window of a segment, as a spectrum has them */
    /* The spacing, lead and length. Unless pairs are Hermitian, a reference is its share alone. */
    ffl_segments_op segments;
    bool is_welch; /* the segments are whole, a hop apart and within the signal */
    bool detrends; /* which only such can be */
    ffl_pairs pairs;
    double scale;
    bool takes_mean; /* of a row's segments, and not their sum */
    /* Makes `rows` frames of the output at `to` from as many rows of `sums`. */
    fftflow_status (*finish)(struct ffl_cross *self, int64_t rows, void *to);

    ffl_averager averager;
    int64_t batch;      /* groups at a time */
    int64_t batch_rows; /* that those can complete */
    void *window;
    ffl_join *join; /* or else the plan transforms */
    void *scratch;
    ffl_plan *plan;
    ffl_ring cut;
    void *spectra;
    void *references;
    void *products;
    void *sums; /* complex (rows, slots, bins) */
} ffl_cross;

/* Ends `describe`: sets the reference, and refuses pairs that are too many at so many bins. */
fftflow_status ffl_cross_describe(double reference, int64_t bins, fftflow_stream *out);

/* The Hermitian pairs of that stream. */
ffl_pairs ffl_pairs_of(const fftflow_stream *out);

/* Of the products of one segment. */
double ffl_cross_nanoseconds(const ffl_pairs *pairs, int64_t bins);

/* The longest group that suits. */
int64_t ffl_cross_most_group(const ffl_cross *self);

/* Ends the `create` of a node whose segments are Welch's. */
fftflow_status ffl_cross_try_joining(ffl_cross *self);

/* For a node whose steps bring up to `segments` each. */
void ffl_cross_reserve(ffl_cross *self, int64_t segments);

/* Takes the stream's first `segments`. */
fftflow_status ffl_cross_run(ffl_cross *self, int64_t segments);

/* As in ffl_stage_type. */
fftflow_status ffl_cross_start(ffl_node *node);
void ffl_cross_destroy(ffl_node *node);
fftflow_status ffl_cross_reset(ffl_node *node);

#endif
