/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What the operations on spectra do to one bin, shared by the back ends so that they agree. `real`
 * is as in samples.h. A row is the bins of one channel of one frame.
 */
#ifndef FFL_BACKENDS_BINS_H
#define FFL_BACKENDS_BINS_H

#include <fftflow/complex.h>

#include "backends/samples.h"
#include "backends/spectrum_ops.h"

/* The type, and the function of <fftflow/complex.h>, for the precision of `real`. */
#ifdef __CUDACC__
#include <type_traits>
#define FFL_COMPLEX std::conditional_t<sizeof(real) == 4, fftflow_complexf, fftflow_complex>
#define FFL_C(name) fftflow_##name
#elif FFL_BITS == 32
#define FFL_COMPLEX fftflow_complexf
#define FFL_C(name) fftflow_##name##f
#else
#define FFL_COMPLEX fftflow_complex
#define FFL_C(name) fftflow_##name
#endif

#define FFL_BAND_STRETCH 128
#define FFL_REAL_MIN ((real)(sizeof(real) == 4 ? FLT_MIN : DBL_MIN))
#define FFL_REAL_MAX ((real)(sizeof(real) == 4 ? FLT_MAX : DBL_MAX))

FFL_GENERIC FFL_COMPLEX ffl_complex(real re, real im)
{
    const FFL_COMPLEX z = {re, im};
    return z;
}

FFL_GENERIC FFL_COMPLEX ffl_load_bin(const real *row, int64_t bin)
{
    return ffl_complex(row[2 * bin], row[2 * bin + 1]);
}

FFL_GENERIC void ffl_store_bin(real *row, int64_t bin, FFL_COMPLEX z)
{
    row[2 * bin] = z.re;
    row[2 * bin + 1] = z.im;
}

/* On a CPU, fmin() and fmax() do not vectorise. These too give the limit for NaN. */
FFL_GENERIC real ffl_at_most(real value, real limit)
{
#ifdef __CUDA_ARCH__
    return fmin(value, limit);
#else
    return value < limit ? value : limit;
#endif
}

FFL_GENERIC real ffl_at_least(real value, real limit)
{
#ifdef __CUDA_ARCH__
    return fmax(value, limit);
#else
    return value > limit ? value : limit;
#endif
}

/* ln of a normal number, to an ulp or two. A loop over logf() does not vectorise, and this does. */
FFL_INLINE float ffl_quick_log(float value)
{
    const int32_t root_of_half = 0x3f3504f3;
    int32_t bits;
    float mantissa;

    /* value = mantissa * 2^exponent, with the mantissa from the root of 1/2 to that of 2. */
    memcpy(&bits, &value, sizeof bits);
    const int32_t exponent = (bits - root_of_half) >> 23;
    bits -= exponent * (1 << 23);
    memcpy(&mantissa, &bits, sizeof mantissa);

    /* The series of 2 artanh(s). */
    const float s = (mantissa - 1) / (mantissa + 1);
    const float z = s * s;
    return (float)exponent * (float)M_LN2 +
           s * (2 + z * (2 / 3.0F + z * (2 / 5.0F + z * (2 / 7.0F + z * (2 / 9.0F)))));
}

/* The same in f64. The exponent is read as a double, since few processors convert such vectors. */
FFL_INLINE double ffl_quick_log_f64(double value)
{
    const uint64_t root_of_half = 0x3fe6a09e667f3bcd;
    const uint64_t one = 0x3ff0000000000000;
    uint64_t bits;
    double mantissa;
    double exponent;

    memcpy(&bits, &value, sizeof bits);
    const uint64_t biased = (bits + (one - root_of_half)) >> 52;
    const uint64_t past_2_to_the_52 = biased | 0x4330000000000000;
    bits += one - (biased << 52);
    memcpy(&mantissa, &bits, sizeof mantissa);
    memcpy(&exponent, &past_2_to_the_52, sizeof exponent);

    const double s = (mantissa - 1) / (mantissa + 1);
    const double z = s * s;
    const double late =
        2 / 11.0 + z * (2 / 13.0 + z * (2 / 15.0 + z * (2 / 17.0 + z * (2 / 19.0))));
    return (exponent - (0x1p52 + 1023)) * M_LN2 +
           s * (2 + z * (2 / 3.0 + z * (2 / 5.0 + z * (2 / 7.0 + z * (2 / 9.0 + z * late)))));
}

/* The level of a power or of a magnitude, and at least `floor_db`. */
FFL_GENERIC real ffl_decibels(real value, bool is_power, real floor_db)
{
    const real decibels_per_e = (real)(is_power ? 10 / M_LN10 : 20 / M_LN10);
    const real kept = ffl_at_most(ffl_at_least(value, FFL_REAL_MIN), FFL_REAL_MAX);
    const real logarithm =
        sizeof(real) == 4 ? ffl_quick_log((float)kept) : (real)ffl_quick_log_f64(kept);

    return value >= FFL_REAL_MIN ? ffl_at_least(decibels_per_e * logarithm, floor_db) : floor_db;
}

FFL_GENERIC real ffl_bin_feature(fftflow_values values, const real *row, int64_t bin, real floor_db)
{
    const FFL_COMPLEX z = ffl_load_bin(row, bin);

    if (values == FFTFLOW_VALUES_POWER)
        return FFL_C(cnorm)(z);
    return values == FFTFLOW_VALUES_DB ? ffl_decibels(FFL_C(cabs)(z), false, floor_db)
                                       : FFL_C(cabs)(z);
}

FFL_GENERIC real ffl_band_feature(fftflow_values values, const real *row, ffl_band band,
                                  const real *weights, real floor_db)
{
    const fftflow_values summed = values == FFTFLOW_VALUES_DB ? FFTFLOW_VALUES_POWER : values;
    real sum = 0;

    /* In stretches, so that a wide band does not gather rounding. */
    for (int32_t first = 0; first < band.bins; first += FFL_BAND_STRETCH) {
        const int32_t end = (int32_t)ffl_min(first + FFL_BAND_STRETCH, band.bins);
        real part = 0;

        for (int32_t i = first; i < end; i++)
            part += weights[band.first_weight + i] *
                    ffl_bin_feature(summed, row, band.first_bin + i, floor_db);
        sum += part;
    }
    return values == FFTFLOW_VALUES_DB ? ffl_decibels(sum, true, floor_db) : sum;
}

/* sqrt(|z|^2 + floor^2), and never 0. */
FFL_GENERIC real ffl_floored_magnitude(FFL_COMPLEX z, real floor)
{
    return ffl_at_least(FFL_C(cabs)(ffl_complex(FFL_C(cabs)(z), floor)), FFL_REAL_MIN);
}

/* z conj(w) / (|w|^2 + floor^2), with no square that could overflow or vanish. */
FFL_GENERIC FFL_COMPLEX ffl_divide_safely(FFL_COMPLEX z, FFL_COMPLEX w, real floor)
{
    const real size = ffl_floored_magnitude(w, floor);

    return FFL_C(cdiv_real)(FFL_C(cmul)(z, FFL_C(cdiv_real)(FFL_C(conj)(w), size)), size);
}

FFL_GENERIC FFL_COMPLEX ffl_log_safely(FFL_COMPLEX z, real floor)
{
    const real least = ffl_at_least(floor, FFL_REAL_MIN);

    return FFL_C(cabs)(z) > least ? FFL_C(clog)(z) : ffl_complex((real)log(least), FFL_C(carg)(z));
}

FFL_GENERIC FFL_COMPLEX ffl_calculate(ffl_operation operation, FFL_COMPLEX z, FFL_COMPLEX w,
                                      real floor)
{
    const real zero = 0;

    switch (operation) {
    case FFL_ADD:
        return FFL_C(cadd)(z, w);
    case FFL_SUBTRACT:
        return FFL_C(csub)(z, w);
    case FFL_MULTIPLY:
        return FFL_C(cmul)(z, w);
    case FFL_DIVIDE:
        return ffl_divide_safely(z, w, floor);
    case FFL_MULTIPLY_CONJUGATE:
        return FFL_C(cmul)(z, FFL_C(conj)(w));
    case FFL_SQUARED_DISTANCE:
        return ffl_complex(FFL_C(cdist2)(z, w), zero);
    case FFL_CONJUGATE:
        return FFL_C(conj)(z);
    case FFL_SQUARE:
        return FFL_C(csqr)(z);
    case FFL_INVERSE:
        return ffl_divide_safely(ffl_complex((real)1, zero), z, floor);
    case FFL_EXP:
        return FFL_C(cexp)(z);
    case FFL_LOG:
        return ffl_log_safely(z, floor);
    case FFL_REAL_PART:
        return ffl_complex(z.re, zero);
    case FFL_IMAGINARY_PART:
        return ffl_complex(z.im, zero);
    case FFL_MAGNITUDE:
        return ffl_complex(FFL_C(cabs)(z), zero);
    case FFL_SQUARED_MAGNITUDE:
        return ffl_complex(FFL_C(cnorm)(z), zero);
    case FFL_PHASE:
        /* Adding 0 turns -0 into 0, whose sign would differ from one FFT library to another. */
        return ffl_complex(FFL_C(carg)(ffl_complex(z.re + zero, z.im + zero)), zero);
    default:
        return FFL_C(cdiv_real)(z, ffl_floored_magnitude(z, floor));
    }
}

/* The row of the operand that goes with a row of the spectra. */
FFL_INLINE int64_t ffl_operand_row(const ffl_math_op *op, int64_t row)
{
    const ffl_operand *operand = &op->operand;
    const int64_t frame = row / op->spectra.channels;
    const int64_t channel = operand->channels == 1 ? 0 : row - frame * op->spectra.channels;

    return ffl_min(operand->first_row + frame, operand->rows - 1) * operand->channels + channel;
}

/* The bin `step` away, which is -1 or 1. */
FFL_INLINE int64_t ffl_neighbour(const ffl_denoise_op *op, int64_t bin, int step)
{
    const int64_t last = op->spectra.bins - 1;

    if (bin + step >= 0 && bin + step <= last)
        return bin + step;
    return op->is_two_sided ? last - bin : bin;
}

/* A bin's power with its neighbours', so that no bin flickers alone. It is always finite. */
FFL_GENERIC real ffl_smooth_powers(real below, real own, real above)
{
    return ffl_at_most(own / 2 + (below + above) / 4, FFL_REAL_MAX / 4);
}

/* To two ulps, for a normal divisor; past 2^126 it may give 0. A GPU's exact one is far slower. */
FFL_GENERIC real ffl_quick_divide(real above, real below)
{
#ifdef __CUDA_ARCH__
    if (sizeof(real) == 4) {
        float inverse;

        asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"((float)below));
        return above * inverse;
    }
#endif
    return above / below;
}

/*
 * Follows the noise as far as no signal is likely to be present, after Gerkmann and Hendriks
 * (2012). Digital silence says nothing of the noise, and leaves everything as it was. Here and
 * below, `state` is a bin's place in the first plane, and the planes are `stride` apart.
 */
FFL_GENERIC void ffl_track_noise(const ffl_denoise_op *op, real power, real *state, int64_t stride)
{
    const real noise = state[FFL_DENOISE_NOISE * stride];
    const real seen = state[FFL_DENOISE_SEEN * stride];
    const real usual_snr = 10;
    const real evidence = ffl_quick_divide(power, ffl_at_least(noise, FFL_REAL_MIN)) +
                          2 * state[FFL_DENOISE_SIGNAL * stride];
    /* exp(x) as (1 + x / 16)^16, which vectorises. Where it overflows, the absence is 0. */
    const real base = 1 + evidence * (usual_snr / (1 + usual_snr) / 16);
    const real fourth = (base * base) * (base * base);
    const real absence =
        ffl_quick_divide(1 + usual_snr, (fourth * fourth) * (fourth * fourth) + (1 + usual_snr));
    const real counts = power > 0 ? (real)1 : (real)0;
    const real mean_rate = ffl_quick_divide((real)1, seen + 1);
    /* A young estimate moves faster. */
    const real rate = absence * ffl_at_least(2 * mean_rate, (real)op->noise_rate);

    state[FFL_DENOISE_NOISE * stride] =
        noise + counts * (seen < (real)op->opening_frames ? mean_rate : rate) * (power - noise);
    state[FFL_DENOISE_SEEN * stride] = seen + counts;
}

/*
 * Noise that has grown louder looks like a signal to the tracker. It shows in a bin whose level
 * stays above the estimate for a whole watch, and its mean is about 2.5 times that lowest level.
 */
FFL_GENERIC void ffl_watch_for_growth(const ffl_denoise_op *op, real power, real *state,
                                      int64_t stride)
{
    const real noise = state[FFL_DENOISE_NOISE * stride];
    const real watched = state[FFL_DENOISE_WATCHED * stride];
    const real before = state[FFL_DENOISE_LEVEL * stride];
    const real level = before + (real)op->level_rate * (power - before);
    const real lowest_yet = ffl_at_most(level, state[FFL_DENOISE_LOWEST * stride]);
    const real lowest = watched > 0 ? lowest_yet : level;
    const real grown = lowest > noise ? (real)2.5 * lowest : noise;
    const bool ends = watched >= (real)op->watch_frames;

    state[FFL_DENOISE_NOISE * stride] = ends ? grown : noise;
    state[FFL_DENOISE_WATCHED * stride] = ends ? 0 : watched + 1;
    state[FFL_DENOISE_LEVEL * stride] = level;
    state[FFL_DENOISE_LOWEST * stride] = lowest;
}

/*
 * A Wiener gain from a signal-to-noise ratio that leans on the last frame's (Ephraim and Malah,
 * 1984), and then again from the result, which takes out that frame of lag (Plapous, 2006). A rise
 * in the whole group counts for more than one in the bin alone, which is mostly chance.
 */
FFL_GENERIC real ffl_denoise_gain(const ffl_denoise_op *op, real power, real group_power,
                                  real *state, int64_t stride)
{
    real *signal = &state[FFL_DENOISE_SIGNAL * stride];
    /* The tracker passes over the peaks of the noise, and so falls a little short. */
    const real level = ffl_at_least(
        state[FFL_DENOISE_NOISE * stride] * (real)(op->tracks_noise ? 1.15 : 1), FFL_REAL_MIN);
    const real ratio = ffl_at_most(ffl_quick_divide(power, level), (real)1e12);
    const real shared = ffl_at_most(ffl_quick_divide(group_power, level) - 1, ratio);
    const real news = ffl_at_least(ratio - 1, (real)0) + 3 * ffl_at_least(shared, (real)0);
    const real prior = *signal + (real)op->signal_rate * (news - *signal);
    const real first_gain = ffl_quick_divide(prior, 1 + prior);

    *signal = first_gain * first_gain * ratio;
    return ffl_at_least(ffl_quick_divide(*signal, 1 + *signal), (real)op->least_gain);
}

#endif
