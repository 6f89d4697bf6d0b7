/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What every suite shares. A suite defines test_suite(); main() runs it and reports each test as
 * TAP, so that Meson and the CI count tests and not programs.
 */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <check.h>
#include <fftflow/fftflow.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

Suite *test_suite(void);

/* Adds a case of the test's name, which runs it with _i from 0 up to `rounds`. */
void add_test(Suite *suite, const TTest *test, int rounds);

/* Ends the running test, and reports it as skipped. */
_Noreturn void test_skip(const char *reason);

/* $FFTFLOW_BACKEND, or "cpu". Where that back end cannot be used, every test is skipped. */
const char *test_backend(void);

/* The path of a file in the folder of real data; skips the test where it is absent. */
const char *test_data_path(const char *name);

/* The path of a file in a folder that is removed after the run. Both paths live until then. */
const char *test_temp_path(const char *name);

#define ck_assert_ok(call)                                                                         \
    do {                                                                                           \
        const fftflow_status status_ = (call);                                                     \
        ck_assert_msg(status_ == FFTFLOW_OK, "%s gave %d: %s", #call, status_,                     \
                      fftflow_last_error());                                                       \
    } while (0)

#define ck_assert_contains(text, part) test_assert_contains(text, part, __FILE__, __LINE__)
void test_assert_contains(const char *text, const char *part, const char *file, int line);

#define ck_assert_fails(call, status, part)                                                        \
    do {                                                                                           \
        ck_assert_int_eq(call, status);                                                            \
        ck_assert_contains(fftflow_last_error(), part);                                            \
    } while (0)

#endif
