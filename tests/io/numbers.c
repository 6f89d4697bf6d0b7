/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Numbers in text, against the C library. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "files.h"
#include "io/table/charconv.h"
#include "io/table/number.h"

#define TRIALS 100000

static double trial_value(const double *randoms, int i)
{
    return ldexp(randoms[i], i % 4 ? i % 120 - 70 : i % 2090 - 1070);
}

START_TEST(reading_rounds_as_strtod_does)
{
    const double *randoms = noise(FFTFLOW_F64, TRIALS);
    char text[512];
    double value = 0;

    for (int i = 0; i < TRIALS; i++) {
        snprintf(text, sizeof text, i % 3 ? "%.*e" : "%.*f", i % 23, trial_value(randoms, i));
        if (ffl_parse_number(text, &value) != FFTFLOW_OK || value != strtod(text, NULL))
            ck_abort_msg("%s gave %.17g", text, value);
    }
    ck_assert_ok(ffl_parse_number("9007199254740993.0", &value));
    ck_assert_double_eq(value, 9007199254740992.0);
    ck_assert_ok(ffl_parse_number("9007199254740993.001", &value));
    ck_assert_double_eq(value, 9007199254740994.0);
}
END_TEST

static const struct {
    const char *text;
    char point;
    int length; /* or -1 where it is no number */
    double value;
} spellings[] = {
    {"+1.5,2", '.', 4, 1.5},
    {"-1,5e2;", ',', 6, -150},
    {",5.1", ',', 2, 0.5},
    {"1.5", ',', 1, 1},
    {"1.5D-01", '.', 7, 0.15},
    {"2d", '.', 1, 2},
    {"1e-999", '.', 6, 0},
    {"4.9e-324", '.', 8, 0x1p-1074},
    {"-Inf", ',', 4, -INFINITY},
    {"1,5e999", ',', -1},
    {"-1e999", '.', -1},
    {"+-1", '.', -1},
    {"--1", '.', -1},
    {"-+1", '.', -1},
    {"-", '.', -1},
    {"e5", ',', -1},
};

START_TEST(each_spelling_is_scanned)
{
    const char *text = spellings[_i].text;
    double value = 0;
    const char *end = ffl_scan_number(text, text + strlen(text), spellings[_i].point, &value);

    ck_assert_int_eq(end ? end - text : -1, spellings[_i].length);
    ck_assert(!end || value == spellings[_i].value);
}
END_TEST

START_TEST(writing_loses_nothing)
{
    const double *randoms = noise(FFTFLOW_F64, TRIALS);
    char text[FFL_MAX_NUMBER_SIZE];

    for (int i = 0; i < TRIALS; i++) {
        const double value = trial_value(randoms, i);

        *ffl_format_number(text, value, false) = '\0';
        if (strtod(text, NULL) != value)
            ck_abort_msg("%.17g gave %s", value, text);
        *ffl_format_number(text, (float)value, true) = '\0';
        if (strtof(text, NULL) != (float)value)
            ck_abort_msg("the float %.9g gave %s", value, text);
    }
    *ffl_format_number(text, -0.1F, true) = '\0';
    ck_assert_str_eq(text, "-0.1");
}
END_TEST

static const char *const not_numbers[] = {"",    " ",    "-",   ".",    "1e",    "1,5",
                                          "1 2", "0x10", "nan", "-inf", "1e999", "--1"};

START_TEST(only_a_whole_finite_number_is_taken)
{
    double value = 7;

    ck_assert_fails(ffl_parse_number(not_numbers[_i], &value), FFTFLOW_ERROR_INVALID,
                    "is not a number");
    ck_assert_double_eq(value, 7);
}
END_TEST

START_TEST(a_list_becomes_an_array)
{
    const double values[] = {1, -0.5, 2e-3};
    fftflow_array *array = NULL;

    ck_assert_ok(ffl_parse_number_list("taps", "1, -.5 ,2e-3", &array));
    ck_assert_uint_eq(fftflow_array_get_info(array)->shape[0], 3);
    ck_assert_mem_eq(fftflow_array_get_info(array)->data, values, sizeof values);
    fftflow_array_unref(array);
    ck_assert_fails(ffl_parse_number_list("taps", "1,x,3", &array), FFTFLOW_ERROR_INVALID,
                    "taps: value 2, \"x\"");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("numbers");

    add_test(suite, reading_rounds_as_strtod_does, 1);
    add_test(suite, each_spelling_is_scanned, COUNT(spellings));
    add_test(suite, writing_loses_nothing, 1);
    add_test(suite, only_a_whole_finite_number_is_taken, COUNT(not_numbers));
    add_test(suite, a_list_becomes_an_array, 1);
    return suite;
}
