/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parameters of psd, and the stream that they make. */
#ifndef FFL_PSD_PARAMS_H
#define FFL_PSD_PARAMS_H

#include "stages/welch.h"

enum {
    PSD_MEAN = WELCH_PARAM_COUNT,
    PSD_VALUES,
    PSD_DB_FLOOR,
    PSD_PARAM_COUNT
};

enum {
    MEAN_POWER,
    MEAN_DB
};

extern const fftflow_param ffl_psd_params[PSD_PARAM_COUNT];

/* The stage type's `describe`. */
fftflow_status ffl_psd_describe(const fftflow_stage *stage, const fftflow_stream *in,
                                fftflow_stream *out);

#endif
