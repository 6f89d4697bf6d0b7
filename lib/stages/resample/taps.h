/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef FFL_RESAMPLE_TAPS_H
#define FFL_RESAMPLE_TAPS_H

#include "stages/resample/cascade.h"

/* Writes the step's `tap_count` taps, laid out as its operation reads them. */
void ffl_resample_taps(const ffl_resample_step *step, double *taps);

#endif
