/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What holds for every job, whatever its input. */
#include "safety/jobs.h"

/* Errors add up over a chain's stages, and both sides of a comparison have them. */
#define MARGIN 3
/* A gain that follows the signal, or a division, magnifies its rounding. */
#define NONLINEAR_MARGIN 30

static fftflow_format precision_of(int round)
{
    return round < job_count ? FFTFLOW_F32 : FFTFLOW_F64;
}

static values output_of(int round, const char *backend, uint64_t threads, values in)
{
    static job_run run;
    const fftflow_device_settings settings = {backend, .threads = threads};

    run = (job_run){&jobs[round % job_count], NULL, precision_of(round), in.data};
    ck_assert_ok(fftflow_device_open(&settings, &run.device));
    ck_assert_ok(job_do(&run));
    job_close(&run);
    fftflow_device_unref(run.device);

    const values out = silence(run.output_count, 1);
    memcpy(out.data, run.output, run.output_count * sizeof(double));
    return out;
}

static void assert_linear(int round)
{
    const values a = noise(JOB_INPUT_VALUES, 1, (uint64_t)round + 1);
    const values b = noise(JOB_INPUT_VALUES, 1, (uint64_t)round + 100);
    const values of_a = output_of(round, NULL, 0, a);
    const values of_b = output_of(round, NULL, 0, b);

    for (size_t i = 0; i < a.frames; i++)
        a.data[i] = 0.75 * a.data[i] - 3 * b.data[i];
    for (size_t i = 0; i < of_a.frames; i++)
        of_a.data[i] = 0.75 * of_a.data[i] - 3 * of_b.data[i];

    const values of_sum = output_of(round, NULL, 0, a);
    ck_assert_close(of_sum, of_a, MARGIN * tolerance(precision_of(round)));
    free(a.data), free(b.data), free(of_a.data), free(of_b.data), free(of_sum.data);
}

START_TEST(linear_jobs_are_linear_through_their_changes)
{
    for (int round = _i * job_count; round < (_i + 1) * job_count; round++) {
        if (jobs[round % job_count].is_linear)
            assert_linear(round);
    }
}
END_TEST

/* The test back end has the plain kernels, and the CPU's the vector ones. */
START_TEST(agrees_with_another_back_end)
{
    const values in = noise(JOB_INPUT_VALUES, 1, (uint64_t)_i + 1);
    const values own = output_of(_i, NULL, 0, in);
    const values other = output_of(_i, strcmp(test_backend(), "cpu") == 0 ? "test" : "cpu", 0, in);
    const values zeros = silence(own.frames, 1);

    ck_assert_double_gt(reference_error(own.data, zeros.data, own.frames), 0.01);
    ck_assert_close(own, other,
                    (jobs[_i % job_count].is_linear ? MARGIN : NONLINEAR_MARGIN) *
                        tolerance(precision_of(_i)));
    free(in.data), free(own.data), free(other.data), free(zeros.data);
}
END_TEST

START_TEST(gives_the_same_bits_twice)
{
    const values in = noise(JOB_INPUT_VALUES, 1, (uint64_t)_i + 1);
    const values first = output_of(_i, NULL, 3, in);
    const values second = output_of(_i, NULL, 3, in);

    ck_assert_close(first, second, 0);
    free(in.data), free(first.data), free(second.data);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("properties");

    add_test(suite, linear_jobs_are_linear_through_their_changes, 2);
    add_test(suite, agrees_with_another_back_end, 2 * job_count);
    add_test(suite, gives_the_same_bits_twice, job_count);
    return suite;
}
