/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measuring a system, and designing filters. Any thread may call these. They work on the host. */
#ifndef FFTFLOW_DESIGN_H
#define FFTFLOW_DESIGN_H

#include <fftflow/stage.h>

FFTFLOW_BEGIN_DECLS

/*
 * The taps that a "filter" stage uses on a signal at `rate`, in f64: (taps), or (taps, channels)
 * for an `invert` of several. In linear phase, tap taps / 2 is at time zero. A rate of 0 is that of
 * `invert`. `listener` may be NULL.
 */
FFTFLOW_API fftflow_status fftflow_design(const fftflow_stage *filter, double rate,
                                          const fftflow_listener *listener, fftflow_array **taps);

typedef struct fftflow_sweep_settings {
    double rate;      /* 48000 by default */
    double seconds;   /* 10 */
    double from;      /* 20 Hz; less at a rate below 8000 */
    double to;        /* 1000 times that default, and at most 0.46 of the rate */
    double amplitude; /* 0.5 */
    uint64_t reserved[8];
} fftflow_sweep_settings;

/*
 * An exponential sine sweep in f64, for fftflow_deconvolve(). It has its full amplitude between the
 * two frequencies, and fades outside them. `settings` may be NULL.
 */
FFTFLOW_API fftflow_status fftflow_sweep(const fftflow_sweep_settings *settings,
                                         fftflow_array **sweep);

typedef enum fftflow_response_kind {
    FFTFLOW_RESPONSE_MAGNITUDE,   /* in dB, by Hz */
    FFTFLOW_RESPONSE_PHASE,       /* in degrees from -180 to 180, by Hz */
    FFTFLOW_RESPONSE_GROUP_DELAY, /* in seconds, by Hz; NaN where nothing passes */
    FFTFLOW_RESPONSE_IMPULSE,     /* the taps, by seconds */
    FFTFLOW_RESPONSE_DECAY,       /* the energy still to come, in dB of the whole, by seconds */
} fftflow_response_kind;

typedef struct fftflow_response_settings {
    fftflow_response_kind kind;
    double smoothing; /* N, for 1/N of an octave; by default none */
    double delay;     /* frames of delay to take out of the phase */
    uint64_t reserved[8];
} fftflow_response_settings;

/*
 * Describes an impulse response, which must have a rate, as a table in f64. Its first column is Hz
 * or seconds, and each channel has one more. The kinds that go by Hz have the same rows, spaced
 * about evenly in octaves. No level is below -300 dB. `settings` may be NULL.
 */
FFTFLOW_API fftflow_status fftflow_response(const fftflow_response_settings *settings,
                                            const fftflow_array *ir, fftflow_array **table);

FFTFLOW_END_DECLS

#endif
