/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/cpu/fft.h"

#include <dlfcn.h>
#include <fftw3.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/error.h"

const char ffl_fft_library[] = "FFTW";
const bool ffl_fft_has_f64 = true;

struct ffl_fft {
    ffl_fft_kind kind;
    fftwf_plan f32;
    fftw_plan f64;
};

/* Keeps two of our threads from saving each other's count of FFTW's threads. */
static pthread_mutex_t planning = PTHREAD_MUTEX_INITIALIZER;

/*
 * The application may plan too, so the lock must be FFTW's. Where it links FFTW's OpenMP library,
 * that one's empty functions take the place of those in the library that we link, so we also call
 * the latter's by their handle. Installing the lock twice does no harm.
 */
static void install_lock(const char *library, const char *installer)
{
    void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    void (*install)(void) = NULL;

    if (!handle)
        return;
    *(void **)&install = dlsym(handle, installer);
    if (install)
        install();
    dlclose(handle);
}

static void lock_planners(void)
{
    fftwf_make_planner_thread_safe();
    fftw_make_planner_thread_safe();
    install_lock("libfftw3f_threads.so.3", "fftwf_threads_register_planner_hooks");
    install_lock("libfftw3_threads.so.3", "fftw_threads_register_planner_hooks");
}

void ffl_fft_prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, lock_planners);
}

/*
 * The count of threads in a plan is a setting of the whole process. Ours run in callbacks and in
 * our own pool, so they are made with one. Setting it before FFTW's threads are set up would
 * discard the application's wisdom. FFTW cannot tell the count before 3.3.9.
 *
 * Asking for the count makes FFTW's planner if there is none, and takes no lock, so it could race
 * with the application's first plan. A trivial plan makes it under the lock first.
 */
#ifdef FFL_HAS_PLANNER_NTHREADS
#define WITH_ONE_THREAD(prefix, statement)                                                         \
    do {                                                                                           \
        prefix##_complex point;                                                                    \
        prefix##_destroy_plan(                                                                     \
            prefix##_plan_dft_1d(1, &point, &point, FFTW_FORWARD, FFTW_ESTIMATE));                 \
        const int threads = prefix##_planner_nthreads();                                           \
        const bool lowers = threads > 1 && prefix##_init_threads();                                \
        if (lowers)                                                                                \
            prefix##_plan_with_nthreads(1);                                                        \
        statement;                                                                                 \
        if (lowers)                                                                                \
            prefix##_plan_with_nthreads(threads);                                                  \
    } while (0)
#else
#define WITH_ONE_THREAD(prefix, statement) statement
#endif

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
    ffl_fft *made = calloc(1, sizeof *made);

    if (!made)
        return FFL_OUT_OF_MEMORY();
    ffl_fft_prepare();
    made->kind = kind;
    pthread_mutex_lock(&planning);
    if (precision == FFTFLOW_F32)
        WITH_ONE_THREAD(fftwf, made->f32 = PLAN(fftwf, kind, (int)size, from, to));
    else
        WITH_ONE_THREAD(fftw, made->f64 = PLAN(fftw, kind, (int)size, from, to));
    pthread_mutex_unlock(&planning);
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
