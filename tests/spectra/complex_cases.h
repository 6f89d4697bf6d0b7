/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every function of <fftflow/complex.h> on a pair of numbers, as C, as C++ and on the device. */
#ifndef TESTS_COMPLEX_CASES_H
#define TESTS_COMPLEX_CASES_H

#include <fftflow/common.h>
#include <fftflow/complex.h>

enum {
    REAL_AND_IMAG,
    TIMES_I,
    ABS,
    NORM,
    DIST2,
    ARG,
    CONJ,
    SQR,
    INV,
    EXP,
    LOG,
    ADD,
    SUB,
    MUL,
    DIV,
    ADD_REAL,
    SUB_REAL,
    MUL_REAL,
    DIV_REAL,
    /* Those from ADD on again, in place. */
    IN_PLACE = DIV_REAL + 1 - ADD,
    FUNCTIONS = DIV_REAL + 1 + IN_PLACE,
};

typedef struct trial {
    fftflow_complex z, w, results[FUNCTIONS];
    fftflow_complexf zf, wf, resultsf[FUNCTIONS];
} trial;

#define TRY_PAIR(t, index, name, operand, f)                                                       \
    (t)->results##f[index] = fftflow_##name##f((t)->z##f, operand);                                \
    (t)->results##f[(index) + IN_PLACE] = (t)->z##f;                                               \
    fftflow_##name##_assign##f(&(t)->results##f[(index) + IN_PLACE], operand)

#define TRY_ALL(t, f, unit)                                                                        \
    (t)->results##f[REAL_AND_IMAG] =                                                               \
        fftflow_cmplx##f(fftflow_creal##f((t)->z##f), fftflow_cimag##f((t)->w##f));                \
    (t)->results##f[TIMES_I] = fftflow_cmul##f((t)->z##f, unit);                                   \
    (t)->results##f[ABS] = fftflow_cmplx##f(fftflow_cabs##f((t)->z##f), 0);                        \
    (t)->results##f[NORM] = fftflow_cmplx##f(fftflow_cnorm##f((t)->z##f), 0);                      \
    (t)->results##f[DIST2] = fftflow_cmplx##f(fftflow_cdist2##f((t)->z##f, (t)->w##f), 0);         \
    (t)->results##f[ARG] = fftflow_cmplx##f(fftflow_carg##f((t)->z##f), 0);                        \
    (t)->results##f[CONJ] = fftflow_conj##f((t)->z##f);                                            \
    (t)->results##f[SQR] = fftflow_csqr##f((t)->z##f);                                             \
    (t)->results##f[INV] = fftflow_cinv##f((t)->z##f);                                             \
    (t)->results##f[EXP] = fftflow_cexp##f((t)->z##f);                                             \
    (t)->results##f[LOG] = fftflow_clog##f((t)->z##f);                                             \
    TRY_PAIR(t, ADD, cadd, (t)->w##f, f);                                                          \
    TRY_PAIR(t, SUB, csub, (t)->w##f, f);                                                          \
    TRY_PAIR(t, MUL, cmul, (t)->w##f, f);                                                          \
    TRY_PAIR(t, DIV, cdiv, (t)->w##f, f);                                                          \
    TRY_PAIR(t, ADD_REAL, cadd_real, (t)->w##f.re, f);                                             \
    TRY_PAIR(t, SUB_REAL, csub_real, (t)->w##f.re, f);                                             \
    TRY_PAIR(t, MUL_REAL, cmul_real, (t)->w##f.re, f);                                             \
    TRY_PAIR(t, DIV_REAL, cdiv_real, (t)->w##f.re, f)

FFTFLOW_BEGIN_DECLS

/* These fill in the results. The second gives NULL, or what went wrong. */
void try_as_cpp(trial *trials, int count);
const char *try_on_device(trial *trials, int count);

FFTFLOW_END_DECLS

#endif
