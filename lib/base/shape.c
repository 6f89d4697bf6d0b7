/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A stream's time base and the axes of its frames. */
#include "base/error.h"
#include "base/ratio.h"
#include "base/stream.h"

static fftflow_axis counting_axis(const char *name, uint64_t length)
{
    return (fftflow_axis){name, "", length, .first = 1, .step = 1};
}

static fftflow_axis bin_axis(const fftflow_stream *spectrum)
{
    if (spectrum->mel)
        return counting_axis("band", spectrum->bins);
    if (spectrum->values == FFTFLOW_VALUES_CORRELATION)
        return (fftflow_axis){"lag", "s", spectrum->bins,
                              .first = (1 - (double)spectrum->bins) / 2 * (1 / spectrum->rate),
                              .step = 1 / spectrum->rate};
    return (fftflow_axis){"frequency",
                          "Hz",
                          spectrum->bins,
                          .first = spectrum->centre_frequency,
                          .step = spectrum->rate / (double)spectrum->fft_size,
                          .wraps = spectrum->iq};
}

static void name_values(const fftflow_stream *spectrum, fftflow_shape *shape)
{
    const bool is_db = spectrum->values == FFTFLOW_VALUES_DB;
    const bool is_density = spectrum->average && spectrum->scaling == FFTFLOW_SCALING_DENSITY;

    if (spectrum->values == FFTFLOW_VALUES_CROSS) {
        shape->quantity = is_density ? "cross spectral density" : "cross power";
        shape->unit = is_density ? "1/Hz" : "";
    } else if (spectrum->values == FFTFLOW_VALUES_TRANSFER) {
        shape->quantity = "transfer function";
    } else if (ffl_stream_has_pairs(spectrum)) {
        shape->quantity = fftflow_values_name(spectrum->values);
    } else if (is_density) {
        shape->quantity = "power spectral density";
        shape->unit = is_db ? "dB/Hz" : "1/Hz";
    } else if (is_db || spectrum->values == FFTFLOW_VALUES_POWER) {
        shape->quantity = "power";
        shape->unit = is_db ? "dB" : "";
    } else if (spectrum->values == FFTFLOW_VALUES_MAGNITUDE) {
        shape->quantity = "magnitude";
    }
}

/* Unless they are an STFT's frames, the first of an average's segments starts at sample 0. */
static int64_t first_centre_in_half_samples(const fftflow_stream *stream)
{
    const int64_t step = ffl_stream_frame_step(stream);

    if (stream->kind == FFTFLOW_SIGNAL || step == 0)
        return 0;
    if (stream->average == 0)
        return stream->unpadded ? (int64_t)stream->fft_size : 0;
    if (stream->values == FFTFLOW_VALUES_CORRELATION)
        return step - 1;
    return step - (int64_t)stream->hop + (stream->centred ? 0 : (int64_t)stream->fft_size);
}

fftflow_status fftflow_stream_get_shape(const fftflow_stream *stream, fftflow_shape *shape)
{
    FFL_REQUIRE(shape);
    FFL_TRY(ffl_stream_check(stream));

    const fftflow_ratio rate = ffl_rate_ratio(stream->rate);
    const fftflow_ratio sample = {rate.den, rate.num};
    const bool is_signal = stream->kind == FFTFLOW_SIGNAL;

    *shape = (fftflow_shape){
        .rate = rate,
        .period = ffl_ratio_scale(sample, ffl_stream_frame_step(stream), 1),
        .start = ffl_ratio_scale(sample, first_centre_in_half_samples(stream), 2),
        .quantity = "amplitude",
        .unit = "",
        .is_complex = ffl_stream_is_complex(stream),
    };
    if (ffl_stream_has_pairs(stream) && !stream->reference)
        shape->axes[shape->axis_count++] = counting_axis("reference", stream->channels);
    shape->axes[shape->axis_count++] = counting_axis("channel", stream->channels);
    if (!is_signal) {
        shape->axes[shape->axis_count++] = bin_axis(stream);
        name_values(stream, shape);
    }
    return FFTFLOW_OK;
}

double fftflow_axis_at(const fftflow_axis *axis, uint64_t index)
{
    if (!axis)
        return 0;

    const bool is_below = axis->wraps && 2 * index >= axis->length;
    return axis->first + axis->step * ((double)index - (is_below ? (double)axis->length : 0));
}
