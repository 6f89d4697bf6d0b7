/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Signals and filters for the elements' tests. The caller frees what is not const. */
#ifndef TESTS_PLUGINS_SIGNALS_H
#define TESTS_PLUGINS_SIGNALS_H

#include <complex.h>
#include <glib.h>

/* The direct sum, for one channel: frames + taps - 1 values. */
double *convolved(const double *x, size_t frames, const double *h, size_t taps);

/* The direct STFT of one channel with a Hann window: (count, size / 2 + 1) complex values. */
double complex *spectra_of(const double *x, size_t frames, size_t size, size_t hop, size_t count);

/* As the `taps` property takes them. */
gchar *taps_text(const double *h, size_t taps);

/* Writes float32 to a temporary file, and gives its path. */
const char *write_signal(const char *name, const double *values, size_t frames, size_t channels,
                         double rate);

/* Checks the file's shape, and gives its values. */
double *read_signal(const char *path, size_t frames, size_t channels);

#endif
