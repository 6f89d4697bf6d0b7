/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * One sample into and out of each format, shared by the back ends so that they agree. C includes
 * it after a typedef of `real`; in CUDA `real` is a template parameter.
 */
#ifndef FFL_BACKENDS_SAMPLES_H
#define FFL_BACKENDS_SAMPLES_H

#include <float.h>
#include <string.h>
#ifdef __CUDACC__
#include <math.h>
#define FFL_GENERIC                                                                                \
    template <typename real>                                                                       \
    FFL_INLINE
#else
#include <tgmath.h>
#define FFL_GENERIC FFL_INLINE
#endif

#include "base/stream.h"

/* The value that stands for 1 in an integer format. */
FFL_INLINE int64_t ffl_full_scale(fftflow_format format)
{
    return (int64_t)1 << (8 * ffl_format_size(format) - 1);
}

FFL_INLINE int32_t ffl_load_integer(const void *samples, fftflow_format format, int64_t index)
{
    const uint8_t *bytes = (const uint8_t *)samples;

    switch (format) {
    case FFTFLOW_U8:
        return bytes[index] - 128;
    case FFTFLOW_S8:
        return (int8_t)bytes[index];
    case FFTFLOW_S16:
        return ((const int16_t *)samples)[index];
    case FFTFLOW_S24:
        return bytes[3 * index] + 256 * bytes[3 * index + 1] + 65536 * (int8_t)bytes[3 * index + 2];
    default:
        return ((const int32_t *)samples)[index];
    }
}

FFL_INLINE void ffl_store_integer(void *samples, fftflow_format format, int64_t index,
                                  int32_t value)
{
    uint8_t *bytes = (uint8_t *)samples;

    switch (format) {
    case FFTFLOW_U8:
        bytes[index] = (uint8_t)(value + 128);
        break;
    case FFTFLOW_S8:
        bytes[index] = (uint8_t)value;
        break;
    case FFTFLOW_S16:
        ((int16_t *)samples)[index] = (int16_t)value;
        break;
    case FFTFLOW_S24:
        bytes[3 * index] = (uint8_t)value;
        bytes[3 * index + 1] = (uint8_t)((uint32_t)value >> 8);
        bytes[3 * index + 2] = (uint8_t)((uint32_t)value >> 16);
        break;
    default:
        ((int32_t *)samples)[index] = value;
    }
}

FFL_GENERIC void ffl_load_sample(const void *samples, fftflow_format format, int64_t index,
                                 real *value)
{
    if (format == FFTFLOW_F32)
        *value = (real)((const float *)samples)[index];
    else if (format == FFTFLOW_F64)
        *value = (real)((const double *)samples)[index];
    else
        *value = (real)ffl_load_integer(samples, format, index) *
                 ((real)1 / (real)ffl_full_scale(format));
}

/* Triangular noise of up to one step each way. A hash of the place, so any thread can make it. */
FFL_INLINE float ffl_dither(uint64_t place)
{
    uint64_t bits = (place + 1) * 0x9e3779b97f4a7c15U;

    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93U;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93U;
    bits ^= bits >> 32;
    return (float)((int32_t)(bits & 0xffffff) - (int32_t)(bits >> 40)) / 16777216.0F;
}

/* Returns whether the value did not fit. Overflow saturates, and NaN, its echo, becomes zero. */
FFL_GENERIC bool ffl_store_sample(void *samples, fftflow_format format, int64_t index, real value,
                                  float dither)
{
    const bool is_number = !isnan(value);
    const real number = is_number ? value : 0;

    if (ffl_format_is_float(format)) {
        const real most = format == FFTFLOW_F32 || sizeof(real) == 4 ? FLT_MAX : (real)DBL_MAX;
        const real kept = fmax(-most, fmin(number, most));
        if (format == FFTFLOW_F32)
            ((float *)samples)[index] = (float)kept;
        else
            ((double *)samples)[index] = kept;
        return kept != value;
    }

    const int64_t full = ffl_full_scale(format);
    const real steps = rint(number * (real)full + dither);
    const bool is_high = steps >= (real)full;
    const bool is_low = steps < (real)-full;
    ffl_store_integer(samples, format, index,
                      is_high ? (int32_t)(full - 1) : (is_low ? (int32_t)-full : (int32_t)steps));
    return is_high || is_low || !is_number;
}

FFL_INLINE uint64_t ffl_peak_bits(double peak)
{
    uint64_t bits;

    memcpy(&bits, &peak, sizeof bits);
    return bits;
}

#endif
