/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fails each call to the test back end in turn, and counts what a running chain makes. */
#include <dlfcn.h>

#include "backends/test/controls.h"
#include "spectra.h"

#define FRAMES 6

static ffl_test_controls *find_controls(void)
{
    void *module = dlopen(getenv("FFTFLOW_TEST_MODULE"), RTLD_NOW);

    ck_assert_ptr_nonnull(module);
    return dlsym(module, "fftflow_test_controls");
}

static const double numbers[FRAMES * 10] = {1, 2, 3, 4, 5, 6, 7, 8, 9};

static fftflow_status make_chain(fftflow_chain **chain)
{
    fftflow_chain_settings settings = spectrum_settings(1, 8, false, FFTFLOW_F32);
    fftflow_stage *const stages[] = {
        stage_of("mask", "points 0,-3"),
        stage_of("math", "operand stream"),
        with_array(stage_of("denoise", ""), "noise", shaped(numbers, false, 20, 0, 0)),
        stage_of("mel", "mel 1"),
    };

    settings.second_input = &settings.input;
    settings.slot_frames = 2;

    const fftflow_status status = fftflow_chain_new(&settings, stages, COUNT(stages), chain);
    for (int i = 0; i < COUNT(stages); i++)
        fftflow_stage_free(stages[i]);
    return status;
}

static fftflow_status run_chain(fftflow_chain *chain)
{
    const fftflow_source source = {.data = numbers};
    uint64_t taken = 0;
    fftflow_status status = fftflow_chain_send_pair(chain, &source, &source, FRAMES, &taken);

    if (status == FFTFLOW_OK)
        status = fftflow_chain_finish(chain);
    while (status == FFTFLOW_OK) {
        fftflow_buffer *result = NULL;
        const void *data = NULL;

        status = fftflow_chain_receive(chain, &result);
        if (result)
            status = fftflow_buffer_map(result, &data);
        fftflow_buffer_unref(result);
    }
    return status == FFTFLOW_END ? fftflow_chain_reset(chain) : status;
}

static fftflow_status stream_and_update(void)
{
    fftflow_stage *mask = stage_of("mask", "points 0,3");
    fftflow_chain *chain = NULL;
    fftflow_status status = make_chain(&chain);

    for (int round = 0; round < 2 && status == FFTFLOW_OK; round++) {
        status = fftflow_chain_update(chain, 0, mask);
        if (status == FFTFLOW_OK)
            status = run_chain(chain);
    }
    fftflow_chain_free(chain);
    fftflow_stage_free(mask);
    return status;
}

static fftflow_status transform_or_deconvolve(bool deconvolves)
{
    fftflow_array *input = shaped(numbers, false, 3, 2, 0);
    fftflow_array *output = NULL;
    const fftflow_status status =
        deconvolves ? fftflow_deconvolve(NULL, input, input, &output)
                    : fftflow_transform(&(fftflow_transform_settings){true}, input, &output);

    ck_assert((status == FFTFLOW_OK) == (output != NULL));
    fftflow_array_unref(output), fftflow_array_unref(input);
    return status;
}

START_TEST(a_failed_call_is_told_and_leaks_nothing)
{
    ffl_test_controls *controls = find_controls();
    int calls = 0;
    int errors = 0;

    do {
        controls->fail_in = ++calls;
        if ((_i ? transform_or_deconvolve(_i == 2) : stream_and_update()) != FFTFLOW_OK) {
            ck_assert_contains(fftflow_last_error(), "injected");
            errors++;
        }
        ck_assert_int_eq(controls->objects, 0);
    } while (controls->fail_in <= 0);
    controls->fail_in = 0;
    /* Only a wait on the way to freeing has nobody to tell. */
    ck_assert_int_gt(errors, calls * 3 / 4);
}
END_TEST

START_TEST(a_running_chain_makes_nothing)
{
    const ffl_test_controls *controls = find_controls();
    fftflow_chain *chain = NULL;

    ck_assert_ok(make_chain(&chain));

    const int64_t made = controls->made;
    ck_assert_ok(run_chain(chain));
    ck_assert_int_eq(controls->made, made);
    fftflow_chain_free(chain);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("faults");

    add_test(suite, a_failed_call_is_told_and_leaks_nothing, 3);
    add_test(suite, a_running_chain_makes_nothing, 1);
    return suite;
}
