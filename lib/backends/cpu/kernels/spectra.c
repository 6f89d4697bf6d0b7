/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Arithmetic and denoising, a row at a time. */
#include "backends/cpu/kernels/kernels.h"

#include "backends/bins.h"

/* Bins whose state stays in the first cache while the frames go by. */
#define DENOISE_STRIP (8 * FFL_DENOISE_GROUP)

FFL_INLINE void math_row(const ffl_math_op *op, ffl_operation operation, int64_t row)
{
    const int64_t bins = op->spectra.bins;
    const real *restrict from = (const real *)op->spectra.from + 2 * row * bins;
    real *restrict to = (real *)op->spectra.to + 2 * row * bins;
    const FFL_COMPLEX constant = {(real)op->constant[0], (real)op->constant[1]};
    const real least = (real)op->floor;

    if (!op->operand.values) {
        for (int64_t i = 0; i < bins; i++)
            ffl_store_bin(to, i, ffl_calculate(operation, ffl_load_bin(from, i), constant, least));
        return;
    }

    const real *with = (const real *)op->operand.values + 2 * ffl_operand_row(op, row) * bins;
    for (int64_t i = 0; i < bins; i++)
        ffl_store_bin(
            to, i, ffl_calculate(operation, ffl_load_bin(from, i), ffl_load_bin(with, i), least));
}

static void math_range(const void *job, int64_t first, int64_t end, int worker)
{
    const ffl_math_op *op = job;

    (void)worker;
    /* The usual operations get loops of their own, which vectorise. */
    for (int64_t row = first; row < end; row++) {
        if (op->operation == FFL_MULTIPLY)
            math_row(op, FFL_MULTIPLY, row);
        else if (op->operation == FFL_MULTIPLY_CONJUGATE)
            math_row(op, FFL_MULTIPLY_CONJUGATE, row);
        else if (op->operation == FFL_DIVIDE)
            math_row(op, FFL_DIVIDE, row);
        else
            math_row(op, op->operation, row);
    }
}

void VARIANT(math)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_spectra *spectra = &op->math.spectra;

    ffl_cpu_share(workers, spectra->frames * spectra->channels, 2 * spectra->bins, math_range,
                  &op->math);
}

static inline real smoothed_power(const real *row, int64_t below, int64_t bin, int64_t above)
{
    return ffl_smooth_powers(FFL_C(cnorm)(ffl_load_bin(row, below)),
                             FFL_C(cnorm)(ffl_load_bin(row, bin)),
                             FFL_C(cnorm)(ffl_load_bin(row, above)));
}

static void average_groups(const real *restrict powers, int64_t bins, real *restrict means)
{
    for (int64_t first = 0; first < bins; first += FFL_DENOISE_GROUP) {
        const int64_t count = ffl_min(FFL_DENOISE_GROUP, bins - first);
        real sum = 0;

#pragma omp simd reduction(+ : sum)
        for (int64_t i = 0; i < count; i++)
            sum += powers[first + i];
        for (int64_t i = 0; i < FFL_DENOISE_GROUP; i++)
            means[first + i] = sum / (real)count;
    }
}

/* The bins from `first` up to `end` of one channel, through all the frames. */
static void denoise_strip(const ffl_denoise_op op, int64_t channel, int64_t first, int64_t end)
{
    const ffl_spectra *spectra = &op.spectra;
    const int64_t plane = spectra->channels * spectra->bins;
    real *restrict state = (real *)op.state + channel * spectra->bins;
    real powers[DENOISE_STRIP];
    real group_powers[DENOISE_STRIP];

    for (int64_t frame = 0; frame < spectra->frames; frame++) {
        const int64_t offset = 2 * (frame * plane + channel * spectra->bins);
        const real *restrict from = (const real *)spectra->from + offset;
        real *restrict to = (real *)spectra->to + offset;

        for (int64_t i = first + 1; i < end - 1; i++)
            powers[i - first] = smoothed_power(from, i - 1, i, i + 1);
        for (int64_t i = first; i < end; i += ffl_max(1, end - 1 - first))
            powers[i - first] =
                smoothed_power(from, ffl_neighbour(&op, i, -1), i, ffl_neighbour(&op, i, 1));
        average_groups(powers, end - first, group_powers);
        if (op.tracks_noise) {
#pragma omp simd
            for (int64_t i = first; i < end; i++) {
                ffl_watch_for_growth(&op, powers[i - first], state + i, plane);
                ffl_track_noise(&op, powers[i - first], state + i, plane);
            }
        }
#pragma omp simd
        for (int64_t i = first; i < end; i++) {
            const real gain =
                ffl_denoise_gain(&op, powers[i - first], group_powers[i - first], state + i, plane);
            to[2 * i] = from[2 * i] * gain;
            to[2 * i + 1] = from[2 * i + 1] * gain;
        }
    }
}

static void denoise_range(const void *job, int64_t first, int64_t end, int worker)
{
    const ffl_denoise_op *op = job;
    const int64_t strips = ffl_ceil_div(op->spectra.bins, DENOISE_STRIP);

    (void)worker;
    for (int64_t item = first; item < end; item++) {
        const int64_t bin = item % strips * DENOISE_STRIP;
        denoise_strip(*op, item / strips, bin, ffl_min(bin + DENOISE_STRIP, op->spectra.bins));
    }
}

void VARIANT(denoise)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_spectra *spectra = &op->denoise.spectra;

    ffl_cpu_share(workers, spectra->channels * ffl_ceil_div(spectra->bins, DENOISE_STRIP),
                  2 * spectra->frames * ffl_min(spectra->bins, DENOISE_STRIP), denoise_range,
                  &op->denoise);
}
