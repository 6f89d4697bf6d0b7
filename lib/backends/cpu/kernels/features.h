/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef FFL_CPU_FEATURES_H
#define FFL_CPU_FEATURES_H

#include "backends/cpu/kernels/terms.h"

#define features_of VARIANT(features_of)
#define bands_in_lanes VARIANT(bands_in_lanes)

/* Does one row of the operation. */
void features_of(const ffl_features_op *op, int64_t row);

/* Fewer bands would not fill a vector, and each would be wide enough to gather rounding. */
static inline bool can_sum_in_lanes(const ffl_join_spec *spec)
{
    return spec->band_count >= 16 && spec->values != FFTFLOW_VALUES_MAGNITUDE;
}

/* Does `rows` that have a lane each in `bins`, which it overwrites. Spare lanes repeat the last. */
void bands_in_lanes(const ffl_features_op *op, terms *bins, int64_t rows, real *const to[LANES]);

#endif
