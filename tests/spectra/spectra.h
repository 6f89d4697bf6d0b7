/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the suites of the stages on spectra share. Any failure fails the test. */
#ifndef TESTS_SPECTRA_H
#define TESTS_SPECTRA_H

#include <complex.h>

#include "lib/chains.h"

/* Alternates with the round of a test. */
fftflow_format precision_of(int round);

/* For a chain that takes a complex spectrum in f64, with a hop of a quarter of the size. */
fftflow_chain_settings spectrum_settings(size_t channels, size_t size, bool iq,
                                         fftflow_format precision);

/* Noise in the shape of a stream. */
values noise_for(const fftflow_stream *stream, size_t frames, uint64_t seed);

static inline double complex *bins_in(values spectrum)
{
    return (double complex *)spectrum.data;
}

/* Takes `data` as f64. Unused dimensions are 0. */
fftflow_array *shaped(const double *data, bool is_complex, size_t first, size_t second,
                      size_t third);

/* As (first dimension, the rest). */
values values_of(const fftflow_array *array);

/* Gives `stage`, which has taken the caller's reference. */
fftflow_stage *with_array(fftflow_stage *stage, const char *name, fftflow_array *array);

/* An stft with the settings `framing`, `stage`, which it frees, and an istft. */
fftflow_chain *there_and_back(const fftflow_chain_settings *settings, const char *framing,
                              fftflow_stage *stage);

/* Making a chain of `stage`, which it frees, must fail like this. */
void assert_refused(const fftflow_chain_settings *settings, fftflow_stage *stage,
                    fftflow_status status, const char *part);

bool is_finite(values table);

/* Returns false where there is no such program. `arguments` ends with NULL. */
bool run_program(const char *const *arguments);

/* Writes a temporary file, and gives its path. */
const char *saved(const char *name, values signal, double rate);
values loaded(const char *path);

#endif
