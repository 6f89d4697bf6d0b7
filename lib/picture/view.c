/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "view.h"

#include <math.h>

#define USUAL_WIDTH 1000
#define MONO_HEIGHT 480
#define SHARED_HEIGHT 640 /* of several panels */
#define LEAST_HEIGHT 90

#define LEAST_FFT_SIZE 16
#define MOST_FFT_SIZE 65536
/* A short signal still gets this many windows side by side. */
#define LEAST_WINDOWS 8
/* A curved axis spreads its lowest bins over many rows, and so wants narrower ones. */
#define LOG_BINS_PER_ROW 6
#define MOST_ROWS_PER_BIN 5
/* Frames closer than this part of a window show nothing new. */
#define MOST_OVERLAP 8
/* Where the length is unknown: the least at which Hann weighs all samples alike. */
#define PIPE_OVERLAP 3
/* A column is no whole number of frames, so it is made of this many shorter means, or more. */
#define MEANS_PER_COLUMN 8

#define SCALE_STEP 5
#define LEAST_RANGE 30
#define MOST_RANGE 100
/* The share of the pixels that may lie below the scale. */
#define DARK_SHARE 0.1
#define SAMPLE_STRIDE 7

static double given_or(double given, double otherwise)
{
    return isnan(given) ? otherwise : given;
}

static double choose_bin_width(const struct view *view)
{
    const struct axis *axis = &view->frequency;
    const double mean_row = (axis->high - axis->low) / view->height;
    const double lowest_row = axis_value(axis, 1.0 / view->height) - axis->low;

    if (axis->kind == AXIS_LOG)
        return mean_row / LOG_BINS_PER_ROW;
    return fmin(mean_row, lowest_row * MOST_ROWS_PER_BIN);
}

static uint64_t choose_fft_size(const struct view *view, double rate, uint64_t frames)
{
    const double bin_width = choose_bin_width(view);
    const double size = fmin(rate / bin_width, (double)frames / LEAST_WINDOWS);

    return (uint64_t)exp2(round(log2(fmin(fmax(size, LEAST_FFT_SIZE), MOST_FFT_SIZE))));
}

/* Windows overlap by half or more, so that no sample is missed, and fit a column evenly. */
static void choose_hop(struct view *view, uint64_t frames)
{
    const double column = frames == FFTFLOW_UNKNOWN ? (double)view->fft_size / PIPE_OVERLAP
                                                    : (double)frames / view->width;
    const double hops = fmax(1, ceil(2 * column / (double)view->fft_size));

    view->hop = (uint64_t)fmax(ceil((double)view->fft_size / MOST_OVERLAP), column / hops);
    view->average = (uint64_t)fmax(1, hops / MEANS_PER_COLUMN);
    view->column_samples = hops > 1 ? column : (double)view->hop;
}

struct view view_choose(const struct view_request *request, const fftflow_stream *signal,
                        uint64_t frames)
{
    const double shared = fmax(LEAST_HEIGHT, SHARED_HEIGHT / (double)signal->channels);
    struct view view = {
        .width = (int)given_or(request->width, USUAL_WIDTH),
        .height = (int)given_or(request->height, fmin(MONO_HEIGHT, shared)),
        .frequency = {request->axis, given_or(request->fmin, signal->iq ? -signal->rate / 2 : 0),
                      given_or(request->fmax, signal->rate / 2)},
    };

    view.fft_size =
        (uint64_t)given_or(request->fft_size, (double)choose_fft_size(&view, signal->rate, frames));
    if (view.frequency.kind == AXIS_LOG && isnan(request->fmin))
        view.frequency.low =
            fmin(2 * signal->rate / (double)view.fft_size, view.frequency.high / 4);
    choose_hop(&view, frames);
    return view;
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

double view_find_peak(const float *levels, size_t count)
{
    float peak = -INFINITY;

    for (size_t i = 0; i < count; i++)
        peak = levels[i] > peak ? levels[i] : peak;
    return peak;
}

struct axis view_choose_scale(const struct view_request *request, double peak, const float *levels,
                              size_t count)
{
    /* A full-scale tone is not over 0 dB by its rounding. */
    const double fitting = isfinite(peak) ? SCALE_STEP * ceil((peak - 0.1) / SCALE_STEP) : 0;
    const double top = given_or(request->top, fitting);

    return (struct axis){AXIS_LINEAR,
                         top - given_or(request->range, find_range(levels, count, top)), top};
}
