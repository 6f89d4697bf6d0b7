/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Filters that are a file for each path. The array has them in its extras, and no numbers. */
#ifndef FFL_IO_ROUTES_H
#define FFL_IO_ROUTES_H

#include <fftflow/io.h>

/* A text with a line for each path, such as "2 3 high.wav channel=2 gain=-6 delay=600". */
fftflow_status ffl_routes_load(const char *path, const fftflow_read_settings *settings,
                               fftflow_array **routes);

/* Files with commas between, each from the input to the output of its place. */
fftflow_status ffl_routes_load_each(const char *list, const fftflow_read_settings *settings,
                                    fftflow_array **routes);

#endif
