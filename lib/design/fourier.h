/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The DFT that designs are made with: on the host and in f64, before there is a device. */
#ifndef FFL_DESIGN_FOURIER_H
#define FFL_DESIGN_FOURIER_H

#include <complex.h>

#include "base/error.h"

/* In place, at a power of two. The inverse divides by the size. */
fftflow_status ffl_fourier(double complex *values, int64_t size, bool is_inverse);

#endif
