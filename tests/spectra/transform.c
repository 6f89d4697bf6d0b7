/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <float.h>
#include <stdio.h>
#include <unistd.h>

#include "spectra.h"

/* Frees `input`. */
static fftflow_array *transformed(fftflow_transform_settings settings, fftflow_array *input)
{
    fftflow_array *output = NULL;

    ck_assert_ok(fftflow_transform(&settings, input, &output));
    fftflow_array_unref(input);
    return output;
}

static values result_of(fftflow_transform_settings settings, fftflow_array *input)
{
    fftflow_array *output = transformed(settings, input);
    const values table = values_of(output);

    fftflow_array_unref(output);
    return table;
}

static values as_complex(values real)
{
    const values out = silence(real.frames, 2 * real.width);

    for (size_t i = 0; i < real.frames * real.width; i++)
        out.data[2 * i] = real.data[i];
    return out;
}

/* The direct sum along the middle of (any, size, stride), in place. */
static void direct_sums(values table, size_t size, size_t stride)
{
    const values line = silence(size, 2);

    for (size_t i = 0; i < table.frames * table.width / 2 / size; i++) {
        double complex *first = bins_in(table) + i / stride * size * stride + i % stride;

        for (size_t n = 0; n < size; n++)
            bins_in(line)[n] = first[n * stride];
        for (size_t k = 0; k < size; k++)
            reference_dft_bin(line.data, size, k, (double *)&first[k * stride]);
    }
    free(line.data);
}

typedef struct layout {
    size_t shape[3];
    bool is_2d;
    int last; /* the last dimension that is transformed */
} layout;

static const layout layouts[] = {
    {{1}},
    {{2}},
    {{3}},
    {{100}},
    {{257}},
    {{64, 5}},
    {{45, 1}},
    {{131, 40}},
    {{6, 3, 2}},
    {{1, 9}, false, 1},
    {{7}, true, 1},
    {{1, 8}, true, 1},
    {{5, 7}, true, 1},
    {{33, 70}, true, 1},
    {{64, 35}, true, 1},
    {{131, 2}, true, 1},
    {{3, 6, 9}, true, 2},
    {{2, 5, 4}, true, 2},
};

static size_t extent(layout form, int axis)
{
    return form.shape[axis] ? form.shape[axis] : 1;
}

static size_t stride_of(layout form, int axis)
{
    return (axis < 1 ? extent(form, 1) : 1) * (axis < 2 ? extent(form, 2) : 1);
}

static values expected_of(layout form, values in, bool is_complex, bool half)
{
    const size_t size = extent(form, form.last);
    const size_t stride = stride_of(form, form.last);
    const size_t count = extent(form, 0) * stride_of(form, 0);
    values out = is_complex ? silence(in.frames, in.width) : as_complex(in);
    size_t kept = 0;

    if (is_complex)
        memcpy(out.data, in.data, 2 * count * sizeof(double));
    for (int axis = form.last - form.is_2d; axis <= form.last; axis++)
        direct_sums(out, extent(form, axis), stride_of(form, axis));
    for (size_t i = 0; i < count; i++) {
        if (!half || i / stride % size <= size / 2)
            bins_in(out)[kept++] = bins_in(out)[i];
    }
    out.frames = half && form.last == 0 ? size / 2 + 1 : out.frames;
    out.width = 2 * kept / out.frames;
    return out;
}

static void check_route(layout form, fftflow_format precision, bool is_complex, bool half)
{
    const values in = noise(form.shape[0], stride_of(form, 0) << is_complex, 1);
    const values expected = expected_of(form, in, is_complex, half);
    const values original = is_complex || half ? in : as_complex(in);
    fftflow_transform_settings settings = {form.is_2d, .half = half, .precision = precision};
    fftflow_array *spectrum = transformed(
        settings, shaped(in.data, is_complex, form.shape[0], form.shape[1], form.shape[2]));
    const values out = values_of(spectrum);

    ck_assert_int_eq(fftflow_array_get_info(spectrum)->format, precision);
    ck_assert_close(out, expected, tolerance(precision));
    settings = (fftflow_transform_settings){form.is_2d, .inverse = true, .half = half};
    settings.length = half && extent(form, form.last) % 2 ? extent(form, form.last) : 0;

    const values back = result_of(settings, spectrum);
    ck_assert_close(back, original, tolerance(precision));
    if (original.data != in.data)
        free(original.data);
    free(back.data), free(out.data), free(expected.data), free(in.data);
}

START_TEST(equals_the_direct_sum_and_comes_back)
{
    check_route(layouts[_i / 2], precision_of(_i), true, false);
    check_route(layouts[_i / 2], precision_of(_i), false, false);
    check_route(layouts[_i / 2], precision_of(_i), false, true);
}
END_TEST

START_TEST(ones_give_one_bin)
{
    const values in = silence(100, 2);
    const values expected = silence(100, 2);

    for (size_t i = 0; i < 100; i++)
        bins_in(in)[i] = 1;
    expected.data[0] = 100;

    const values out = result_of((fftflow_transform_settings){.precision = precision_of(_i)},
                                 shaped(in.data, true, 100, 0, 0));
    ck_assert_close(out, expected, tolerance(precision_of(_i)));
    free(out.data), free(expected.data), free(in.data);
}
END_TEST

static const size_t long_sizes[] = {2048, 4096, 16384, 65537, 1 << 24};

/* An impulse at `place` has the spectrum exp(-2 pi i k place / size). */
START_TEST(takes_long_complex_signals)
{
    const size_t size = long_sizes[_i / 2];
    const size_t places[] = {1, size / 3, size - 7};
    const double complex heights[] = {1, 0.5 * I, -0.25 + 2 * I};
    float complex *in = calloc(size, sizeof *in);
    const fftflow_array_info info = {in, FFTFLOW_F32, true, {size}};
    fftflow_array *input = NULL;
    double worst = 0;

    ck_assert_ptr_nonnull(in);
    for (int i = 0; i < COUNT(places); i++)
        in[places[i]] = (float complex)heights[i];
    ck_assert_ok(fftflow_array_new(&info, &input));
    free(in);

    fftflow_array *output =
        transformed((fftflow_transform_settings){.precision = precision_of(_i)}, input);
    const void *bins = fftflow_array_get_info(output)->data;
    for (size_t k = size - 1; k < size; k -= size / 20000 | 1) {
        double complex error =
            _i % 2 ? ((const double complex *)bins)[k] : ((const float complex *)bins)[k];

        for (int i = 0; i < COUNT(places); i++)
            error -=
                heights[i] * cexp(-2 * M_PI * I * (double)(k * places[i] % size) / (double)size);
        worst = fmax(worst, cabs(error));
    }
    ck_assert_double_le(worst, 4 * tolerance(precision_of(_i)));
    fftflow_array_unref(output);
}
END_TEST

START_TEST(counting_rows_give_the_known_table)
{
    const double in[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
    const double complex table[4][4] = {
        {136, -8 + 8 * I, -8, -8 - 8 * I}, {-32 + 32 * I}, {-32}, {-32 - 32 * I}};
    const values out =
        result_of((fftflow_transform_settings){.is_2d = true, .precision = precision_of(_i)},
                  shaped(in, false, 4, 4, 0));

    ck_assert_close(out, ((values){(double *)table, 4, 8}), tolerance(precision_of(_i)));
    free(out.data);
}
END_TEST

START_TEST(the_uneven_matrix_gives_its_published_table)
{
    const double complex table[4][4] = {
        {64.6, -10.5 + 9.3 * I, 18, -10.5 - 9.3 * I},
        {3.4 - 9.4 * I, -3.1 + 8.1 * I, -2.4 - 0.6 * I, -19.5 + 5.9 * I},
        {2.2, -0.5 + 0.5 * I, 4.4, -0.5 - 0.5 * I},
        {3.4 + 9.4 * I, -19.5 - 5.9 * I, -2.4 + 0.6 * I, -3.1 - 8.1 * I},
    };
    fftflow_array *input = NULL;

    ck_assert_ok(fftflow_array_load(test_data_path("matrix/uneven_4x4.csv"), NULL, &input));

    const values out = result_of((fftflow_transform_settings){.is_2d = true}, input);
    ck_assert_close(out, ((values){(double *)table, 4, 8}), 1e-13);
    free(out.data);
}
END_TEST

/* The sum of two outer products, whose spectrum is that of their factors' spectra. */
START_TEST(takes_a_large_matrix_by_both_routes)
{
    const size_t size = 2000;
    const values factors = noise(4, size, 2);
    const values spectra = as_complex(factors);
    const values in = silence(size, size << _i);
    const values expected = silence(size, 2 * size);

    direct_sums(spectra, size, 1);
    for (size_t term = 0; term < 4 * size; term += 2 * size) {
        for (size_t i = 0; i < size * size; i++) {
            const size_t row = term + i / size;
            const size_t column = term + size + i % size;
            in.data[i << _i] += factors.data[row] * factors.data[column];
            bins_in(expected)[i] += bins_in(spectra)[row] * bins_in(spectra)[column];
        }
    }

    const values out =
        result_of((fftflow_transform_settings){.is_2d = true}, shaped(in.data, _i, size, size, 0));
    ck_assert_close(out, expected, 1e-13);
    free(out.data), free(expected.data), free(in.data), free(spectra.data), free(factors.data);
}
END_TEST

/* As numpy.fft.irfft([1+9j, 2+2j, 3-9j]). */
START_TEST(ignores_what_a_real_signal_cannot_have)
{
    const values out = result_of((fftflow_transform_settings){.inverse = true, .half = true},
                                 shaped((double[]){1, 9, 2, 2, 3, -9}, true, 3, 0, 0));

    ck_assert_close(out, ((values){(double[]){2, -1.5, 0, 0.5}, 4, 1}), 1e-15);
    free(out.data);
}
END_TEST

START_TEST(gives_only_finite_numbers)
{
    heard log;
    const fftflow_transform_settings settings = {.listener = listener_for(&log)};
    const values zeroed = result_of(settings, shaped((double[]){1, NAN, INFINITY}, false, 3, 0, 0));

    ck_assert_close(zeroed, ((values){(double[]){1, 0, 1, 0, 1, 0}, 3, 2}), 1e-15);
    ck_assert_contains(log.message, "table: 2 values were not finite");

    const values huge =
        result_of(settings, shaped((double[]){DBL_MAX, DBL_MAX, DBL_MAX, DBL_MAX}, false, 4, 0, 0));
    ck_assert(is_finite(huge));
    ck_assert_contains(log.message, "overflowed f64");
    free(huge.data), free(zeroed.data);
}
END_TEST

START_TEST(auto_keeps_a_small_job_on_the_cpu)
{
    heard log;
    const fftflow_transform_settings settings = {
        .device_settings = {.backend = "auto", .listener = listener_for(&log)}};

    fftflow_array_unref(transformed(settings, shaped((double[]){1, 2}, false, 2, 0, 0)));
    if (access("/dev/nvidiactl", F_OK) == 0)
        ck_assert_contains(log.message, "faster for a job this size");
    else if (access("/dev/dxg", F_OK) != 0 && access("/dev/nvmap", F_OK) != 0)
        ck_assert_str_eq(log.message, "using the CPU");
}
END_TEST

START_TEST(refuses_what_has_no_transform)
{
    fftflow_array *three = shaped((double[6]){0}, true, 3, 0, 0);
    fftflow_array *empty = shaped(NULL, false, 0, 0, 0);
    fftflow_transform_settings settings = {.half = true};
    fftflow_array *out = NULL;

    ck_assert_fails(fftflow_transform(NULL, empty, &out), FFTFLOW_ERROR_DATA, "table: there is no");
    ck_assert_fails(fftflow_transform(&settings, three, &out), FFTFLOW_ERROR_DATA, "are complex");
    settings.inverse = true;
    settings.length = 6;
    ck_assert_fails(fftflow_transform(&settings, three, &out), FFTFLOW_ERROR_DATA, "4 or 5, not 6");
    settings.half = false;
    ck_assert_fails(fftflow_transform(&settings, three, &out), FFTFLOW_ERROR_INVALID, "only for");
    ck_assert_ptr_null(out);
    fftflow_array_unref(empty), fftflow_array_unref(three);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("transform");
    /* The longest is also done in f64 where that takes little time. */
    const bool is_on_gpu = strcmp(test_backend(), "cuda") == 0;

    add_test(suite, equals_the_direct_sum_and_comes_back, 2 * COUNT(layouts));
    add_test(suite, ones_give_one_bin, 2);
    add_test(suite, takes_long_complex_signals, 2 * COUNT(long_sizes) - !is_on_gpu);
    add_test(suite, counting_rows_give_the_known_table, 2);
    add_test(suite, the_uneven_matrix_gives_its_published_table, 1);
    add_test(suite, takes_a_large_matrix_by_both_routes, 2);
    add_test(suite, ignores_what_a_real_signal_cannot_have, 1);
    add_test(suite, gives_only_finite_numbers, 1);
    add_test(suite, auto_keeps_a_small_job_on_the_cpu, 1);
    add_test(suite, refuses_what_has_no_transform, 1);
    return suite;
}
