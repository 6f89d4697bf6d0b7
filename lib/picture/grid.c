/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "grid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Once they are joined in pairs, there are still two for each pixel. */
#define COLUMNS_PER_PIXEL 4

/* The bins that a row spans. With none, it lies `back` of a bin before the first. */
struct row {
    int64_t first;
    int64_t count;
    double back;
};

struct grid {
    struct view view;
    fftflow_stream spectrum;
    double first_centre; /* of the spectrum's frames, in samples */
    double frame_samples;
    struct row *spans; /* of one panel */
    size_t rows;       /* of all panels */
    size_t capacity;   /* in columns */
    double *columns;
    size_t count;
    double column_samples;
    double *sums; /* of each bin, over the frames of the open column */
    uint64_t summed;
    uint64_t frames;
};

/* A frame's time is a whole number of half samples. */
static double to_samples(fftflow_ratio seconds, double rate)
{
    return round(2 * rate * (double)seconds.num / (double)seconds.den) / 2;
}

struct grid *grid_new(const struct view *view, const fftflow_stream *spectrum)
{
    fftflow_shape shape;
    struct grid *grid =
        fftflow_stream_get_shape(spectrum, &shape) == FFTFLOW_OK ? malloc(sizeof *grid) : NULL;

    if (!grid)
        return NULL;
    *grid = (struct grid){
        .view = *view,
        .spectrum = *spectrum,
        .first_centre = to_samples(shape.start, spectrum->rate),
        .frame_samples = to_samples(shape.period, spectrum->rate),
        .spans = calloc((size_t)view->height, sizeof(struct row)),
        .rows = (size_t)view->height * spectrum->channels,
        .capacity = (size_t)view->width * COLUMNS_PER_PIXEL,
        .column_samples = view->column_samples,
        .sums = calloc(spectrum->channels * spectrum->bins, sizeof(double)),
    };
    grid->columns = calloc(grid->capacity * grid->rows, sizeof(double));
    if (!grid->spans || !grid->sums || !grid->columns) {
        grid_free(grid);
        return NULL;
    }
    for (int row = 0; row < view->height; row++) {
        const double bins_per_hz = (double)spectrum->fft_size / spectrum->rate;
        const double low = axis_value(&view->frequency, (double)row / view->height) * bins_per_hz;
        const double high = axis_value(&view->frequency, (row + 1.0) / view->height) * bins_per_hz;

        grid->spans[row] = (struct row){(int64_t)ceil(low), (int64_t)(floor(high) - ceil(low)) + 1,
                                        ceil(low) - (low + high) / 2};
    }
    return grid;
}

void grid_free(struct grid *grid)
{
    if (!grid)
        return;
    free(grid->spans);
    free(grid->sums);
    free(grid->columns);
    free(grid);
}

/* The bins of IQ wrap around, and those of a real signal end. */
static double bin_at(const fftflow_stream *spectrum, const double *bins, int64_t index)
{
    const int64_t count = (int64_t)spectrum->bins;

    if (index >= 0 && index < count)
        return bins[index];
    return spectrum->iq ? bins[(index % count + count) % count] : bins[index < 0 ? 0 : count - 1];
}

/* A row with no bin of its own lies on a line between the magnitudes on either side. */
static double row_power(const fftflow_stream *spectrum, const double *bins, struct row row)
{
    if (row.count == 0) {
        const double before = sqrt(bin_at(spectrum, bins, row.first - 1));
        const double after = sqrt(bin_at(spectrum, bins, row.first));
        const double magnitude = after + (before - after) * row.back;

        return magnitude * magnitude;
    }
    double most = 0;
    for (int64_t i = row.first; i < row.first + row.count; i++) {
        const double power = bin_at(spectrum, bins, i);

        most = power > most ? power : most;
    }
    return most;
}

/* The stage doubles all bins of a real signal but those at its ends, which would look darker. */
static void double_end_bins(struct grid *grid)
{
    const fftflow_stream *spectrum = &grid->spectrum;

    for (uint64_t channel = 0; !spectrum->iq && channel < spectrum->channels; channel++) {
        double *bins = grid->sums + channel * spectrum->bins;

        bins[0] *= 2;
        bins[spectrum->bins - 1] *= spectrum->fft_size % 2 == 0 ? 2 : 1;
    }
}

static void close_column(struct grid *grid)
{
    const fftflow_stream *spectrum = &grid->spectrum;
    double *cell = grid->columns + grid->count++ * grid->rows;
    const double share = 1 / (double)grid->summed;

    double_end_bins(grid);
    for (uint64_t channel = 0; channel < spectrum->channels; channel++)
        for (int row = 0; row < grid->view.height; row++)
            *cell++ = share *
                      row_power(spectrum, grid->sums + channel * spectrum->bins, grid->spans[row]);
    memset(grid->sums, 0, spectrum->channels * spectrum->bins * sizeof *grid->sums);
    grid->summed = 0;
}

static void join_pairs(struct grid *grid)
{
    const size_t rows = grid->rows;
    double *all = grid->columns;

    grid->count /= 2;
    grid->column_samples *= 2;
    for (size_t i = 0; i < grid->count; i++)
        for (size_t row = 0; row < rows; row++)
            all[i * rows + row] = all[2 * i * rows + row] / 2 + all[(2 * i + 1) * rows + row] / 2;
}

void grid_add(struct grid *grid, const void *powers, uint64_t frames)
{
    const size_t size = grid->spectrum.channels * grid->spectrum.bins;
    double *restrict sums = grid->sums;

    for (uint64_t frame = 0; frame < frames; frame++) {
        if (grid->spectrum.format == FFTFLOW_F32)
            for (size_t i = 0; i < size; i++)
                sums[i] += ((const float *)powers)[frame * size + i];
        else
            for (size_t i = 0; i < size; i++)
                sums[i] += ((const double *)powers)[frame * size + i];
        grid->summed++;

        const double next_centre =
            grid->first_centre + (double)++grid->frames * grid->frame_samples;
        if (next_centre >= (double)(grid->count + 1) * grid->column_samples)
            close_column(grid);
        if (grid->count == grid->capacity)
            join_pairs(grid);
    }
}

/* Adds up the columns that lie between two places, each by its part of that stretch. */
static void blend(const struct grid *grid, double from, double to, double *powers)
{
    memset(powers, 0, grid->rows * sizeof *powers);
    for (size_t i = (size_t)from; grid->count > 0 && (double)i < to; i++) {
        const double *column = grid->columns + (i < grid->count ? i : grid->count - 1) * grid->rows;
        const double weight = (fmin(to, (double)i + 1) - fmax(from, (double)i)) / (to - from);

        for (size_t row = 0; row < grid->rows; row++)
            powers[row] += weight * column[row];
    }
}

static float to_db(double power)
{
    const float narrow = (float)power;

    return (float)(10 / M_LN10) * (isnormal(narrow) ? logf(narrow) : (float)log(power));
}

float *grid_finish(struct grid *grid, uint64_t signal_frames)
{
    const size_t width = (size_t)grid->view.width, height = (size_t)grid->view.height;
    const double step = (double)signal_frames / (double)width / grid->column_samples;
    /* A column of one frame is centred on its start. A pixel within one is a blend of two. */
    const double shift = grid->column_samples == grid->frame_samples ? 0.5 : 0;
    const double reference = grid->spectrum.iq ? 1 : 0.5;
    const double reach = fmax(step, 1) / 2;
    float *levels = calloc(width * grid->rows, sizeof *levels);
    double *powers = calloc(grid->rows, sizeof *powers);

    if (grid->summed > 0)
        close_column(grid);
    for (size_t x = 0; levels && powers && x < width; x++) {
        const double centre = ((double)x + 0.5) * step + shift;

        blend(grid, fmax(0, centre - reach), centre + reach, powers);
        for (size_t panel = 0; panel < grid->spectrum.channels; panel++)
            for (size_t y = 0; y < height; y++)
                levels[(panel * width + x) * height + y] =
                    to_db(powers[panel * height + y] / reference);
    }
    if (!powers) {
        free(levels);
        return NULL;
    }
    free(powers);
    return levels;
}
