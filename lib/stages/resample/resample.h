/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The resample stage, and its form that also shifts and filters, which only the planner makes. */
#ifndef FFL_RESAMPLE_RESAMPLE_H
#define FFL_RESAMPLE_RESAMPLE_H

#include "stages/node.h"
#include "stages/resample/cascade.h"

enum {
    RESAMPLE_TO,
    RESAMPLE_DOWN,
    RESAMPLE_QUALITY,
    /* These are no parameters, so only the planner sets them. */
    RESAMPLE_SHIFTS,
    RESAMPLE_BY,
    RESAMPLE_FILTER, /* its number is the cascade's filter_radius, and its array the taps */
};

extern const ffl_stage_type ffl_resample_type;

/* Plans the steps of a stage that fits `in`, and gives the output's rate over the input's. */
fftflow_ratio ffl_resample_plan(const fftflow_stage *stage, const fftflow_stream *in,
                                ffl_cascade *cascade);

#endif
