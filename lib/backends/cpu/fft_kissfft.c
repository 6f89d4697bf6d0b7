/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For builds that must not link FFTW. Distributions ship KISS FFT for floats only. */
#include "backends/cpu/fft.h"

#include <kiss_fft.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

const char ffl_fft_library[] = "KISS FFT";
const bool ffl_fft_has_f64 = false;

struct ffl_fft {
    ffl_fft_kind kind;
    int size;
    kiss_fft_cfg plan;
    /* The library's real transforms take only even sizes, so these go through complex ones. */
    pthread_mutex_t lock;
    kiss_fft_cpx widened[]; /* the input, then the output */
};

/* Its plans share nothing. */
void ffl_fft_prepare(void)
{
}

fftflow_status ffl_fft_new(ffl_fft_kind kind, fftflow_format precision, int64_t size, void *from,
                           void *to, ffl_fft **fft)
{
    const bool is_real = kind == FFL_FFT_FROM_REAL || kind == FFL_FFT_TO_REAL;

    (void)from, (void)to;
    if (precision != FFTFLOW_F32)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "the job needs f64 arithmetic, which the CPU lacks in a build on KISS FFT");

    ffl_fft *made = malloc(sizeof *made + (is_real ? 2 * (size_t)size * sizeof(kiss_fft_cpx) : 0));
    if (!made)
        return FFL_OUT_OF_MEMORY();
    made->kind = kind;
    made->size = (int)size;
    made->plan =
        kiss_fft_alloc((int)size, kind == FFL_FFT_INVERSE || kind == FFL_FFT_TO_REAL, NULL, NULL);
    if (!made->plan) {
        free(made);
        return FFL_OUT_OF_MEMORY();
    }
    pthread_mutex_init(&made->lock, NULL);
    *fft = made;
    return FFTFLOW_OK;
}

void ffl_fft_free(ffl_fft *fft)
{
    if (!fft)
        return;
    kiss_fft_free(fft->plan);
    pthread_mutex_destroy(&fft->lock);
    free(fft);
}

static void from_real(ffl_fft *fft, const float *samples, kiss_fft_cpx *bins)
{
    for (int i = 0; i < fft->size; i++)
        fft->widened[i] = (kiss_fft_cpx){samples[i], 0};
    kiss_fft(fft->plan, fft->widened, fft->widened + fft->size);
    memcpy(bins, fft->widened + fft->size, (size_t)(fft->size / 2 + 1) * sizeof *bins);
}

static void to_real(ffl_fft *fft, const kiss_fft_cpx *bins, float *samples)
{
    for (int i = 0; i < fft->size; i++) {
        const int mirror = fft->size - i;
        fft->widened[i] = i <= mirror ? bins[i] : (kiss_fft_cpx){bins[mirror].r, -bins[mirror].i};
    }
    kiss_fft(fft->plan, fft->widened, fft->widened + fft->size);
    for (int i = 0; i < fft->size; i++)
        samples[i] = fft->widened[fft->size + i].r;
}

void ffl_fft_run(ffl_fft *fft, void *from, void *to)
{
    if (fft->kind == FFL_FFT_FORWARD || fft->kind == FFL_FFT_INVERSE) {
        kiss_fft(fft->plan, from, to);
        return;
    }
    pthread_mutex_lock(&fft->lock);
    if (fft->kind == FFL_FFT_FROM_REAL)
        from_real(fft, from, to);
    else
        to_real(fft, from, to);
    pthread_mutex_unlock(&fft->lock);
}
