/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "design/octaves.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/util.h"
#include "design/curve.h"
#include "design/fourier.h"

#define ROWS_PER_OCTAVE 192
#define MOST_TAPS (1 << 24)
#define MOST_PADDING (1 << 20)
/* Up to the lowest frequency that matters. */
#define LEAST_BINS 40
#define LEAST_POWER 1e-30

fftflow_status ffl_check_impulse_response(const fftflow_array_info *ir)
{
    if (ir->is_complex)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: the impulse response must be real, not complex",
                        ir->name);
    if (ir->shape[0] == 0 || ir->shape[0] > MOST_TAPS)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s: an impulse response has from 1 to %d taps, not %" PRIu64, ir->name,
                        MOST_TAPS, ir->shape[0]);
    return ffl_array_check_finite(ir, "tap");
}

fftflow_status ffl_octaves_init(ffl_octaves *octaves, const fftflow_array_info *ir, double rate)
{
    const double lowest = ffl_lowest_frequency(rate);
    const int64_t size = ffl_ceil_pow2(
        ffl_max((int64_t)ir->shape[0], (int64_t)fmin(LEAST_BINS * rate / lowest, MOST_PADDING)));
    const int64_t last = size / 2;
    const double first = fmax(1, floor(lowest / 4 * (double)size / rate));
    const int64_t steps = (int64_t)ceil(ROWS_PER_OCTAVE * log2((double)last / first));

    *octaves = (ffl_octaves){ir, rate, size, calloc((size_t)steps + 1, sizeof *octaves->bins)};
    if (!octaves->bins)
        return FFL_OUT_OF_MEMORY();
    for (int64_t i = 0; i <= steps; i++) {
        const int64_t bin = ffl_min(llround(first * exp2((double)i / ROWS_PER_OCTAVE)), last);

        if (i == 0 || bin > octaves->bins[octaves->count - 1])
            octaves->bins[octaves->count++] = bin;
    }
    return FFTFLOW_OK;
}

void ffl_octaves_free(ffl_octaves *octaves)
{
    free(octaves->bins);
}

/* The first of the bins that are nearest to a row, which may be one past the last. */
static int64_t first_bin(const ffl_octaves *octaves, int64_t row)
{
    if (row == 0)
        return octaves->bins[0];
    return (octaves->bins[row - 1] + octaves->bins[ffl_min(row, octaves->count - 1)]) / 2 + 1;
}

double ffl_octaves_width(const ffl_octaves *octaves, int64_t row)
{
    return log2(((double)first_bin(octaves, row + 1) - 0.5) /
                ((double)first_bin(octaves, row) - 0.5));
}

fftflow_status ffl_octaves_transform(const ffl_octaves *octaves, int64_t channel, bool is_ramped,
                                     double complex **bins)
{
    const int64_t channels = ffl_array_columns(octaves->ir);
    double *values = calloc((size_t)octaves->size + 2, sizeof *values);

    *bins = (double complex *)values;
    if (!values)
        return FFL_OUT_OF_MEMORY();
    for (int64_t i = 0; i < (int64_t)octaves->ir->shape[0]; i++)
        values[i] =
            ffl_array_value(octaves->ir, i * channels + channel) * (double)(is_ramped ? i : 1);
    return ffl_fourier_real(values, octaves->size, false);
}

/* The bins that are nearest to a row. */
typedef struct cell {
    double complex mean;
    double place; /* in octaves */
    double width;
} cell;

static cell gather(const ffl_octaves *octaves, const double complex *bins, int64_t row)
{
    const int64_t first = first_bin(octaves, row);
    const int64_t end = first_bin(octaves, row + 1);
    double complex sum = 0;

    for (int64_t i = first; i < end; i++)
        sum += bins[i];
    return (cell){sum / (double)(end - first), log2((double)octaves->bins[row]),
                  ffl_octaves_width(octaves, row)};
}

fftflow_status ffl_octaves_smooth(const ffl_octaves *octaves, const double complex *bins,
                                  double fraction, double complex *rows)
{
    if (fraction == 0) {
        for (int64_t row = 0; row < octaves->count; row++)
            rows[row] = bins[octaves->bins[row]];
        return FFTFLOW_OK;
    }

    cell *cells = calloc((size_t)octaves->count, sizeof *cells);
    if (!cells)
        return FFL_OUT_OF_MEMORY();
    for (int64_t row = 0; row < octaves->count; row++)
        cells[row] = gather(octaves, bins, row);
    for (int64_t row = 0, first = 0; row < octaves->count; row++) {
        double complex sum = 0;
        double weights = 0;

        while ((cells[row].place - cells[first].place) * fraction >= 1)
            first++;
        for (int64_t i = first; i < octaves->count; i++) {
            const double distance = (cells[i].place - cells[row].place) * fraction;
            const double weight = (1 + cos(M_PI * distance)) * cells[i].width;

            if (distance >= 1)
                break;
            sum += weight * cells[i].mean;
            weights += weight;
        }
        rows[row] = sum / weights;
    }
    free(cells);
    return FFTFLOW_OK;
}

fftflow_status ffl_octaves_levels(const ffl_octaves *octaves, int64_t channel, double fraction,
                                  double *levels)
{
    double complex *rows = calloc((size_t)octaves->count, sizeof *rows);
    double complex *bins = NULL;
    fftflow_status status =
        rows ? ffl_octaves_transform(octaves, channel, false, &bins) : FFL_OUT_OF_MEMORY();

    for (int64_t i = 0; status == FFTFLOW_OK && i <= octaves->size / 2; i++)
        bins[i] = creal(bins[i]) * creal(bins[i]) + cimag(bins[i]) * cimag(bins[i]);
    if (status == FFTFLOW_OK)
        status = ffl_octaves_smooth(octaves, bins, fraction, rows);
    for (int64_t row = 0; status == FFTFLOW_OK && row < octaves->count; row++)
        levels[row] = 10 * log10(fmax(creal(rows[row]), LEAST_POWER));
    free(bins);
    free(rows);
    return status;
}
