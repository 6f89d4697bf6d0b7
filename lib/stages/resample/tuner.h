/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Joins a shift and filters to the resample stage that lowers the rate after them. */
#ifndef FFL_RESAMPLE_TUNER_H
#define FFL_RESAMPLE_TUNER_H

#include "stages/node.h"

/* A stage type's `lower`, for a shift or a filter. It may take nothing. */
fftflow_status ffl_tuner_lower(const fftflow_stage *const *stages, int64_t count,
                               const fftflow_stream *in, ffl_lowering *lowering);

#endif
