/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/picture_grid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* After a joining there are still two for each pixel. */
#define COLUMNS_PER_PIXEL 4

bool cells_init(struct cells *cells, const struct view *view, const fftflow_stream *spectrum)
{
    *cells = (struct cells){
        .view = *view,
        .spectrum = *spectrum,
        .spans = calloc((size_t)view->height, sizeof(struct row)),
        .rows = (size_t)view->height * spectrum->channels,
        .capacity = (size_t)view->width * COLUMNS_PER_PIXEL,
        .column_samples = view->column_samples,
        .sums = calloc(spectrum->channels * spectrum->bins, sizeof(double)),
    };
    cells->columns = calloc(cells->capacity * cells->rows, sizeof(double));
    if (!cells->spans || !cells->sums || !cells->columns)
        return false;
    for (int row = 0; row < view->height; row++) {
        const double bins_per_hz = (double)spectrum->fft_size / spectrum->rate;
        const double low = axis_value(&view->frequency, (double)row / view->height) * bins_per_hz;
        const double high = axis_value(&view->frequency, (row + 1.0) / view->height) * bins_per_hz;

        cells->spans[row] = (struct row){(int64_t)ceil(low), (int64_t)(floor(high) - ceil(low)) + 1,
                                         ceil(low) - (low + high) / 2};
    }
    return true;
}

void cells_clear(struct cells *cells)
{
    free(cells->spans);
    free(cells->sums);
    free(cells->columns);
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

static void close_column(struct cells *cells)
{
    const fftflow_stream *spectrum = &cells->spectrum;
    double *cell = cells->columns + cells->count++ * cells->rows;
    const double share = 1 / (double)cells->summed;

    for (uint64_t channel = 0; channel < spectrum->channels; channel++)
        for (int row = 0; row < cells->view.height; row++)
            *cell++ = share * row_power(spectrum, cells->sums + channel * spectrum->bins,
                                        cells->spans[row]);
    memset(cells->sums, 0, spectrum->channels * spectrum->bins * sizeof *cells->sums);
    cells->summed = 0;
}

static void join_pairs(struct cells *cells)
{
    const size_t rows = cells->rows;
    double *all = cells->columns;

    cells->count /= 2;
    cells->column_samples *= 2;
    for (size_t i = 0; i < cells->count; i++)
        for (size_t row = 0; row < rows; row++)
            all[i * rows + row] = all[2 * i * rows + row] / 2 + all[(2 * i + 1) * rows + row] / 2;
}

void cells_add(struct cells *cells, const void *powers, uint64_t frames)
{
    const size_t size = cells->spectrum.channels * cells->spectrum.bins;
    double *restrict sums = cells->sums;

    for (uint64_t frame = 0; frame < frames; frame++) {
        if (cells->spectrum.format == FFTFLOW_F32)
            for (size_t i = 0; i < size; i++)
                sums[i] += ((const float *)powers)[frame * size + i];
        else
            for (size_t i = 0; i < size; i++)
                sums[i] += ((const double *)powers)[frame * size + i];
        cells->summed++;

        const double next_centre = (double)(++cells->frames * cells->spectrum.hop);
        if (next_centre >= (double)(cells->count + 1) * cells->column_samples)
            close_column(cells);
        if (cells->count == cells->capacity)
            join_pairs(cells);
    }
}

/* Adds up the columns that lie between two places, each by its part of that stretch. */
static void blend(const struct cells *cells, double from, double to, double *powers)
{
    memset(powers, 0, cells->rows * sizeof *powers);
    for (size_t i = (size_t)from; cells->count > 0 && (double)i < to; i++) {
        const double *column =
            cells->columns + (i < cells->count ? i : cells->count - 1) * cells->rows;
        const double weight = (fmin(to, (double)i + 1) - fmax(from, (double)i)) / (to - from);

        for (size_t row = 0; row < cells->rows; row++)
            powers[row] += weight * column[row];
    }
}

static float to_db(double power)
{
    const float narrow = (float)power;

    return (float)(10 / M_LN10) * (isnormal(narrow) ? logf(narrow) : (float)log(power));
}

float *cells_finish(struct cells *cells, uint64_t signal_frames, double reference)
{
    const size_t width = (size_t)cells->view.width, height = (size_t)cells->view.height;
    const double step = (double)signal_frames / (double)width / cells->column_samples;
    /* A column of one frame is centred on its start. A pixel within one is a blend of two. */
    const double shift = cells->column_samples == (double)cells->spectrum.hop ? 0.5 : 0;
    const double reach = fmax(step, 1) / 2;
    float *levels = calloc(width * cells->rows, sizeof *levels);
    double *powers = calloc(cells->rows, sizeof *powers);

    if (cells->summed > 0)
        close_column(cells);
    for (size_t x = 0; levels && powers && x < width; x++) {
        const double centre = ((double)x + 0.5) * step + shift;

        blend(cells, fmax(0, centre - reach), centre + reach, powers);
        for (size_t panel = 0; panel < cells->spectrum.channels; panel++)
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
