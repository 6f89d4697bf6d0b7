/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plot/view.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define USUAL_WIDTH 1000
#define MONO_HEIGHT 480
#define SHARED_HEIGHT 640 /* of several panels */
#define LEAST_IMAGE_HEIGHT 90
#define LEAST_LINES_HEIGHT 130

/* Of colours, in dB. */
#define SCALE_STEP 5
#define LEAST_RANGE 30
#define MOST_RANGE 100
/* The share of the pixels that may lie below the scale. */
#define DARK_SHARE 0.1
#define FLOOR_ROUNDING 0.01
#define SAMPLE_STRIDE 7
#define LANES 32

/* Of lines, in dB. */
#define LEAST_LINE_RANGE 20
#define MOST_LINE_RANGE 160
#define NOTCH_DEPTH 15 /* below all but the dark share of a line */
/* As parts of the values' span. The greater leaves room for the labels of peaks. */
#define MARGIN 0.05
#define HEADROOM 0.12

static double given_or(double given, double otherwise)
{
    return isnan(given) ? otherwise : given;
}

int view_choose_width(const struct view_request *request)
{
    return (int)given_or(request->width, USUAL_WIDTH);
}

int view_choose_height(const struct view_request *request, size_t panels, bool are_images)
{
    const double shared =
        fmax(are_images ? LEAST_IMAGE_HEIGHT : LEAST_LINES_HEIGHT, SHARED_HEIGHT / (double)panels);

    return (int)given_or(request->height, fmin(MONO_HEIGHT, shared));
}

static struct axis span_bins(const fftflow_axis *bins)
{
    const double length = (double)bins->length;
    /* What is counted gets a cell of its own, and so does a lone bin. */
    const double margin = !bins->unit[0] || length == 1 ? bins->step / 2 : 0;

    if (bins->wraps)
        return (struct axis){AXIS_LINEAR, bins->first - length / 2 * bins->step,
                             bins->first + length / 2 * bins->step};
    return (struct axis){AXIS_LINEAR, bins->first - margin,
                         bins->first + (length - 1) * bins->step + margin};
}

/* With an odd size, the Nyquist frequency lies half a bin past the last. */
static bool take_part(const struct view_request *request, const fftflow_axis *bins, double offset,
                      struct axis *band)
{
    const struct axis all = span_bins(bins);
    const double slack = 1e-9 * (all.high - all.low);

    *band = (struct axis){request->axis, given_or(request->fmin + offset, all.low),
                          given_or(request->fmax + offset, all.high)};
    return band->low >= all.low - slack && band->high - band->low > slack &&
           band->high <= all.high + slack + (bins->wraps ? 0 : bins->step / 2);
}

bool view_choose_band(const struct view_request *request, const fftflow_axis *bins,
                      struct axis *band, char error[VIEW_ERROR_SIZE])
{
    const struct axis all = *band = span_bins(bins);

    if (strcmp(bins->name, "frequency") != 0) {
        snprintf(error, VIEW_ERROR_SIZE,
                 "the picture has no axis of frequency for --axis, --fmin or --fmax to change");
        return request->axis == AXIS_LINEAR && isnan(request->fmin) && isnan(request->fmax);
    }
    if (!take_part(request, bins, 0, band) && !take_part(request, bins, bins->first, band)) {
        snprintf(error, VIEW_ERROR_SIZE,
                 "--fmin and --fmax must span a part of its %.10g to %.10g %s", all.low, all.high,
                 bins->unit);
        return false;
    }
    if (band->kind != AXIS_LINEAR && band->low < 0) {
        snprintf(error, VIEW_ERROR_SIZE, "IQ has negative frequencies, and so needs --axis linear");
        return false;
    }
    if (band->kind == AXIS_LOG && band->low == 0)
        band->low = fmin(2 * bins->step, band->high / 4);
    return true;
}

/* How far below `top` the scale must go to show the floor of the noise. */
static double find_range(const float *levels, size_t count, double top)
{
    size_t below[MOST_RANGE / SCALE_STEP + 1] = {0}; /* by whole steps under the top */
    size_t step = MOST_RANGE / SCALE_STEP;

    for (size_t i = 0; i < count; i += SAMPLE_STRIDE) {
        const float steps = ((float)top - levels[i]) * (1.0F / SCALE_STEP);

        below[steps >= (float)step ? step : steps > 0 ? (size_t)steps : 0]++;
    }
    for (size_t dark = below[step]; step * SCALE_STEP > LEAST_RANGE; step--) {
        dark += below[step - 1];
        if ((double)dark * SAMPLE_STRIDE > DARK_SHARE * (double)count)
            break;
    }
    return (double)step * SCALE_STEP;
}

/* Several maxima side by side become vector instructions, which one cannot. */
static float find_extreme(const float *values, size_t count, float sign)
{
    float lanes[LANES], most = -INFINITY;

    for (size_t lane = 0; lane < LANES; lane++)
        lanes[lane] = lane < count % LANES ? sign * values[lane] : -INFINITY;
    for (size_t i = count % LANES; i < count; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] =
                sign * values[i + lane] > lanes[lane] ? sign * values[i + lane] : lanes[lane];
    for (size_t lane = 0; lane < LANES; lane++)
        most = fmaxf(most, lanes[lane]);
    return sign * most;
}

double view_find_peak(const float *values, size_t count)
{
    return find_extreme(values, count, 1);
}

/* The level that most of the pixels share and none is below, or else minus infinity. */
static double find_shared_floor(const float *levels, size_t count)
{
    const double least = find_extreme(levels, count, -1);
    size_t on_it = 0;

    for (size_t i = 0; i < count; i += SAMPLE_STRIDE)
        on_it += levels[i] <= least + FLOOR_ROUNDING;
    return 2 * on_it * SAMPLE_STRIDE > count ? least : -INFINITY;
}

struct axis view_choose_colours(const struct view_request *request, bool is_db, const float *values,
                                size_t count)
{
    const double most = view_find_peak(values, count);

    if (!is_db) {
        const double least = find_extreme(values, count, -1);

        return most > least && isfinite(most - least) ? (struct axis){AXIS_LINEAR, least, most}
                                                      : view_fit_values(least, most, false);
    }

    /* A floor must look dark. A full-scale tone is not over 0 dB by its rounding. */
    const double reach = fmax(most, find_shared_floor(values, count) + LEAST_RANGE);
    const double fitting = isfinite(reach) ? SCALE_STEP * ceil((reach - 0.1) / SCALE_STEP) : 0;
    const double top = given_or(request->top, fitting);

    return (struct axis){AXIS_LINEAR,
                         top - given_or(request->range, find_range(values, count, top)), top};
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double view_find_floor(double *values, size_t count, bool is_db)
{
    if (count == 0)
        return INFINITY;
    qsort(values, count, sizeof *values, compare);
    return is_db ? fmax(values[0], values[(size_t)(DARK_SHARE * (double)count)] - NOTCH_DEPTH)
                 : values[0];
}

struct axis view_fit_levels(const struct view_request *request, double least, double most)
{
    const double peak = isfinite(most) ? most : 0;
    const double span = fmin(fmax(peak - least, LEAST_LINE_RANGE), MOST_LINE_RANGE);
    const double top =
        given_or(request->top, SCALE_STEP * ceil((peak + HEADROOM * span) / SCALE_STEP));
    const double bottom =
        fmin(SCALE_STEP * floor((peak - span) / SCALE_STEP), top - LEAST_LINE_RANGE);

    return (struct axis){AXIS_LINEAR, top - given_or(request->range, top - bottom), top};
}

struct axis view_fit_values(double least, double most, bool has_marks)
{
    if (!isfinite(most - least) || (most == 0 && least == 0))
        return (struct axis){AXIS_LINEAR, -1, 1};

    /* Differences that are only rounding are not spread over the panel. */
    const double span = fmax(most - least, 1e-9 * fmax(most, -least));
    const double margin = has_marks ? HEADROOM : MARGIN;

    return (struct axis){AXIS_LINEAR, least - span * (-least > most ? margin : MARGIN),
                         most + span * margin};
}
