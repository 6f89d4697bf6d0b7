/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plot/analysis.h"

#include <math.h>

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

static double choose_bin_width(const struct axis *band, int height)
{
    const double mean_row = (band->high - band->low) / height;
    const double lowest_row = axis_value(band, 1.0 / height) - band->low;

    if (band->kind == AXIS_LOG)
        return mean_row / LOG_BINS_PER_ROW;
    return fmin(mean_row, lowest_row * MOST_ROWS_PER_BIN);
}

static uint64_t choose_fft_size(const struct view_request *request, const fftflow_stream *signal,
                                uint64_t frames)
{
    const fftflow_axis finest = {"frequency",
                                 "Hz",
                                 signal->iq ? MOST_FFT_SIZE : MOST_FFT_SIZE / 2 + 1,
                                 signal->centre_frequency,
                                 signal->rate / MOST_FFT_SIZE,
                                 signal->iq};
    char error[VIEW_ERROR_SIZE];
    struct axis band;

    /* The plot will refuse it, and say why. */
    if (!view_choose_band(request, &finest, &band, error))
        return LEAST_FFT_SIZE;

    const double bin_width =
        choose_bin_width(&band, view_choose_height(request, signal->channels, true));
    const double size = fmin(signal->rate / bin_width, (double)frames / LEAST_WINDOWS);

    return (uint64_t)exp2(round(log2(fmin(fmax(size, LEAST_FFT_SIZE), MOST_FFT_SIZE))));
}

/* Windows overlap by half or more, so that no sample is missed, and fit a column evenly. */
struct analysis analysis_choose(const struct view_request *request, const fftflow_stream *signal,
                                uint64_t frames, uint64_t fft_size)
{
    const double size = (double)(fft_size ? fft_size : choose_fft_size(request, signal, frames));
    const double column = frames == FFTFLOW_UNKNOWN ? size / PIPE_OVERLAP
                                                    : (double)frames / view_choose_width(request);
    const double hops = fmax(1, ceil(2 * column / size));

    return (struct analysis){(uint64_t)size,
                             (uint64_t)fmax(ceil(size / MOST_OVERLAP), column / hops),
                             (uint64_t)fmax(1, hops / MEANS_PER_COLUMN)};
}
