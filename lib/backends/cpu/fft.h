/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Single transforms from an FFT library. They are unscaled, and out of place on aligned memory. */
#ifndef FFL_CPU_FFT_H
#define FFL_CPU_FFT_H

#include <fftflow/stream.h>

typedef enum ffl_fft_kind {
    FFL_FFT_FORWARD,
    FFL_FFT_INVERSE,
    FFL_FFT_FROM_REAL,
    FFL_FFT_TO_REAL,
} ffl_fft_kind;

typedef struct ffl_fft ffl_fft;

/* Makes the library safe to plan with from several threads. Any thread may call it, and again. */
void ffl_fft_prepare(void);

/* `from` and `to` show the alignment that every call will have, and are not touched. */
fftflow_status ffl_fft_new(ffl_fft_kind kind, fftflow_format precision, int64_t size, void *from,
                           void *to, ffl_fft **fft);
void ffl_fft_free(ffl_fft *fft);

/* Any number of threads may run it at once. FFL_FFT_TO_REAL may overwrite `from`. */
void ffl_fft_run(ffl_fft *fft, void *from, void *to);

extern const char ffl_fft_library[];
extern const bool ffl_fft_has_f64;

#endif
