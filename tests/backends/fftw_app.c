/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chains in an application that uses FFTW itself. It is linked with each of FFTW's threadings. */
#include <dlfcn.h>
#include <fftw3.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/chains.h"

#define ROUNDS 60

static atomic_int planners;

/* FFTW calls this in place of its own. The delay lets a second thread in, if no lock stops it. */
void *fftwf_mkplanner(void);
void *fftwf_mkplanner(void)
{
    void *(*make)(void) = NULL;

    *(void **)&make = dlsym(RTLD_NEXT, "fftwf_mkplanner");
    planners++;
    usleep(100000);
    return make();
}

static fftflow_chain *stft_of(int size, fftflow_format precision)
{
    const fftflow_chain_settings settings = settings_for(1, precision);
    char text[32];

    snprintf(text, sizeof text, "fft-size %d", size);
    return chain_of(&settings, stage_of("stft", text), NULL);
}

static void *make_chains(void *first_size)
{
    for (int i = 0; i < ROUNDS; i++)
        fftflow_chain_free(stft_of(*(int *)first_size + 6 * i, FFTFLOW_F32));
    return NULL;
}

START_TEST(plans_beside_the_application_and_itself)
{
    static fftwf_complex points[2048];
    int first_sizes[] = {600, 602, 604, 606};
    pthread_t threads[COUNT(first_sizes)];

    /* FFTW's lock is in place from the first chain on, though that one does not use FFTW. */
    fftflow_chain_free(stft_of(600, FFTFLOW_F32));
    for (int i = 0; i < COUNT(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, make_chains, &first_sizes[i]), 0);
    for (int i = 0; i < 4 * ROUNDS; i++) {
        fftwf_plan plan = fftwf_plan_dft_1d(300 + i, points, points, FFTW_FORWARD, FFTW_ESTIMATE);

        ck_assert_ptr_nonnull(plan);
        fftwf_destroy_plan(plan);
    }
    for (int i = 0; i < COUNT(threads); i++)
        ck_assert_int_eq(pthread_join(threads[i], NULL), 0);
    ck_assert_int_le(planners, 1);
}

#ifdef FFL_HAS_PLANNER_NTHREADS
static void count_loop(void *(*work)(char *), char *jobs, size_t size, int count, void *loops)
{
    atomic_fetch_add((atomic_int *)loops, 1);
    for (int i = 0; i < count; i++)
        work(jobs + size * (size_t)i);
}

START_TEST(takes_none_of_the_applications_threads)
{
    static atomic_int loops;
    static fftwf_complex points[65536];
    const values in = noise(70000, 1, 1);

    ck_assert(fftwf_init_threads() && fftw_init_threads());
    fftwf_plan_with_nthreads(4);
    fftw_plan_with_nthreads(3);
    fftwf_threads_set_callback(count_loop, &loops);
    fftw_threads_set_callback(count_loop, &loops);
    /* A size that our own transform leaves to FFTW. */
    free(run_once(stft_of(11 * 4096, _i ? FFTFLOW_F64 : FFTFLOW_F32), in).data);
    free(in.data);
    ck_assert_int_eq(loops, 0);
    ck_assert_int_eq(fftwf_planner_nthreads(), 4);
    ck_assert_int_eq(fftw_planner_nthreads(), 3);

    fftwf_plan own = fftwf_plan_dft_1d(65536, points, points, FFTW_FORWARD, FFTW_ESTIMATE);
    fftwf_execute(own);
    fftwf_destroy_plan(own);
    ck_assert_int_gt(loops, 0);
}
#endif

Suite *test_suite(void)
{
    Suite *suite = suite_create("fftw-app");

    add_test(suite, plans_beside_the_application_and_itself, 1);
#ifdef FFL_HAS_PLANNER_NTHREADS
    add_test(suite, takes_none_of_the_applications_threads, 2);
#endif
    return suite;
}
