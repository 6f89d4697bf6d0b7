/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/framing.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "design/kaiser.h"

#define COSINE_TERMS 5

static const double cosine_sums[][COSINE_TERMS] = {
    [FFTFLOW_WINDOW_HANN] = {0.5, -0.5},
    [FFTFLOW_WINDOW_HAMMING] = {0.54, -0.46},
    [FFTFLOW_WINDOW_BLACKMAN] = {0.42, -0.5, 0.08},
    [FFTFLOW_WINDOW_BLACKMAN_HARRIS] = {0.35875, -0.48829, 0.14128, -0.01168},
    [FFTFLOW_WINDOW_FLAT_TOP] = {0.21557895, -0.41663158, 0.277263158, -0.083578947, 0.006947368},
    [FFTFLOW_WINDOW_RECTANGULAR] = {1},
};

/* `phase` runs from 0 to 1 over the window. */
static double named_window(const fftflow_stream *spectrum, double phase)
{
    const double beta_squared = spectrum->kaiser_beta * spectrum->kaiser_beta;
    double sum = 0;

    if (spectrum->window == FFTFLOW_WINDOW_KAISER)
        return ffl_bessel_i0(4 * beta_squared * phase * (1 - phase)) / ffl_bessel_i0(beta_squared);
    if (spectrum->window == FFTFLOW_WINDOW_SQRT_HANN)
        return sin(M_PI * phase);
    for (int k = 0; k < COSINE_TERMS && cosine_sums[spectrum->window][k] != 0; k++)
        sum += cosine_sums[spectrum->window][k] * cos(2 * M_PI * k * phase);
    return sum;
}

double *ffl_window_values(const fftflow_stream *spectrum)
{
    const int64_t size = (int64_t)spectrum->fft_size;
    double *window = calloc((size_t)size, sizeof *window);

    if (!window) {
        (void)FFL_OUT_OF_MEMORY();
        return NULL;
    }
    for (int64_t i = 0; i < size; i++) {
        if (spectrum->window == FFTFLOW_WINDOW_CUSTOM)
            window[i] = ffl_array_value(fftflow_array_get_info(spectrum->custom_window), i);
        else if (i > size / 2)
            window[i] = window[size - i];
        else
            window[i] = named_window(spectrum, (double)i / (double)size);
    }
    return window;
}

fftflow_status ffl_upload_window_values(const ffl_runtime *runtime, const ffl_join *join,
                                        const double *values, int64_t size, void *to)
{
    if (!join || join->window_columns <= 1)
        return ffl_upload_reals(runtime->queue, to, values, size, runtime->precision);

    const int64_t columns = join->window_columns;
    const int64_t run = join->window_run;
    double *dealt = malloc((size_t)size * sizeof *dealt);

    if (!dealt)
        return FFL_OUT_OF_MEMORY();
    for (int64_t i = 0; i < size; i++)
        dealt[i / run % columns * (size / columns) + i / run / columns * run + i % run] = values[i];

    const fftflow_status status =
        ffl_upload_reals(runtime->queue, to, dealt, size, runtime->precision);
    free(dealt);
    return status;
}

fftflow_status ffl_upload_window(const ffl_runtime *runtime, const ffl_join *join,
                                 const fftflow_stream *spectrum, void *to)
{
    double *window = ffl_window_values(spectrum);

    if (!window)
        return FFTFLOW_ERROR_MEMORY;

    const fftflow_status status =
        ffl_upload_window_values(runtime, join, window, (int64_t)spectrum->fft_size, to);
    free(window);
    return status;
}

double *ffl_window_overlap(const fftflow_stream *spectrum, const double *window)
{
    double *overlap = calloc(spectrum->hop, sizeof *overlap);

    if (!overlap) {
        (void)FFL_OUT_OF_MEMORY();
        return NULL;
    }
    for (uint64_t i = 0; i < spectrum->fft_size; i++)
        overlap[i % spectrum->hop] += window[i] * window[i];
    return overlap;
}

static bool has_large_factor(uint64_t size)
{
    for (uint64_t factor = 2; factor <= 127; factor++) {
        while (size % factor == 0)
            size /= factor;
    }
    return size > 1;
}

ffl_demand ffl_framing_demand(const fftflow_stream *spectrum)
{
    const double size = (double)spectrum->fft_size;
    const bool is_awkward = has_large_factor(spectrum->fft_size);

    return (ffl_demand){
        .cpu_nanoseconds = (double)spectrum->channels * (spectrum->iq ? 2 : 1) * size *
                           (0.7 + 0.15 * log2(size)) * (is_awkward ? 8 : 1),
        /* Such a size is done as a convolution, with three times the rounding. */
        .needs_f64 = is_awkward,
    };
}

fftflow_status ffl_framing_plan(ffl_node *node, ffl_transform transform,
                                const fftflow_stream *spectrum, int64_t frames, ffl_plan **plan)
{
    const ffl_plan_spec spec = {transform, node->runtime->precision, (int64_t)spectrum->fft_size,
                                spectrum->iq, frames * (int64_t)spectrum->channels};

    FFL_TRY(FFL_CALL(node->runtime->context, plan_new, &spec, plan));
    node->own_bytes += (*plan)->device_bytes;
    ffl_node_explain(node, "transforms of %" PRId64 " points, by %s", spec.size, (*plan)->method);
    return FFTFLOW_OK;
}
