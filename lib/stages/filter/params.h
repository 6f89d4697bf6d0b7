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
    FILTER_PARAM_COUNT
};

extern const fftflow_param ffl_filter_params[FILTER_PARAM_COUNT];

typedef struct ffl_response {
    ffl_bands bands;
    bool is_minimum_phase;
} ffl_response;

/* Refuses settings that do not fit a signal at `rate`, or need too many taps there. */
fftflow_status ffl_response_of(const fftflow_stage *stage, double rate, ffl_response *response);

/* About how many taps it has at a rate. */
double ffl_response_length(const ffl_response *response, double rate);

/*
 * Designs filter stages in a row, which take a signal at `rate`, as one filter for a signal at
 * `design_rate`. Free `taps` whatever the result.
 */
fftflow_status ffl_design_filters(const fftflow_stage *const *stages, int64_t count, double rate,
                                  double design_rate, ffl_taps *taps);

#endif
