/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/convolve/resample.h"

#include <math.h>
#include <soxr.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "base/util.h"

/* How long the resampler rings on each side, in samples of the lower rate. */
#define RINGING 128
/* Rates that differ by less come from rounding, as a fraction in caps or a time column gives. */
#define SAME_RATE 1e-9

bool ffl_is_at_another_rate(const fftflow_array_info *taps, double rate)
{
    return taps->rate > 0 && fabs(taps->rate / rate - 1) > SAME_RATE;
}

/* The silence to put first: enough, and where it can be, a whole number of new samples too. */
static int64_t choose_padding(double ratio)
{
    const int64_t least = (int64_t)ceil(RINGING / fmin(1, ratio));
    int64_t best = least;
    double best_miss = 1;

    for (int64_t padding = least; padding < 5 * least && best_miss > 1e-9; padding++) {
        const double miss = fabs(remainder((double)padding * ratio, 1));
        if (miss < best_miss) {
            best = padding;
            best_miss = miss;
        }
    }
    return best;
}

static soxr_error_t run_soxr(double from_rate, double to_rate, int64_t columns, const double *from,
                             int64_t from_rows, double *to, int64_t to_rows)
{
    const soxr_quality_spec_t quality =
        soxr_quality_spec(SOXR_HQ, SOXR_ROLLOFF_NONE | SOXR_DOUBLE_PRECISION);
    const soxr_runtime_spec_t runtime = soxr_runtime_spec(1);
    soxr_io_spec_t io = soxr_io_spec(SOXR_FLOAT64_I, SOXR_FLOAT64_I);

    /* More taps a second would otherwise add up to more gain. */
    io.scale = from_rate / to_rate;
    return soxr_oneshot(from_rate, to_rate, (unsigned)columns, from, (size_t)from_rows, NULL, to,
                        (size_t)to_rows, NULL, &io, &quality, &runtime);
}

fftflow_status ffl_resample_filter(const fftflow_array_info *taps, double rate,
                                   fftflow_array **resampled, int64_t *pre_ring)
{
    const double ratio = rate / taps->rate;
    const int64_t padding = choose_padding(ratio);
    const int64_t values = ffl_array_values(taps);
    const int64_t columns = values / (int64_t)taps->shape[0];
    const int64_t rows = (int64_t)taps->shape[0] + 2 * padding;
    const int64_t new_rows = llround((double)rows * ratio);
    double *padded = calloc((size_t)(rows * columns), sizeof *padded);
    double *made = calloc((size_t)(new_rows * columns), sizeof *made);
    soxr_error_t error = "out of memory";

    if (padded && made) {
        for (int64_t i = 0; i < values; i++)
            padded[padding * columns + i] = ffl_array_value(taps, i);
        error = run_soxr(taps->rate, rate, columns, padded, rows, made, new_rows);
    }
    free(padded);
    if (error) {
        free(made);
        return FFL_FAIL(FFTFLOW_ERROR_MEMORY, "%s: resampling failed: %s", taps->name, error);
    }

    fftflow_array_info info = *taps;
    info.format = FFTFLOW_F64;
    info.shape[0] = (uint64_t)new_rows;
    info.rate = rate;
    *pre_ring = llround((double)padding * ratio);
    return ffl_array_adopt(&info, made, resampled);
}
