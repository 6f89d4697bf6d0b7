/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finding the frequencies and the levels in a table of a frequency response. */
#ifndef FFL_IO_CURVE_TABLE_H
#define FFL_IO_CURVE_TABLE_H

#include "io/decoder.h"

/*
 * Replaces the array that the reader gave with the rows of base/curve.h. `is_measurement` asks for
 * what was measured, where a table also has the equalization for it.
 */
fftflow_status ffl_curve_from_table(const fftflow_reader *reader, bool is_measurement,
                                    fftflow_array **array);

#endif
