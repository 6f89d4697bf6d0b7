/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/welch.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "stages/framing.h"

const char *const ffl_detrend_names[] = {"constant", "none", NULL};
const char *const ffl_partial_names[] = {"drop", "keep", NULL};

void ffl_welch_describe_segments(const fftflow_stage *stage, const fftflow_stream *in,
                                 fftflow_stream *out)
{
    const int64_t size = (int64_t)stage->numbers[WELCH_FFT_SIZE];
    const int64_t hop = (int64_t)stage->numbers[WELCH_HOP];

    out->kind = FFTFLOW_SPECTRUM;
    out->format = ffl_format_is_float(in->format) ? in->format : FFTFLOW_F32;
    out->fft_size = (uint64_t)size;
    out->hop = (uint64_t)(hop > 0 ? hop : size - size / 2);
    out->bins = (uint64_t)ffl_bin_count(size, in->iq);
    out->custom_window = stage->arrays[WELCH_CUSTOM_WINDOW];
    out->window =
        out->custom_window ? FFTFLOW_WINDOW_CUSTOM : (fftflow_window)stage->numbers[WELCH_WINDOW];
    out->kaiser_beta = out->window == FFTFLOW_WINDOW_KAISER ? stage->numbers[WELCH_KAISER_BETA] : 0;
}

void ffl_welch_describe_rows(const fftflow_stage *stage, fftflow_stream *out)
{
    const uint64_t average = (uint64_t)stage->numbers[WELCH_AVERAGE];

    out->average = average > 0 ? average : FFTFLOW_UNKNOWN;
    out->scaling = (fftflow_scaling)stage->numbers[WELCH_SCALING];
}

ffl_demand ffl_welch_demand(const fftflow_stage *stage, const fftflow_stream *in)
{
    fftflow_stream out = *in;

    ffl_welch_describe_segments(stage, in, &out);

    ffl_demand demand = ffl_framing_demand(&out);
    demand.cpu_nanoseconds /= (double)out.hop;
    /* Rounded to 24 bits, these would lose a small signal before its offset was taken away. */
    demand.needs_f64 |= stage->numbers[WELCH_DETREND] == DETREND_CONSTANT &&
                        (in->format == FFTFLOW_S32 || in->format == FFTFLOW_F64);
    return demand;
}

fftflow_status ffl_welch_scale(const fftflow_stream *spectrum, double *scale)
{
    double *window = ffl_window_values(spectrum);
    double sum = 0;
    double energy = 0;

    if (!window)
        return FFTFLOW_ERROR_MEMORY;
    for (uint64_t i = 0; i < spectrum->fft_size; i++) {
        sum += window[i];
        energy += window[i] * window[i];
    }
    free(window);
    *scale = 1;
    if (spectrum->scaling != FFTFLOW_SCALING_NONE)
        *scale /=
            spectrum->scaling == FFTFLOW_SCALING_DENSITY ? spectrum->rate * energy : sum * sum;
    if (!isnormal(*scale))
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "the window's values sum to %g and their squares to %g, which allows no "
                        "scaling to a %s",
                        sum, energy, fftflow_scaling_name(spectrum->scaling));
    return FFTFLOW_OK;
}

int64_t ffl_welch_doubled_end(const fftflow_stream *spectrum)
{
    const bool is_one_sided = !spectrum->iq && spectrum->scaling != FFTFLOW_SCALING_NONE;

    return is_one_sided ? ((int64_t)spectrum->fft_size + 1) / 2 : 0;
}

int64_t ffl_welch_segments(const fftflow_stream *spectrum, int64_t frames)
{
    return ffl_max(0,
                   ffl_floor_div(frames - (int64_t)spectrum->fft_size, (int64_t)spectrum->hop) + 1);
}

fftflow_status ffl_welch_check_length(const ffl_node *node)
{
    const ffl_link *in = node->in;
    const int64_t size = (int64_t)node->out->stream.fft_size;

    if (in->has_ended && in->written < size)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s needs %" PRId64 " frames for one segment, but the signal has %" PRId64
                        "%s",
                        node->type->info.name, size, in->written,
                        in->written > 1 ? "; use an fft-size of that or less" : "");
    return FFTFLOW_OK;
}
