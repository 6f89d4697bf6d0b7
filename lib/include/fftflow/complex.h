/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Complex arithmetic for C, C++ and CUDA device code. It needs no library but libm.
 *
 * Each function takes doubles, and has a twin with the suffix f for floats, as C's have. C++ also
 * overloads the plain names for floats, and has the operators.
 *
 *   fftflow_cmplx(re, im)                 FFTFLOW_I and FFTFLOW_IF are the imaginary unit
 *   fftflow_creal, _cimag, _cabs, _carg   as C's
 *   fftflow_cnorm(z), _cdist2(z, w)       |z|^2 and |z - w|^2
 *   fftflow_conj, _cexp, _clog            as C's
 *   fftflow_csqr, _cinv                   z^2 and 1 / z
 *   fftflow_cadd, _csub, _cmul, _cdiv     (z, w); with _real, (z, x); then with _assign, (&z, ...)
 *
 * cabs, cdiv, cinv, cexp and clog are right wherever their result fits the type, even where a
 * square of their argument does not. Infinities and NaN spread as in real arithmetic.
 */
#ifndef FFTFLOW_COMPLEX_H
#define FFTFLOW_COMPLEX_H

#include <math.h>

/*
 * Laid out as C99's complex types, std::complex, cufftDoubleComplex and cufftComplex. They are
 * aligned as their parts are, so that a pointer to any of those can be cast to one of these.
 */
typedef struct fftflow_complex {
    double re;
    double im;
} fftflow_complex;

typedef struct fftflow_complexf {
    float re;
    float im;
} fftflow_complexf;

#define FFTFLOW_I fftflow_cmplx(0, 1)
#define FFTFLOW_IF fftflow_cmplxf(0, 1)

/* Names that end in an underscore are not for use outside this file. */
#ifdef __CUDACC__
#define FFTFLOW_INLINE_ __host__ __device__ inline
#elif defined(__cplusplus)
#define FFTFLOW_INLINE_ inline
#else
#define FFTFLOW_INLINE_ static inline
#endif

#define FFTFLOW_IN_PLACE_(name, operand, f)                                                        \
    FFTFLOW_INLINE_ void name##_assign##f(fftflow_complex##f *z, operand w)                        \
    {                                                                                              \
        *z = name##f(*z, w);                                                                       \
    }

#define FFTFLOW_DEFINE_ALGEBRA_(real, f)                                                           \
    FFTFLOW_INLINE_ fftflow_complex##f fftflow_cmplx##f(real re, real im)                          \
    {                                                                                              \
        const fftflow_complex##f z = {re, im};                                                     \
        return z;                                                                                  \
    }                                                                                              \
    FFTFLOW_INLINE_ real fftflow_creal##f(fftflow_complex##f z)                                    \
    {                                                                                              \
        return z.re;                                                                               \
    }                                                                                              \
    FFTFLOW_INLINE_ real fftflow_cimag##f(fftflow_complex##f z)                                    \
    {                                                                                              \
        return z.im;                                                                               \
    }                                                                                              \
    FFTFLOW_INLINE_ fftflow_complex##f fftflow_conj##f(fftflow_complex##f z)                       \
    {                                                                                              \
        return fftflow_cmplx##f(z.re, -z.im);                                                      \
    }                                                                                              \
    FFTFLOW_INLINE_ fftflow_complex##f fftflow_cadd##f(fftflow_complex##f z, fftflow_complex##f w) \
    {                                                                                              \
        return fftflow_cmplx##f(z.re + w.re, z.im + w.im);                                         \
    }                                                                                              \
    FFTFLOW_INLINE_ fftflow_complex##f fftflow_csub##f(fftflow_complex##f z, fftflow_complex##f w) \
    {                                                                                              \
        return fftflow_cmplx##f(z.re - w.re, z.im - w.im);                                         \
    }                                                                                              \
    FFTFLOW_INLINE_ fftflow_complex##f fftflow_cmul##f(fftflow_complex##f z, fftflow_complex##f w) \
    {                                                                                              \
        return fftflow_cmplx##f(z.re * w.re - z.im * w.im, z.re * w.im + z.im * w.re);             \
    }                                                                                              \
    FFTFLOW_INLINE_ fftflow_complex##f fftflow_cadd_real##f(fftflow_complex##f z, real x)          \
    {                                                                                              \
        return fftflow_cmplx##f(z.re + x, z.im);                                                   \
    }                                                                                              \
    FFTFLOW_INLINE_ fftflow_complex##f fftflow_csub_real##f(fftflow_complex##f z, real x)          \
    {                                                                                              \
        return fftflow_cmplx##f(z.re - x, z.im);                                                   \
    }                                                                                              \
    FFTFLOW_INLINE_ fftflow_complex##f fftflow_cmul_real##f(fftflow_complex##f z, real x)          \
    {                                                                                              \
        return fftflow_cmplx##f(z.re * x, z.im * x);                                               \
    }                                                                                              \
    FFTFLOW_INLINE_ fftflow_complex##f fftflow_cdiv_real##f(fftflow_complex##f z, real x)          \
    {                                                                                              \
        return fftflow_cmplx##f(z.re / x, z.im / x);                                               \
    }                                                                                              \
    FFTFLOW_INLINE_ fftflow_complex##f fftflow_csqr##f(fftflow_complex##f z)                       \
    {                                                                                              \
        return fftflow_cmplx##f((z.re - z.im) * (z.re + z.im), 2 * z.re * z.im);                   \
    }                                                                                              \
    FFTFLOW_INLINE_ real fftflow_cnorm##f(fftflow_complex##f z)                                    \
    {                                                                                              \
        return z.re * z.re + z.im * z.im;                                                          \
    }                                                                                              \
    FFTFLOW_INLINE_ real fftflow_cdist2##f(fftflow_complex##f z, fftflow_complex##f w)             \
    {                                                                                              \
        return fftflow_cnorm##f(fftflow_csub##f(z, w));                                            \
    }

/*
 * These scale by a power of two that keeps squares in range, which rounds nothing. Numbers from
 * 1 / `large` to `large` need none, and exp() of `steep` is still finite.
 */
#define FFTFLOW_DEFINE_SCALED_(real, f, large, steep)                                              \
    FFTFLOW_INLINE_ real fftflow_scale##f##_(fftflow_complex##f z)                                 \
    {                                                                                              \
        const real size = fabs##f(z.re) + fabs##f(z.im);                                           \
        const real up = size < 1 / (large) ? (large) * (large) : 1;                                \
        return size > (large) ? 1 / ((large) * (large)) : up;                                      \
    }                                                                                              \
    FFTFLOW_INLINE_ real fftflow_cabs##f(fftflow_complex##f z)                                     \
    {                                                                                              \
        const real scale = fftflow_scale##f##_(z);                                                 \
        return sqrt##f(fftflow_cnorm##f(fftflow_cmul_real##f(z, scale))) / scale;                  \
    }                                                                                              \
    FFTFLOW_INLINE_ real fftflow_carg##f(fftflow_complex##f z)                                     \
    {                                                                                              \
        return atan2##f(z.im, z.re);                                                               \
    }                                                                                              \
    FFTFLOW_INLINE_ fftflow_complex##f fftflow_cdiv##f(fftflow_complex##f z, fftflow_complex##f w) \
    {                                                                                              \
        const real above = fftflow_scale##f##_(z);                                                 \
        const real below = fftflow_scale##f##_(w);                                                 \
        const fftflow_complex##f v = fftflow_conj##f(fftflow_cmul_real##f(w, below));              \
        const fftflow_complex##f q = fftflow_cdiv_real##f(                                         \
            fftflow_cmul##f(fftflow_cmul_real##f(z, above), v), fftflow_cnorm##f(v));              \
        if (w.re == 0 && w.im == 0)                                                                \
            return fftflow_cdiv_real##f(z, w.re);                                                  \
        return above == below ? q : fftflow_cdiv_real##f(fftflow_cmul_real##f(q, below), above);   \
    }                                                                                              \
    FFTFLOW_INLINE_ fftflow_complex##f fftflow_cinv##f(fftflow_complex##f z)                       \
    {                                                                                              \
        return fftflow_cdiv##f(fftflow_cmplx##f(1, 0), z);                                         \
    }                                                                                              \
    FFTFLOW_INLINE_ fftflow_complex##f fftflow_cexp##f(fftflow_complex##f z)                       \
    {                                                                                              \
        const real first = exp##f(z.re > (steep) ? z.re / 2 : z.re);                               \
        const real second = z.re > (steep) ? first : 1;                                            \
        return fftflow_cmplx##f(cos##f(z.im) * first * second,                                     \
                                z.im == 0 ? z.im : sin##f(z.im) * first * second);                 \
    }                                                                                              \
    FFTFLOW_INLINE_ fftflow_complex##f fftflow_clog##f(fftflow_complex##f z)                       \
    {                                                                                              \
        const real scale = fftflow_scale##f##_(z);                                                 \
        const real norm = fftflow_cnorm##f(fftflow_cmul_real##f(z, scale));                        \
        const real most = fmax##f(fabs##f(z.re), fabs##f(z.im));                                   \
        const real least = fmin##f(fabs##f(z.re), fabs##f(z.im));                                  \
        if (scale == 1 && 2 * norm > 1 && norm < 2)                                                \
            return fftflow_cmplx##f(log1p##f((most - 1) * (most + 1) + least * least) / 2,         \
                                    fftflow_carg##f(z));                                           \
        return fftflow_cmplx##f(log##f(norm) / 2 - (scale == 1 ? 0 : log##f(scale)),               \
                                fftflow_carg##f(z));                                               \
    }

#define FFTFLOW_DEFINE_IN_PLACE_(name)                                                             \
    FFTFLOW_IN_PLACE_(name, fftflow_complex, )                                                     \
    FFTFLOW_IN_PLACE_(name, fftflow_complexf, f)                                                   \
    FFTFLOW_IN_PLACE_(name##_real, double, )                                                       \
    FFTFLOW_IN_PLACE_(name##_real, float, f)

FFTFLOW_DEFINE_ALGEBRA_(double, )
FFTFLOW_DEFINE_ALGEBRA_(float, f)
FFTFLOW_DEFINE_SCALED_(double, , 2.5822498780869086e120 /* 2^400 */, 700)
FFTFLOW_DEFINE_SCALED_(float, f, 1125899906842624.0F /* 2^50 */, 88)
FFTFLOW_DEFINE_IN_PLACE_(fftflow_cadd)
FFTFLOW_DEFINE_IN_PLACE_(fftflow_csub)
FFTFLOW_DEFINE_IN_PLACE_(fftflow_cmul)
FFTFLOW_DEFINE_IN_PLACE_(fftflow_cdiv)

#ifdef __cplusplus

#define FFTFLOW_OVERLOAD_(result, name)                                                            \
    FFTFLOW_INLINE_ result name(fftflow_complexf z)                                                \
    {                                                                                              \
        return name##f(z);                                                                         \
    }

#define FFTFLOW_OPERATOR_(sign, name, type, operand)                                               \
    FFTFLOW_INLINE_ type operator sign(type z, operand w)                                          \
    {                                                                                              \
        return name(z, w);                                                                         \
    }                                                                                              \
    FFTFLOW_INLINE_ type &operator sign##=(type &z, operand w)                                     \
    {                                                                                              \
        return z = name(z, w);                                                                     \
    }

#define FFTFLOW_OVERLOAD_PAIR_(name, operand)                                                      \
    FFTFLOW_INLINE_ fftflow_complexf name(fftflow_complexf z, operand w)                           \
    {                                                                                              \
        return name##f(z, w);                                                                      \
    }                                                                                              \
    FFTFLOW_INLINE_ void name##_assign(fftflow_complexf *z, operand w)                             \
    {                                                                                              \
        name##_assignf(z, w);                                                                      \
    }

#define FFTFLOW_DEFINE_OPERATORS_(sign, name)                                                      \
    FFTFLOW_OVERLOAD_PAIR_(name, fftflow_complexf)                                                 \
    FFTFLOW_OVERLOAD_PAIR_(name##_real, float)                                                     \
    FFTFLOW_OPERATOR_(sign, name, fftflow_complex, fftflow_complex)                                \
    FFTFLOW_OPERATOR_(sign, name, fftflow_complexf, fftflow_complexf)                              \
    FFTFLOW_OPERATOR_(sign, name##_real, fftflow_complex, double)                                  \
    FFTFLOW_OPERATOR_(sign, name##_real, fftflow_complexf, float)

FFTFLOW_OVERLOAD_(float, fftflow_creal)
FFTFLOW_OVERLOAD_(float, fftflow_cimag)
FFTFLOW_OVERLOAD_(float, fftflow_cabs)
FFTFLOW_OVERLOAD_(float, fftflow_carg)
FFTFLOW_OVERLOAD_(float, fftflow_cnorm)
FFTFLOW_OVERLOAD_(fftflow_complexf, fftflow_conj)
FFTFLOW_OVERLOAD_(fftflow_complexf, fftflow_csqr)
FFTFLOW_OVERLOAD_(fftflow_complexf, fftflow_cinv)
FFTFLOW_OVERLOAD_(fftflow_complexf, fftflow_cexp)
FFTFLOW_OVERLOAD_(fftflow_complexf, fftflow_clog)
FFTFLOW_DEFINE_OPERATORS_(+, fftflow_cadd)
FFTFLOW_DEFINE_OPERATORS_(-, fftflow_csub)
FFTFLOW_DEFINE_OPERATORS_(*, fftflow_cmul)
FFTFLOW_DEFINE_OPERATORS_(/, fftflow_cdiv)

FFTFLOW_INLINE_ float fftflow_cdist2(fftflow_complexf z, fftflow_complexf w)
{
    return fftflow_cdist2f(z, w);
}

#endif

#endif
