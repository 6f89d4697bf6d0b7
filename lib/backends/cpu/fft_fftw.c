/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/cpu/fft.h"

#include <fftw3.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/error.h"

struct ffl_fft {
    ffl_fft_kind kind;
    fftwf_plan f32;
    fftw_plan f64;
};

/* The application may plan too, so a lock of our own would not do. */
static void lock_planners(void)
{
    fftwf_make_planner_thread_safe();
    fftw_make_planner_thread_safe();
}

/* Measuring takes seconds, and picks plans, and so bits, that differ from run to run. */
#define PLAN(prefix, kind, size, from, to)                                                         \
    ((kind) == FFL_FFT_FROM_REAL ? prefix##_plan_dft_r2c_1d(size, from, to, FFTW_ESTIMATE)         \
     : (kind) == FFL_FFT_TO_REAL                                                                   \
         ? prefix##_plan_dft_c2r_1d(size, from, to, FFTW_ESTIMATE)                                 \
         : prefix##_plan_dft_1d(size, from, to,                                                    \
                                (kind) == FFL_FFT_FORWARD ? FFTW_FORWARD : FFTW_BACKWARD,          \
                                FFTW_ESTIMATE))

#define EXECUTE(prefix, plan, kind, from, to)                                                      \
    ((kind) == FFL_FFT_FROM_REAL ? prefix##_execute_dft_r2c(plan, from, to)                        \
     : (kind) == FFL_FFT_TO_REAL ? prefix##_execute_dft_c2r(plan, from, to)                        \
                                 : prefix##_execute_dft(plan, from, to))

fftflow_status ffl_fft_new(ffl_fft_kind kind, fftflow_format precision, int64_t size, void *from,
                           void *to, ffl_fft **fft)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    ffl_fft *made = calloc(1, sizeof *made);

    if (!made)
        return FFL_OUT_OF_MEMORY();
    pthread_once(&once, lock_planners);
    made->kind = kind;
    if (precision == FFTFLOW_F32)
        made->f32 = PLAN(fftwf, kind, (int)size, from, to);
    else
        made->f64 = PLAN(fftw, kind, (int)size, from, to);
    if (!made->f32 && !made->f64) {
        free(made);
        return FFL_FAIL(FFTFLOW_ERROR_DEVICE, "FFTW has no plan for %" PRId64 " points", size);
    }
    *fft = made;
    return FFTFLOW_OK;
}

void ffl_fft_free(ffl_fft *fft)
{
    if (fft && fft->f32)
        fftwf_destroy_plan(fft->f32);
    if (fft && fft->f64)
        fftw_destroy_plan(fft->f64);
    free(fft);
}

void ffl_fft_run(ffl_fft *fft, void *from, void *to)
{
    if (fft->f32)
        EXECUTE(fftwf, fft->f32, fft->kind, from, to);
    else
        EXECUTE(fftw, fft->f64, fft->kind, from, to);
}
