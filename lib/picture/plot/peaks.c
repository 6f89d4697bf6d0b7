/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plot/peaks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A peak must rise by this many of the line's usual steps, which noise does not. */
#define NOISE_STEPS 4
/* Its surroundings reach this part of the line, or this many points, to either side. */
#define SURROUNDINGS 0.1
#define LEAST_SURROUNDINGS 8
/* As a part of the axis. */
#define LEAST_DISTANCE 0.012

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare);
    return values[count / 2];
}

/* Whether the line falls by `rise` on that side, before it gets higher than it started. */
static bool falls(const struct point *points, size_t count, size_t from, int way, double rise)
{
    for (size_t i = from + (size_t)way; i < count && points[i].y <= points[from].y;
         i += (size_t)way)
        if (points[i].y <= points[from].y - rise)
            return true;
    return false;
}

static double find_ground(const struct point *points, size_t count, size_t at, double *scratch)
{
    const size_t reach = (size_t)fmax(LEAST_SURROUNDINGS, SURROUNDINGS * (double)count);
    /* On a slope, a window that is cut at one end only would make the ground seem low. */
    const size_t side = (size_t)fmax(
        LEAST_SURROUNDINGS, fmin((double)reach, fmin((double)at, (double)(count - 1 - at))));
    size_t taken = 0;

    for (size_t i = at > side ? at - side : 0; i < count && i <= at + side; i++)
        scratch[taken++] = points[i].y;
    return median(scratch, taken);
}

static void insert(struct peaks *peaks, const struct peak_search *search, struct mark mark)
{
    const double place = axis_place(search->across, mark.at.x);
    struct peaks kept = {0};
    bool is_placed = false;

    for (size_t i = 0; i <= peaks->count && kept.count < PEAKS_MOST; i++) {
        if (!is_placed && (i == peaks->count || mark.at.y > peaks->marks[i].at.y)) {
            kept.marks[kept.count++] = mark;
            is_placed = true;
        }
        if (i == peaks->count || kept.count == PEAKS_MOST)
            break;
        if (fabs(axis_place(search->across, peaks->marks[i].at.x) - place) >= LEAST_DISTANCE)
            kept.marks[kept.count++] = peaks->marks[i];
        else if (!is_placed)
            return;
    }
    while (kept.marks[kept.count - 1].at.y < kept.marks[0].at.y - search->depth)
        kept.count--;
    *peaks = kept;
}

void peaks_find(struct peaks *peaks, const struct peak_search *search, size_t trace,
                const struct point *points, size_t count, double *scratch)
{
    if (count < 3)
        return;
    for (size_t i = 1; i < count; i++)
        scratch[i - 1] = fmax(0, fabs(points[i].y - points[i - 1].y)); /* NaN becomes 0 */

    const double rise = fmax(search->least_rise, NOISE_STEPS * median(scratch, count - 1));
    for (size_t i = 1; i + 1 < count; i++)
        if (isfinite(points[i].y) && points[i].y > points[i - 1].y &&
            falls(points, count, i, -1, rise) && falls(points, count, i, 1, rise) &&
            points[i].y >= find_ground(points, count, i, scratch) + rise)
            insert(peaks, search, (struct mark){points[i], trace});
}
