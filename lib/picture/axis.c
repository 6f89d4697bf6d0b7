/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "axis.h"

#include <math.h>
#include <stdbool.h>

/* The mel scale, in HTK's form, is linear well below this and logarithmic well above. */
#define MEL_KNEE_HZ 700.0
#define ROUNDING 1e-9
/* Over a narrower ratio, evenly spaced ticks suit a curved axis too. */
#define LEAST_CURVED_RATIO 4
#define MOST_DECADES 30

static double warp(axis_kind kind, double value)
{
    if (kind == AXIS_LINEAR)
        return value;
    return kind == AXIS_LOG ? log(value) : log1p(value / MEL_KNEE_HZ);
}

double axis_place(const struct axis *axis, double value)
{
    const double low = warp(axis->kind, axis->low);

    return (warp(axis->kind, value) - low) / (warp(axis->kind, axis->high) - low);
}

double axis_value(const struct axis *axis, double place)
{
    const double low = warp(axis->kind, axis->low);
    const double warped = low + place * (warp(axis->kind, axis->high) - low);

    if (axis->kind == AXIS_LINEAR)
        return warped;
    return axis->kind == AXIS_LOG ? exp(warped) : MEL_KNEE_HZ * expm1(warped);
}

/* The least of 1, 2 and 5 times a power of ten that is no less than `least`. */
static double round_step(double least)
{
    const double decade = pow(10, floor(log10(least)));
    const double digit = least / decade - ROUNDING;

    return decade * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

static size_t even_ticks(const struct axis *axis, double gap, double ticks[AXIS_MAX_TICKS])
{
    const double step = round_step(axis->high - axis_value(axis, 1 - fmin(gap, 0.5)));
    const double first = ceil(axis->low / step - ROUNDING);
    size_t count = 0;

    for (; count < AXIS_MAX_TICKS && first + (double)count <= axis->high / step + ROUNDING; count++)
        ticks[count] = (first + (double)count) * step;
    return count;
}

static bool has_room(const struct axis *axis, double gap, const double *ticks, size_t count,
                     double value)
{
    const double place = axis_place(axis, value);

    for (size_t i = 0; i < count; i++)
        if (fabs(axis_place(axis, ticks[i]) - place) < gap)
            return false;
    return count < AXIS_MAX_TICKS && place >= -ROUNDING && place <= 1 + ROUNDING;
}

/* The roundest values are the first to take a place. */
static size_t curved_ticks(const struct axis *axis, double gap, double ticks[AXIS_MAX_TICKS])
{
    static const double digits[] = {1, 5, 2, 3};
    const double top = floor(log10(axis->high) + ROUNDING);
    size_t count = 0;

    if (axis->low == 0)
        ticks[count++] = 0;
    for (size_t i = 0; i < sizeof digits / sizeof digits[0]; i++) {
        for (int down = 0; down < MOST_DECADES; down++) {
            const double value = digits[i] * pow(10, top - down);

            if (has_room(axis, gap, ticks, count, value))
                ticks[count++] = value;
        }
    }
    return count;
}

size_t axis_ticks(const struct axis *axis, double gap, double ticks[AXIS_MAX_TICKS])
{
    const double offset = axis->kind == AXIS_MEL ? MEL_KNEE_HZ : 0;

    if (axis->kind == AXIS_LINEAR ||
        axis->high + offset < LEAST_CURVED_RATIO * (axis->low + offset))
        return even_ticks(axis, gap, ticks);
    return curved_ticks(axis, gap, ticks);
}
