/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/table/timeline.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#define EVEN_ENOUGH 0.01
#define LONGEST_SWEEP 1000
#define DAY 86400

static double time_between(ffl_time from, ffl_time to)
{
    return (double)(to.whole - from.whole) + (to.rest - from.rest);
}

void ffl_timeline_add(ffl_timeline *timeline, ffl_time time, int64_t line)
{
    const ffl_step step = {time_between(timeline->last, time), line};

    if (timeline->count == 0)
        timeline->first = time;
    if (timeline->count <= 1 || step.size < timeline->shortest.size)
        timeline->shortest = step;
    if (timeline->count <= 1 || step.size > timeline->longest.size)
        timeline->longest = step;
    timeline->has_fractions |= time.rest != 0;
    timeline->last = time;
    timeline->count++;
}

ffl_time ffl_timeline_pass_midnight(const ffl_timeline *timeline, ffl_time time)
{
    if (timeline->count > 0 && timeline->last.whole > time.whole)
        time.whole += (timeline->last.whole - time.whole + DAY / 2 - 1) / DAY * DAY;
    return time;
}

double ffl_timeline_span(const ffl_timeline *timeline)
{
    return time_between(timeline->first, timeline->last);
}

bool ffl_timeline_rises(const ffl_timeline *timeline)
{
    return timeline->count > 1 && timeline->shortest.size > 0;
}

static double spread(const ffl_timeline *timeline)
{
    return timeline->longest.size - timeline->shortest.size;
}

/* Rounded times have steps of two sizes, which differ by one in their last digit. */
static bool spread_is_last_digit(const ffl_timeline *timeline)
{
    const double digit = log10(spread(timeline));

    return fabs(digit - round(digit)) < 1e-3;
}

/* Some scopes count from the trigger in a float, and print more digits than it has. */
static bool spread_is_rounding(const ffl_timeline *timeline)
{
    const double reach = fmax(fabs(timeline->first.rest), fabs(timeline->last.rest));

    return spread_is_last_digit(timeline) ||
           (reach < LONGEST_SWEEP && spread(timeline) <= 2 * FLT_EPSILON * reach);
}

/* What the span may lose to binary fractions: 0.1 has no exact double. */
static double binary_error(const ffl_timeline *timeline)
{
    return 1e-15 * (fabs(ffl_timeline_span(timeline)) + fabs(timeline->first.rest) +
                    fabs(timeline->last.rest));
}

const ffl_step *ffl_timeline_uneven_step(const ffl_timeline *timeline)
{
    if (timeline->count < 3)
        return NULL;

    const double mean = ffl_timeline_span(timeline) / (double)(timeline->count - 1);
    const double over = timeline->longest.size - mean;
    const double under = mean - timeline->shortest.size;

    /* Steps of 1 and 2 are more likely a missing row. */
    if (fmax(over, under) <= EVEN_ENOUGH * mean ||
        (spread_is_rounding(timeline) && timeline->shortest.size > 1.5 * spread(timeline)))
        return NULL;
    return over > under ? &timeline->longest : &timeline->shortest;
}

double ffl_round_rate(double rate, double doubt)
{
    if (!(doubt > 0 && doubt <= 0.01 * rate))
        return rate;

    /* Decimals are kept only where they are too near to be chance. */
    const int coarsest = (int)ceil(log10(5 * doubt));
    for (int digit = coarsest; digit == coarsest || digit >= 0; digit--) {
        const double power = pow(10, abs(digit));
        const double near = digit < 0 ? round(rate * power) / power : round(rate / power) * power;

        if (fabs(near - rate) <= doubt)
            return near;
    }
    return rate;
}

double ffl_timeline_rate(const ffl_timeline *timeline, double unit)
{
    const double span = ffl_timeline_span(timeline);
    const double rate = span > 0 ? (double)(timeline->count - 1) / (span * unit) : 0;
    const bool is_coarse_clock = timeline->shortest.size == 0 && spread_is_last_digit(timeline);
    const double rounding =
        is_coarse_clock || !ffl_timeline_uneven_step(timeline) ? spread(timeline) : 0;

    if (!isfinite(rate) || rate == 0)
        return 0;
    return ffl_round_rate(rate, rate * (rounding + binary_error(timeline)) / span);
}

bool ffl_timeline_follows(const ffl_timeline *timeline, double step)
{
    const double error = fabs(ffl_timeline_span(timeline) - step * (double)(timeline->count - 1));
    const bool is_rounded = spread_is_last_digit(timeline) || !ffl_timeline_uneven_step(timeline);

    /* A missing row adds all of the spread to the span. */
    return timeline->count > 1 && timeline->shortest.size >= 0 && is_rounded &&
           error <= 0.95 * spread(timeline) + binary_error(timeline);
}
