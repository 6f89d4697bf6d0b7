/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Splits a change of rate into steps. One step, at the lower rate's end, has the sharp low-pass
 * filter that sets the response. The others only have to keep aliases and images out of its band,
 * so their filters are short. The split depends on the ratio and the quality alone.
 */
#ifndef FFL_RESAMPLE_CASCADE_H
#define FFL_RESAMPLE_CASCADE_H

#include <fftflow/stream.h>

#include "backends/ops.h"

/* The most that a rate may be multiplied or divided by, and the steps that this can take. */
#define FFL_MAX_RESAMPLE_RATIO (1 << 24)
#define FFL_MAX_RESAMPLE_STEPS 16

/* A step whose ratio has no larger term than this can be done by transforms. */
#define FFL_MAX_JOINED_PHASES 8

typedef enum ffl_quality {
    FFL_QUALITY_FAST,
    FFL_QUALITY_HIGH,
    FFL_QUALITY_BEST,
} ffl_quality;

/* A sinc under a Kaiser window, as a function of time in a step's input frames. */
typedef struct ffl_lowpass {
    double cutoff; /* in cycles a frame */
    double radius;
    double beta;
} ffl_lowpass;

typedef struct ffl_resample_step {
    fftflow_ratio ratio; /* output frames to input frames */
    ffl_lowpass lowpass;
    ffl_op_kind kind; /* says which of the next two is set, if either */
    ffl_polyphase polyphase;
    ffl_farrow farrow;
    int64_t reach; /* that one's */
    int64_t tap_count;
    bool is_sharp;
} ffl_resample_step;

typedef struct ffl_cascade {
    int count;
    double filter_radius; /* in frames at the lower rate */
    ffl_resample_step steps[FFL_MAX_RESAMPLE_STEPS];
    double cost; /* in multiply-adds for a frame at the lower rate, with memory traffic as such */
} ffl_cascade;

/*
 * `ratio` is the output's rate over the input's, within the limit. A ratio of 1 has no steps. The
 * sharp step has room to take in a filter of `filter_radius`; where none has, the cost is infinite.
 */
void ffl_cascade_plan(fftflow_ratio ratio, ffl_quality quality, double filter_radius,
                      ffl_cascade *cascade);

/* The sharp filter alone, as a step of FFL_OP_OVERLAP_SAVE that keeps one result in `factor`. */
void ffl_cascade_plan_decimation(int64_t factor, ffl_quality quality, ffl_cascade *cascade);

/* The rate of the sharp step's input, over that of the cascade's. */
double ffl_cascade_sharp_rate(const ffl_cascade *cascade);

#endif
