/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loading the arrays that only stages take. */
#ifndef FFL_IO_ARRAY_LOAD_H
#define FFL_IO_ARRAY_LOAD_H

#include <fftflow/io.h>

/* A frequency response, as the rows of base/curve.h. */
fftflow_status ffl_curve_load(const char *path, const fftflow_read_settings *settings,
                              fftflow_array **array);

/* The same, or else an impulse response. */
fftflow_status ffl_measurement_load(const char *path, const fftflow_read_settings *settings,
                                    fftflow_array **array);

#endif
