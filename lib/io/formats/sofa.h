/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* SOFA (AES69) files of a head's responses: through libmysofa, or refused in a build without it. */
#ifndef FFL_IO_FORMATS_SOFA_H
#define FFL_IO_FORMATS_SOFA_H

#include <fftflow/array.h>

/* The array is (measurements, ears, taps), with their delays, and has `positions` in its extras. */
fftflow_status ffl_sofa_load(const char *path, fftflow_array **array);

#endif
