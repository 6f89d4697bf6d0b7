/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rates and frequencies here are multiples of the lower of the two rates. */
#include "stages/resample/cascade.h"

#include <math.h>

#include "backends/resampling.h"
#include "base/ratio.h"

/* In dB. An alias and an image can coincide, which costs 6, and several steps add up. */
#define SHARP_MARGIN 8
#define WIDE_MARGIN 16
/* A larger polyphase bank would not stay in the second cache. */
#define MOST_TAPS (1 << 17)
/* A period is made of whole cycles of the ratio, to nearly fill a multiple of this. */
#define PERIOD_UNIT (4 * FFL_PHASE_GROUP)
/* Above this rate, the largest factor is the best, and no others are tried. */
#define HIGHEST_SEARCHED 64

/* Costs, in multiply-adds: a frame's trip through memory, and one tap of a Farrow filter. */
#define FRAME_COST 60
#define FARROW_TAP_COST 10
/* Of a sharp step that transforms can do. Only the CPU uses them, so it just decides near ties. */
#define JOINED_SHARE 0.9

/*
 * A Kaiser filter's transition is its window's main lobe. The stop band starts where that ends, but
 * the pass band is flat to 0.003 dB up to `droop` of the lobe's half width from the cutoff.
 */
static const struct {
    double passband; /* of the Nyquist frequency */
    double attenuation;
    double droop;
    int segment_bits; /* of a Farrow filter; each gains 24 dB */
} qualities[] = {
    [FFL_QUALITY_FAST] = {0.8, 80, 0.9, 3},
    [FFL_QUALITY_HIGH] = {0.9, 120, 0.85, 5},
    [FFL_QUALITY_BEST] = {0.95, 150, 0.8, 6},
};

/* The rates at which the sharp step may meet a wide one. */
static const fftflow_ratio meeting_rates[] = {{3, 2}, {2, 1}};

/* `lobe` is half the width of the window's main lobe, and `rate` the input's. */
static ffl_lowpass kaiser_lowpass(double stop, double lobe, double attenuation, double rate)
{
    const double beta = 0.1102 * (attenuation - 8.7);

    return (ffl_lowpass){(stop - lobe) / rate, hypot(beta, M_PI) / (2 * M_PI * lobe) * rate, beta};
}

static ffl_lowpass sharp_lowpass(ffl_quality quality, double rate)
{
    const double transition = (1 - qualities[quality].passband) / 2;

    return kaiser_lowpass(0.5, transition / (1 + qualities[quality].droop),
                          qualities[quality].attenuation + SHARP_MARGIN, rate);
}

/* Passes the sharp filter's whole band, and stops what the rate `near` would fold into it. */
static ffl_lowpass wide_lowpass(ffl_quality quality, double near, double rate)
{
    return kaiser_lowpass(near - 0.5, (near - 1) / 2, qualities[quality].attenuation + WIDE_MARGIN,
                          rate);
}

/* These two give the cost of an output frame, or INFINITY where the filter is too large. */

static double try_polyphase(ffl_resample_step *step, double filter_radius)
{
    const fftflow_ratio ratio = step->ratio;
    const double spread = ceil((FFL_PHASE_GROUP - 1) / ffl_ratio_value(ratio));
    const double reach = ceil(step->lowpass.radius) + ceil(filter_radius);
    const double width = 2 * reach + spread;
    int64_t period = ratio.num;

    if (width > FFL_MAX_FILTER_WIDTH || (double)period * width > MOST_TAPS)
        return INFINITY;
    while (ffl_round_up(period, PERIOD_UNIT) > period + period / 8 &&
           (double)(period + ratio.num) * width <= MOST_TAPS)
        period += ratio.num;

    const ffl_polyphase bank = {period, period / ratio.num * ratio.den, (int64_t)reach,
                                (int64_t)width};
    step->reach = bank.reach;
    step->kind = FFL_OP_POLYPHASE;
    step->polyphase = bank;
    step->tap_count = ffl_polyphase_groups(&bank) * bank.width * FFL_PHASE_GROUP;
    return width + FRAME_COST;
}

static double try_farrow(ffl_resample_step *step, int segment_bits)
{
    const uint64_t outputs = (uint64_t)step->ratio.num;
    const ffl_uint128 rest = (ffl_uint128)((uint64_t)step->ratio.den % outputs) << 64;
    const int64_t reach = ffl_round_up((int64_t)ceil(step->lowpass.radius), FFL_FARROW_UNIT / 2);

    if (2 * reach > FFL_MAX_FILTER_WIDTH)
        return INFINITY;

    /* Rounded up, so that an output which falls on an input is not put just before it. */
    const ffl_farrow filter = {
        step->ratio.den / step->ratio.num,
        {(uint64_t)(rest / outputs), (uint64_t)(((rest % outputs << 64) + outputs - 1) / outputs)},
        reach,
        segment_bits};
    /* The window's edge is a jump, which a polynomial cannot follow within a segment. */
    step->lowpass.radius = (double)reach;
    step->reach = reach;
    step->kind = FFL_OP_FARROW;
    step->farrow = filter;
    step->tap_count = ((int64_t)FFL_FARROW_TERMS << segment_bits) * 2 * reach;
    return (double)(2 * reach * FARROW_TAP_COST + FRAME_COST);
}

/* Appends a step between two rates. `near` is the one of them on the sharp step's side. */
static void add_step(ffl_cascade *cascade, ffl_quality quality, fftflow_ratio from,
                     fftflow_ratio to, bool is_sharp, double near)
{
    ffl_resample_step *step = &cascade->steps[cascade->count++];
    const double rate = ffl_ratio_value(from);

    *step = (ffl_resample_step){
        .ratio = ffl_ratio_scale(to, from.den, from.num),
        .lowpass = is_sharp ? sharp_lowpass(quality, rate) : wide_lowpass(quality, near, rate),
        .is_sharp = is_sharp,
    };

    double cost = try_polyphase(step, is_sharp ? cascade->filter_radius * rate : 0);
    if (isinf(cost) && !is_sharp)
        cost = try_farrow(step, qualities[quality].segment_bits);
    if (is_sharp && ffl_max(step->ratio.num, step->ratio.den) <= FFL_MAX_JOINED_PHASES)
        cost *= JOINED_SHARE;
    cascade->cost += ffl_ratio_value(to) * cost;
}

static void keep_cheaper(ffl_cascade *best, const ffl_cascade *other)
{
    if (other->cost < best->cost)
        *best = *other;
}

/* Tries the ways to end `start` with one step or two, between `rate` and the lower rate. */
static void try_endings(const ffl_cascade *start, ffl_quality quality, fftflow_ratio rate,
                        bool goes_up, ffl_cascade *best)
{
    const fftflow_ratio one = {1, 1};
    ffl_cascade trial = *start;

    add_step(&trial, quality, goes_up ? one : rate, goes_up ? rate : one, true, 1);
    keep_cheaper(best, &trial);
    for (size_t i = 0; i < FFL_COUNT(meeting_rates); i++) {
        const fftflow_ratio middle = meeting_rates[i];

        trial = *start;
        add_step(&trial, quality, goes_up ? one : rate, middle, goes_up, ffl_ratio_value(middle));
        add_step(&trial, quality, middle, goes_up ? rate : one, !goes_up, ffl_ratio_value(middle));
        keep_cheaper(best, &trial);
    }
}

/* One that divides the rate keeps the later steps' ratios simple. */
static int64_t large_factor(fftflow_ratio rate)
{
    for (int64_t factor = FFL_MAX_DECIMATION; factor >= 4; factor--) {
        if (rate.num % factor == 0)
            return factor;
    }
    return FFL_MAX_DECIMATION;
}

/* Tries the ways down from `rate` that begin with any number of decimations by whole factors. */
static void search_down(const ffl_cascade *start, ffl_quality quality, fftflow_ratio rate,
                        ffl_cascade *best)
{
    const bool is_searched = ffl_ratio_value(rate) <= HIGHEST_SEARCHED;

    if (is_searched)
        try_endings(start, quality, rate, false, best);
    for (int64_t factor = FFL_MAX_DECIMATION; factor >= 2; factor--) {
        const fftflow_ratio lower = ffl_ratio_scale(rate, 1, factor);

        if (ffl_ratio_value(lower) < 1.25 || (!is_searched && factor != large_factor(rate)))
            continue;

        ffl_cascade trial = *start;
        add_step(&trial, quality, rate, lower, false, ffl_ratio_value(lower));
        if (trial.cost < best->cost)
            search_down(&trial, quality, lower, best);
    }
}

void ffl_cascade_plan(fftflow_ratio ratio, ffl_quality quality, double filter_radius,
                      ffl_cascade *cascade)
{
    const ffl_cascade empty = {.filter_radius = filter_radius};

    *cascade = empty;
    if (ratio.num == ratio.den)
        return;
    cascade->cost = INFINITY;
    if (ratio.num > ratio.den)
        try_endings(&empty, quality, ratio, true, cascade);
    else
        search_down(&empty, quality, (fftflow_ratio){ratio.den, ratio.num}, cascade);
}

void ffl_cascade_plan_decimation(int64_t factor, ffl_quality quality, ffl_cascade *cascade)
{
    const ffl_lowpass lowpass = sharp_lowpass(quality, (double)factor);
    const int64_t reach = (int64_t)ceil(lowpass.radius);

    *cascade = (ffl_cascade){.count = 1,
                             .steps = {{.ratio = {1, factor},
                                        .lowpass = lowpass,
                                        .kind = FFL_OP_OVERLAP_SAVE,
                                        .reach = reach,
                                        .tap_count = 2 * reach,
                                        .is_sharp = true}}};
}

double ffl_cascade_sharp_rate(const ffl_cascade *cascade)
{
    double rate = 1;

    for (int i = 0; i < cascade->count && !cascade->steps[i].is_sharp; i++)
        rate *= ffl_ratio_value(cascade->steps[i].ratio);
    return rate;
}
