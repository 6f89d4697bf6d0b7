/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The gains that the settings of a mask stand for, as complex (rows, channels, bins). */
#ifndef FFL_MASK_GAINS_H
#define FFL_MASK_GAINS_H

#include <fftflow/array.h>
#include <fftflow/complex.h>

#include "backends/import.h"

typedef struct ffl_gains {
    const fftflow_array_info *points; /* one of these two, or neither for gains of 1 */
    const fftflow_array_info *table;
    const fftflow_stream *spectrum;
    int64_t rows;
    int64_t channels;
} ffl_gains;

/* Checks the arrays, which may be NULL, against the spectrum. `gains` borrows all three. */
fftflow_status ffl_gains_find(const fftflow_array *points, const fftflow_array *table,
                              const fftflow_stream *spectrum, ffl_gains *gains);

fftflow_complex ffl_gain_at(const ffl_gains *gains, int64_t index);

/* Writes all the gains of a table that is on the device. */
ffl_import_op ffl_gains_import(const ffl_gains *gains, void *to);

/* Warns, and gives true, where the points change faster than the bins can follow. */
bool ffl_gains_warn_if_too_fine(const ffl_gains *gains, const fftflow_listener *listener);

#endif
