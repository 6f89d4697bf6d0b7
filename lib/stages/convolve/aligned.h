/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The convolve stage that other stages are lowered to. */
#ifndef FFL_CONVOLVE_ALIGNED_H
#define FFL_CONVOLVE_ALIGNED_H

#include "stages/convolve/params.h"

extern const ffl_stage_type ffl_convolve_type;

/* It gives a frame for each, lined up with tap `delay`. Free it whatever the result. */
static inline fftflow_status ffl_aligned_convolve(const fftflow_array_info *taps, int64_t delay,
                                                  fftflow_stage **stage)
{
    FFL_TRY(ffl_stage_new(&ffl_convolve_type, stage));
    (*stage)->numbers[CONVOLVE_TAIL] = TAIL_CUT;
    (*stage)->numbers[CONVOLVE_REMOVE_DELAY] = (double)delay;
    return fftflow_array_new(taps, &(*stage)->arrays[CONVOLVE_TAPS]);
}

#endif
