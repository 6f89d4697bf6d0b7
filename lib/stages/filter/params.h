/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parameters of the filter stage, and the taps that they ask for. */
#ifndef FFL_FILTER_PARAMS_H
#define FFL_FILTER_PARAMS_H

#include "design/bands.h"
#include "stages/node.h"

enum {
    FILTER_LOWPASS,
    FILTER_HIGHPASS,
    FILTER_STOP,
    FILTER_WIDTH,
    FILTER_ATTENUATION,
    FILTER_PHASE,
    FILTER_GAIN,
    FILTER_CURVE,
    FILTER_TAPS,
    FILTER_INVERT,
    FILTER_SMOOTHING,
    FILTER_BOOST,
    FILTER_BAND,
    FILTER_PARAM_COUNT
};

extern const fftflow_param ffl_filter_params[FILTER_PARAM_COUNT];

typedef struct ffl_response {
    ffl_bands bands; /* with a curve, there may be none */
    bool is_minimum_phase;
    double corrected[2]; /* the band of `invert` */
} ffl_response;

/* Whether it follows a curve or inverts a measurement. Such a stage is joined with no other. */
static inline bool ffl_filter_has_curve(const fftflow_stage *stage)
{
    return stage->arrays[FILTER_CURVE] || stage->arrays[FILTER_INVERT];
}

fftflow_status ffl_filter_check_curves(const fftflow_stage *stage);

/* Of its taps. */
int64_t ffl_filter_channels(const fftflow_stage *stage);

/* As a factor. */
double ffl_filter_gain(const fftflow_stage *stage);

/* Refuses settings that do not fit a signal at `rate`, or need too many taps there. */
fftflow_status ffl_response_of(const fftflow_stage *stage, double rate, ffl_response *response);

/* About how many taps it has at a rate. */
double ffl_response_length(const ffl_response *response, double rate);

/*
 * Designs filter stages in a row, which have no curves and take a signal at `rate`, as one filter
 * for a signal at `design_rate`. Free `taps` whatever the result.
 */
fftflow_status ffl_design_filters(const fftflow_stage *const *stages, int64_t count, double rate,
                                  double design_rate, ffl_taps *taps);

#endif
