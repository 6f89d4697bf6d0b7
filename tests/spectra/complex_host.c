/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* <fftflow/complex.h> against the C library, in long double. */
#include <float.h>

#include "complex_cases.h"
#include "spectra.h"

/* Powers of two, from denormals to the largest, on each side of where the header scales. */
static const int exponents[] = {-1066, -1020, -600, -401, -399, -3, 0, 1, 6, 400, 402, 600, 1024};
static const int exponentsf[] = {-141, -124, -80, -51, -49, -3, 0, 1, 6, 50, 52, 80, 128};
static const fftflow_complex special[] = {
    {0, 0},        {1, 0},    {-1, 0},      {0, -2},       {0.6, 0.8},
    {1.001, 0.01}, {1, 1e-9}, {88.9, 0.78}, {709.9, 0.78}, {-80, 3},
};

#define PAIRS (COUNT(exponents) * COUNT(exponents))
#define TRIALS (8 * PAIRS + COUNT(special))

static trial *make_trials(void)
{
    const values random = noise(TRIALS, 4, 1);
    trial *trials = calloc(TRIALS, sizeof *trials);

    ck_assert_ptr_nonnull(trials);
    for (int i = 0; i < TRIALS; i++) {
        const double *x = random.data + 4 * i;
        const int a = i % COUNT(exponents);
        const int b = i % PAIRS / COUNT(exponents);
        trial *t = &trials[i];

        t->z = fftflow_cmplx(ldexp(1.9 * x[0], exponents[a]), ldexp(1.9 * x[1], exponents[a]));
        t->w = fftflow_cmplx(ldexp(1.9 * x[2], exponents[b]), ldexp(1.9 * x[3], exponents[b]));
        t->zf = fftflow_cmplxf(ldexp(1.9 * x[0], exponentsf[a]), ldexp(1.9 * x[1], exponentsf[a]));
        t->wf = fftflow_cmplxf(ldexp(1.9 * x[2], exponentsf[b]), ldexp(1.9 * x[3], exponentsf[b]));
        if (i >= 8 * PAIRS) {
            t->z = special[i - 8 * PAIRS];
            t->zf = fftflow_cmplxf(t->z.re, t->z.im);
        }
    }
    free(random.data);
    return trials;
}

static long double complex expected_of(int function, long double complex z, long double complex w)
{
    const long double x = creall(w);
    const long double complex all[] = {
        [REAL_AND_IMAG] = __builtin_complex(creall(z), cimagl(w)),
        [TIMES_I] = z * I,
        [ABS] = cabsl(z),
        [NORM] = cabsl(z) * cabsl(z),
        [DIST2] = cabsl(z - w) * cabsl(z - w),
        [ARG] = cargl(z),
        [CONJ] = conjl(z),
        [SQR] = z * z,
        [INV] = 1 / z,
        [EXP] = function == EXP ? cexpl(z) : 0,
        [LOG] = function == LOG ? clogl(z) : 0,
        [ADD] = z + w,
        [SUB] = z - w,
        [MUL] = z * w,
        [DIV] = z / w,
        [ADD_REAL] = z + x,
        [SUB_REAL] = z - x,
        [MUL_REAL] = z * x,
        [DIV_REAL] = z / x,
    };

    return all[function > DIV_REAL ? function - IN_PLACE : function];
}

/* Returns whether the result fits the type, and so was compared. */
static bool compare(int function, long double complex z, long double complex w,
                    long double complex actual, bool is_float)
{
    const long double complex expected = expected_of(function, z, w);
    const int plain = function > DIV_REAL ? function - IN_PLACE : function;
    /* A product may overflow on its way to a result near the largest, as C's does. */
    const long double most =
        (is_float ? FLT_MAX : DBL_MAX) / (plain == MUL || plain == SQR ? 2 : 1);
    const long double limit = 4 * ((is_float ? FLT_EPSILON : DBL_EPSILON) * cabsl(expected) +
                                   (is_float ? FLT_TRUE_MIN : DBL_TRUE_MIN));

    if (!(fabsl(creall(expected)) <= most && fabsl(cimagl(expected)) <= most))
        return false;
    if (!(cabsl(actual - expected) <= limit))
        ck_abort_msg(
            "%s function %d of %Lg%+Lgi and %Lg%+Lgi is %.18Lg%+.18Lgi, not %.18Lg%+.18Lgi",
            is_float ? "float" : "double", function, creall(z), cimagl(z), creall(w), cimagl(w),
            creall(actual), cimagl(actual), creall(expected), cimagl(expected));
    return true;
}

/* glibc hides CMPLXL() from Clang. */
#define WIDE(z) __builtin_complex((long double)(z).re, (long double)(z).im)

static void check_trials(trial *trials)
{
    for (int function = 0; function < FUNCTIONS; function++) {
        int compared = 0;

        for (const trial *t = trials; t < trials + TRIALS; t++) {
            compared +=
                compare(function, WIDE(t->z), WIDE(t->w), WIDE(t->results[function]), false);
            compared +=
                compare(function, WIDE(t->zf), WIDE(t->wf), WIDE(t->resultsf[function]), true);
        }
        ck_assert_int_gt(compared, TRIALS);
    }
    free(trials);
}

START_TEST(equals_the_c_library)
{
    trial *trials = make_trials();

    for (trial *t = trials; t < trials + TRIALS; t++) {
        TRY_ALL(t, , FFTFLOW_I);
        TRY_ALL(t, f, FFTFLOW_IF);
    }
    check_trials(trials);
}
END_TEST

START_TEST(equals_it_in_cpp)
{
#ifdef HAS_CPP
    trial *trials = make_trials();

    try_as_cpp(trials, TRIALS);
    check_trials(trials);
#else
    test_skip("there was no C++ compiler");
#endif
}
END_TEST

START_TEST(equals_it_on_the_device)
{
#ifdef HAS_CUDA
    trial *trials = make_trials();
    const char *error = try_on_device(trials, TRIALS);

    ck_assert_msg(!error, "%s", error);
    check_trials(trials);
#else
    test_skip("there was no CUDA compiler");
#endif
}
END_TEST

START_TEST(is_laid_out_as_c_has_it)
{
    const double complex doubles[] = {1 + 2 * I, 3 + 4 * I};
    const float complex floats[] = {1 + 2 * I, 3 + 4 * I};
    fftflow_complex own[2];
    fftflow_complexf ownf[2];

    _Static_assert(sizeof own == sizeof doubles && sizeof ownf == sizeof floats, "the same size");
    memcpy(own, doubles, sizeof own);
    memcpy(ownf, floats, sizeof ownf);
    ck_assert(own[1].re == 3 && own[1].im == 4 && ownf[1].re == 3 && ownf[1].im == 4);
}
END_TEST

START_TEST(meets_zero_and_infinity_as_c_does)
{
    const fftflow_complex zero = {0, 0};

    ck_assert(fftflow_cabs(zero) == 0);
    ck_assert(isinf(fftflow_cinv(zero).re));
    ck_assert(fftflow_clog(zero).re == -INFINITY && fftflow_clog(zero).im == 0);
    ck_assert(fftflow_cabs(fftflow_cmplx(1, -INFINITY)) == INFINITY);
    ck_assert(fftflow_cexp(fftflow_cmplx(1e9, 0)).im == 0);
    ck_assert(fftflow_clog(fftflow_cmplx(-1, -0.0)).im == -M_PI);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("complex");

    if (strcmp(test_backend(), "cuda") == 0) {
        add_test(suite, equals_it_on_the_device, 1);
        return suite;
    }
    add_test(suite, equals_the_c_library, 1);
    add_test(suite, equals_it_in_cpp, 1);
    add_test(suite, is_laid_out_as_c_has_it, 1);
    add_test(suite, meets_zero_and_infinity_as_c_does, 1);
    return suite;
}
