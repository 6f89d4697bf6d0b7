/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <complex>
#include <initializer_list>

#include "complex_cases.h"

static_assert(sizeof(fftflow_complex) == sizeof(std::complex<double>), "laid out alike");
static_assert(sizeof(fftflow_complexf) == sizeof(std::complex<float>), "laid out alike");

template <typename type>
static void try_overloads(type z, type w, type *results)
{
    results[ABS].re = fftflow_cabs(z);
    results[NORM].re = fftflow_cnorm(z);
    results[DIST2].re = fftflow_cdist2(z, w);
    results[ARG].re = fftflow_carg(z);
    results[REAL_AND_IMAG] = {fftflow_creal(z), fftflow_cimag(w)};
    results[CONJ] = fftflow_conj(z);
    results[SQR] = fftflow_csqr(z);
    results[INV] = fftflow_cinv(z);
    results[EXP] = fftflow_cexp(z);
    results[LOG] = fftflow_clog(z);

    int index = ADD;
    for (type result : {z + w, z - w, z * w, z / w, z + w.re, z - w.re, z * w.re, z / w.re}) {
        results[index + IN_PLACE] = z;
        results[index++] = result;
    }
    results[ADD + IN_PLACE] += w;
    results[SUB + IN_PLACE] -= w;
    results[MUL + IN_PLACE] *= w;
    results[DIV + IN_PLACE] /= w;
    results[ADD_REAL + IN_PLACE] += w.re;
    results[SUB_REAL + IN_PLACE] -= w.re;
    results[MUL_REAL + IN_PLACE] *= w.re;
    fftflow_cdiv_real_assign(&results[DIV_REAL + IN_PLACE], w.re);
}

void try_as_cpp(trial *trials, int count)
{
    for (trial *t = trials; t < trials + count; t++) {
        t->results[TIMES_I] = t->z * FFTFLOW_I;
        t->resultsf[TIMES_I] = t->zf * FFTFLOW_IF;
        try_overloads(t->z, t->w, t->results);
        try_overloads(t->zf, t->wf, t->resultsf);
    }
}
