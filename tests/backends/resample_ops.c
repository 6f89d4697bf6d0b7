/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The operations of resampling against a direct sum, at random ratios, sizes and far positions. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backends/cpu/dispatch.h"
#include "backends/resampling.h"
#include "base/ratio.h"
#include "engine/device.h"
#include "stages/resample/taps.h"
#include "support/support.h"

#define ROUNDS 40
#define CHECKED 40
#define UNTOUCHED 7

static uint64_t state;

static int64_t draw(int64_t count)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)(state >> 16) % count;
}

static double value_at(const ffl_op *op, const ffl_ring *ring, int64_t row, int64_t position)
{
    const int64_t index = row * ring->capacity + ffl_modulo(position, ring->capacity);

    return op->precision == FFTFLOW_F32 ? ((const float *)ring->data)[index]
                                        : ((const double *)ring->data)[index];
}

/* Pinned, so that both the test and any back end can address it. Frees `values`. */
static void *store(ffl_context *context, const ffl_op *op, double *values, int64_t count)
{
    void *memory = NULL;

    ck_assert_ok(
        FFL_CALL(context, allocate, FFL_PINNED, count * ffl_format_size(op->precision), &memory));
    for (int64_t i = 0; i < count; i++) {
        if (op->precision == FFTFLOW_F32)
            ((float *)memory)[i] = (float)values[i];
        else
            ((double *)memory)[i] = values[i];
    }
    free(values);
    return memory;
}

static ffl_ring new_ring(ffl_context *context, const ffl_op *op, int64_t rows, int64_t capacity,
                         bool is_noise)
{
    double *values = malloc((size_t)(rows * capacity) * sizeof *values);

    ck_assert_ptr_nonnull(values);
    for (int64_t i = 0; i < rows * capacity; i++)
        values[i] = is_noise ? (double)draw(2001) / 1000 - 1 : UNTOUCHED;
    return (ffl_ring){store(context, op, values, rows * capacity), rows, capacity};
}

/* By the trapezoid rule on its integral, which is exact to rounding for a periodic function. */
static double bessel_i0(double x)
{
    double sum = 0;

    for (int i = 0; i < 24; i++)
        sum += exp(x * cos(M_PI * (i + 0.5) / 24));
    return sum / 24;
}

/* The input's frame at or before an output. `rest` gets the part of a frame beyond that. */
static int64_t input_frame(const ffl_resample_step *step, int64_t position, double *rest)
{
    const ffl_int128 ticks = (ffl_int128)position * step->ratio.den;
    const int64_t remainder = ffl_modulo((int64_t)(ticks % step->ratio.num), step->ratio.num);

    *rest = (double)remainder / (double)step->ratio.num;
    return (int64_t)((ticks - remainder) / step->ratio.num);
}

static double direct_sum(const ffl_op *op, const ffl_resample_step *step, int64_t row,
                         int64_t position)
{
    const ffl_ring_source *from = &op->resample.from;
    const ffl_lowpass *lowpass = &step->lowpass;
    double rest = 0;
    const int64_t centre = input_frame(step, position, &rest);
    double sum = 0;

    for (int64_t n = ffl_max(from->begin, centre - step->reach);
         n < ffl_min(from->end, centre + step->reach + 1); n++) {
        const double time = (double)(centre - n) + rest;
        const double inside = 1 - pow(time / lowpass->radius, 2);
        const double sinc = time == 0 ? 2 * lowpass->cutoff
                                      : sin(2 * M_PI * lowpass->cutoff * time) / (M_PI * time);

        if (inside > 0)
            sum +=
                value_at(op, &from->ring, row, n) * sinc * bessel_i0(lowpass->beta * sqrt(inside));
    }
    return sum / bessel_i0(lowpass->beta);
}

static void assert_results(const ffl_op *op, const ffl_resample_step *step)
{
    const ffl_resample_op *own = &op->resample;
    const double in_f64 = op->kind == FFL_OP_FARROW ? 1e-7 : 1e-12;

    for (int64_t i = 0; i < own->to.rows * own->to.capacity; i++) {
        const int64_t frame = i % own->to.capacity;
        const double value = value_at(op, &own->to, i / own->to.capacity, own->position + frame);

        if ((value == UNTOUCHED) != (frame >= own->frames))
            ck_abort_msg("frame %d of %d is %g", (int)frame, (int)own->frames, value);
    }
    for (int i = 0; i < CHECKED; i++) {
        const int64_t row = draw(own->to.rows);
        const int64_t position =
            own->position + (i < 2 ? i * (own->frames - 1) : draw(own->frames));

        ck_assert_double_eq_tol(value_at(op, &own->to, row, position),
                                direct_sum(op, step, row, position),
                                op->precision == FFTFLOW_F32 ? 2e-6 : in_f64);
    }
}

/* The source ends a little before or after what the outputs read, and both rings may wrap. */
static ffl_op draw_operation(ffl_context *context, const ffl_resample_step *step,
                             fftflow_format precision)
{
    ffl_op op = {step->kind, precision};
    ffl_resample_op *own = &op.resample;
    const int64_t rows = 1 + draw(5);
    double *taps = malloc((size_t)step->tap_count * sizeof *taps);
    double rest = 0;

    ck_assert_ptr_nonnull(taps);
    ffl_resample_taps(step, taps);
    *own = (ffl_resample_op){.position = draw(4) ? draw((int64_t)1 << 47) : -draw(300),
                             .frames = 1 + draw(draw(2) ? 6000 : 100),
                             .taps = store(context, &op, taps, step->tap_count),
                             .polyphase = step->polyphase,
                             .farrow = step->farrow};
    own->from.begin = input_frame(step, own->position, &rest) - draw(2 * step->reach);
    own->from.end =
        input_frame(step, own->position + own->frames, &rest) + 1 + draw(2 * step->reach);
    own->from.ring = new_ring(context, &op, rows, own->from.end - own->from.begin + draw(99), true);
    own->to = new_ring(context, &op, rows, own->frames + draw(99), false);
    return op;
}

/* The CPU back end would pass over the AVX2 kernels where there is AVX-512. */
static bool run_with_avx2(const ffl_op *op)
{
#ifdef __x86_64__
    if (strcmp(test_backend(), "cpu") == 0 && __builtin_cpu_supports("avx512f") && draw(2)) {
        (op->precision == FFTFLOW_F32 ? ffl_cpu_kernels_avx2_32 : ffl_cpu_kernels_avx2_64)
            .ops[op->kind](op, NULL);
        return true;
    }
#endif
    (void)op;
    return false;
}

START_TEST(each_step_is_the_direct_sum)
{
    static const int64_t largest_terms[] = {12, 500, 100000, (int64_t)1 << 40};
    const int64_t largest = largest_terms[_i / 2 % COUNT(largest_terms)];
    fftflow_device *device = NULL;
    ffl_queue *queue = NULL;
    ffl_cascade cascade;

    state = (uint64_t)_i;
    ffl_cascade_plan(ffl_ratio_scale((fftflow_ratio){1, 1 + draw(_i % 3 ? 1 : 40)},
                                     1 + draw(largest), 1 + draw(largest)),
                     _i % 2 ? FFL_QUALITY_BEST : FFL_QUALITY_HIGH, 0, &cascade);
    ck_assert_ok(fftflow_device_open(NULL, &device));
    ck_assert_ok(FFL_CALL(device->context, queue_new, device->workers, &queue));
    for (int i = 0; i < cascade.count; i++) {
        const ffl_op op =
            draw_operation(device->context, &cascade.steps[i], _i % 2 ? FFTFLOW_F64 : FFTFLOW_F32);

        if (!run_with_avx2(&op))
            ck_assert_ok(FFL_ON(queue, run, &op));
        ck_assert_ok(ffl_queue_sync(queue));
        assert_results(&op, &cascade.steps[i]);
        ffl_release(device->context, FFL_PINNED, (void *)op.resample.taps);
        ffl_release(device->context, FFL_PINNED, op.resample.from.ring.data);
        ffl_release(device->context, FFL_PINNED, op.resample.to.data);
    }
    ffl_queue_free(queue);
    fftflow_device_unref(device);
}

START_TEST(every_ratio_within_the_limit_has_a_cascade)
{
    state = 1;
    for (int i = 0; i < 3000; i++) {
        const int64_t low = 1 + draw((int64_t)1 << draw(30));
        const int64_t high =
            i < 6 ? low * FFL_MAX_RESAMPLE_RATIO : low + 1 + draw(low * ((1 << draw(25)) - 1) + 1);
        const fftflow_ratio ratio =
            ffl_ratio_scale((fftflow_ratio){1, 1}, i % 2 ? low : high, i % 2 ? high : low);
        fftflow_ratio whole = {1, 1};
        ffl_cascade cascade;

        ffl_cascade_plan(ratio, (ffl_quality)(i % 3), 0, &cascade);
        for (int k = 0; k < cascade.count; k++)
            whole = ffl_ratio_scale(whole, cascade.steps[k].ratio.num, cascade.steps[k].ratio.den);
        if (!isfinite(cascade.cost) || whole.num != ratio.num || whole.den != ratio.den)
            ck_abort_msg("none for %lld/%lld", (long long)ratio.num, (long long)ratio.den);
    }
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("resample-ops");

    add_test(suite, each_step_is_the_direct_sum, ROUNDS);
    add_test(suite, every_ratio_within_the_limit_has_a_cascade, 1);
    return suite;
}
