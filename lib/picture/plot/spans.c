/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plot/spans.h"

#include <math.h>

/* In steps from the axis's first coordinate. With no value, it lies `back` before the first. */
struct span {
    int64_t first;
    int64_t count;
    double back;
};

struct spans {
    fftflow_axis axis;
    bool are_powers;
    int count;
    struct span each[];
};

struct spans *spans_new(const fftflow_axis *axis, const struct axis *range, int pixels,
                        bool are_powers, struct pool *pool)
{
    struct spans *spans = pool_take(pool, 1, sizeof *spans + (size_t)pixels * sizeof(struct span));

    if (!spans)
        return NULL;
    *spans = (struct spans){*axis, are_powers, pixels};
    for (int i = 0; i < pixels; i++) {
        const double low = (axis_value(range, (double)i / pixels) - axis->first) / axis->step;
        const double high = (axis_value(range, (i + 1.0) / pixels) - axis->first) / axis->step;
        const double middle = (low + high) / 2;

        spans->each[i] = (struct span){(int64_t)ceil(low), (int64_t)(floor(high) - ceil(low)) + 1,
                                       ceil(low) - middle};
        if (spans->each[i].count == 0 && !axis->unit[0])
            spans->each[i] = (struct span){llround(middle), 1};
    }
    return spans;
}

size_t spans_index(const fftflow_axis *axis, int64_t steps)
{
    const int64_t count = (int64_t)axis->length;

    if (steps >= 0 && steps < count)
        return (size_t)steps;
    return (size_t)(axis->wraps ? (steps % count + count) % count : steps < 0 ? 0 : count - 1);
}

static double interpolate(const struct spans *spans, const double *values, size_t stride,
                          struct span span)
{
    const double before = values[spans_index(&spans->axis, span.first - 1) * stride];
    const double after = values[spans_index(&spans->axis, span.first) * stride];

    if (!spans->are_powers)
        return after + (before - after) * span.back;

    const double magnitude = sqrt(after) + (sqrt(before) - sqrt(after)) * span.back;
    return magnitude * magnitude;
}

static inline double pick(const struct spans *spans, struct span span, const double *values,
                          size_t stride)
{
    double most = span.count == 0 ? interpolate(spans, values, stride, span) : 0;

    for (int64_t i = span.first; i < span.first + span.count; i++) {
        const double value = values[spans_index(&spans->axis, i) * stride];

        most = fabs(value) > fabs(most) ? value : most;
    }
    return most;
}

double spans_pick(const struct spans *spans, size_t pixel, const double *values, size_t stride)
{
    return pick(spans, spans->each[pixel], values, stride);
}

void spans_apply(const struct spans *spans, const double *values, size_t stride, double *pixels)
{
    for (int pixel = 0; pixel < spans->count; pixel++)
        pixels[pixel] = pick(spans, spans->each[pixel], values, stride);
}
