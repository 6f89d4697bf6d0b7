/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef FFL_CPU_JOINS_H
#define FFL_CPU_JOINS_H

#include "backends/cpu/kernels/kernels.h"
#include "backends/cpu/transform_choice.h"

ffl_cpu_join_maker VARIANT(convolution_new), VARIANT(phase_matrix_new), VARIANT(short_time_new);

#endif
