/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef FFL_RESAMPLE_TAPS_H
#define FFL_RESAMPLE_TAPS_H

#include <fftflow/array.h>

#include "stages/resample/cascade.h"

/* Writes the step's `tap_count` taps, laid out as its operation reads them. */
void ffl_resample_taps(const ffl_resample_step *step, double *taps);

/* Convolves a polyphase step's taps with a centred filter at its input's rate, that it has room
 * for. */
void ffl_resample_fold_in(const ffl_resample_step *step, const fftflow_array_info *filter,
                          double *taps);

#endif
