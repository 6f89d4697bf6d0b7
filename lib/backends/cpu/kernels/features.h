/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef FFL_CPU_FEATURES_H
#define FFL_CPU_FEATURES_H

#include "backends/cpu/kernels/kernels.h"

#define features_of VARIANT(features_of)

/* Does one row of the operation. */
void features_of(const ffl_features_op *op, int64_t row);

#endif
