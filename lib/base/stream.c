/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/stream.h"

#include <inttypes.h>
#include <math.h>

#include "base/array.h"
#include "base/error.h"
#include "base/text.h"

static const char *const format_names[] = {NULL, "u8", "s8", "s16", "s24", "s32", "f32", "f64"};

const char *const ffl_values_names[] = {
    "complex", "magnitude", "power", "db", "cross", "coherence", "transfer", "correlation", NULL,
};

const char *const ffl_own_values_names[] = {"complex", "magnitude", "power", "db", NULL};

const char *const ffl_window_names[] = {
    "hann",   "hamming",   "blackman",    "blackman-harris", "flat-top",
    "kaiser", "sqrt-hann", "rectangular", "custom",          NULL,
};

const char *const ffl_scaling_names[] = {"density", "spectrum", "none", NULL};

const char *fftflow_format_name(fftflow_format format)
{
    return (size_t)format < FFL_COUNT(format_names) ? format_names[format] : NULL;
}

const char *fftflow_values_name(fftflow_values values)
{
    return (size_t)values < FFL_COUNT(ffl_values_names) ? ffl_values_names[values] : NULL;
}

const char *fftflow_window_name(fftflow_window window)
{
    return (size_t)window < FFL_COUNT(ffl_window_names) ? ffl_window_names[window] : NULL;
}

const char *fftflow_scaling_name(fftflow_scaling scaling)
{
    return (size_t)scaling < FFL_COUNT(ffl_scaling_names) ? ffl_scaling_names[scaling] : NULL;
}

fftflow_stream ffl_signal_of(const fftflow_stream *stream)
{
    return (fftflow_stream){.format = stream->format,
                            .channels = stream->channels,
                            .rate = stream->rate,
                            .iq = stream->iq,
                            .centre_frequency = stream->centre_frequency,
                            .channel_mask = stream->channel_mask,
                            .is_detuned = stream->is_detuned};
}

int64_t ffl_stream_frame_step(const fftflow_stream *stream)
{
    if (stream->kind == FFTFLOW_SIGNAL)
        return 1;
    if (stream->average == FFTFLOW_UNKNOWN)
        return 0;
    return (int64_t)stream->hop * ffl_max(1, (int64_t)stream->average);
}

double ffl_stream_frame_rate(const fftflow_stream *stream)
{
    const int64_t step = ffl_stream_frame_step(stream);

    return step > 0 ? stream->rate / (double)step : 0;
}

double ffl_frames_per_frame(const fftflow_stream *stream, const fftflow_stream *other)
{
    const double rate = ffl_stream_frame_rate(other);

    return rate > 0 ? ffl_stream_frame_rate(stream) / rate : 1;
}

bool ffl_stream_is_complex(const fftflow_stream *stream)
{
    if (stream->kind == FFTFLOW_SIGNAL || stream->values == FFTFLOW_VALUES_CORRELATION)
        return stream->iq;
    return stream->values == FFTFLOW_VALUES_COMPLEX || stream->values == FFTFLOW_VALUES_CROSS ||
           stream->values == FFTFLOW_VALUES_TRANSFER;
}

int64_t ffl_stream_frame_values(const fftflow_stream *stream)
{
    const int64_t channels = (int64_t)stream->channels;
    const int64_t references = ffl_stream_has_pairs(stream) && !stream->reference ? channels : 1;
    const int64_t bins = stream->kind == FFTFLOW_SIGNAL ? 1 : (int64_t)stream->bins;

    return references * channels * bins * (ffl_stream_is_complex(stream) ? 2 : 1);
}

size_t fftflow_stream_frame_size(const fftflow_stream *stream)
{
    return stream ? (size_t)(ffl_stream_frame_values(stream) * ffl_format_size(stream->format)) : 0;
}

int64_t ffl_spectrum_frames(const fftflow_stream *spectrum, int64_t signal_frames)
{
    const int64_t hop = (int64_t)spectrum->hop;
    const int64_t past_last_centre = signal_frames % hop - 1;
    const bool has_extra = spectrum->values == FFTFLOW_VALUES_COMPLEX &&
                           4 * past_last_centre > (int64_t)spectrum->fft_size;

    if (spectrum->unpadded)
        return ffl_max(0, ffl_floor_div(signal_frames - (int64_t)spectrum->fft_size, hop) + 1);
    return signal_frames == 0 ? 0 : 1 + signal_frames / hop + has_extra;
}

bool ffl_ends_on_extra_frame(const fftflow_stream *stream, int64_t frames, int64_t signal_frames)
{
    return stream->kind == FFTFLOW_SPECTRUM && signal_frames > 0 &&
           frames == 2 + signal_frames / (int64_t)stream->hop;
}

static fftflow_status check_window(const fftflow_stream *stream)
{
    if (!fftflow_window_name(stream->window))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "unknown window %d", (int)stream->window);
    if (!(stream->kaiser_beta >= 0 && stream->kaiser_beta <= FFL_MAX_KAISER_BETA))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "kaiser-beta must be from 0 to %d, not %g",
                        FFL_MAX_KAISER_BETA, stream->kaiser_beta);
    if (stream->window != FFTFLOW_WINDOW_CUSTOM)
        return FFTFLOW_OK;
    if (!stream->custom_window)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "a custom window needs its values: custom-window");
    FFL_TRY(ffl_array_require_host(stream->custom_window, "custom-window"));

    const fftflow_array_info *window = fftflow_array_get_info(stream->custom_window);
    if (window->is_complex || ffl_array_columns(window) != 1 ||
        window->shape[0] != stream->fft_size)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s: a window must be one column of %" PRIu64
                        " real values, as the FFT size is, not %" PRIu64 " by %" PRId64 "%s",
                        window->name, stream->fft_size, window->shape[0], ffl_array_columns(window),
                        window->is_complex ? " complex ones" : "");
    return ffl_array_check_finite(window, "value");
}

static fftflow_status check_pairs(const fftflow_stream *stream)
{
    if (stream->reference > stream->channels)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "the reference is channel %" PRIu64 ", but the input has %" PRIu64
                        " channel%s",
                        stream->reference, stream->channels, ffl_plural((int64_t)stream->channels));
    if (!stream->average || stream->mel)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "%s values must be averages, and not of mel bands",
                        fftflow_values_name(stream->values));
    if (stream->values == FFTFLOW_VALUES_CORRELATION &&
        (stream->bins != stream->fft_size || stream->bins % 2 == 0 || stream->hop != 1))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "a correlation must have an odd number of bins, the same fft-size, and a "
                        "hop of 1");
    return FFTFLOW_OK;
}

static fftflow_status check_spectrum(const fftflow_stream *stream)
{
    if (!ffl_format_is_float(stream->format))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "a spectrum must be f32 or f64, not %s",
                        fftflow_format_name(stream->format));
    if (!fftflow_values_name(stream->values))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "unknown kind of values %d", (int)stream->values);
    if (stream->fft_size < 2 || stream->fft_size > FFL_MAX_FFT_SIZE)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "fft-size must be from 2 to %d, not %" PRIu64,
                        FFL_MAX_FFT_SIZE, stream->fft_size);
    if (stream->hop < 1 || stream->hop > stream->fft_size)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "hop must be from 1 to the FFT size, %" PRIu64 ", not %" PRIu64,
                        stream->fft_size, stream->hop);

    const uint64_t bins = (uint64_t)ffl_bin_count((int64_t)stream->fft_size, stream->iq);
    if (ffl_stream_has_pairs(stream))
        FFL_TRY(check_pairs(stream));
    if (!stream->mel && stream->values != FFTFLOW_VALUES_CORRELATION && stream->bins != bins)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "an FFT size of %" PRIu64 " gives %" PRIu64 " bins, not %" PRIu64,
                        stream->fft_size, bins, stream->bins);
    if (stream->mel && (stream->bins < 1 || stream->bins > FFL_MAX_FFT_SIZE ||
                        stream->values == FFTFLOW_VALUES_COMPLEX))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "a mel spectrum must have 1 to %d real bands",
                        FFL_MAX_FFT_SIZE);
    if (stream->average > FFL_MAX_AVERAGE && stream->average != FFTFLOW_UNKNOWN)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "average must be at most %d, not %" PRIu64,
                        FFL_MAX_AVERAGE, stream->average);
    if (stream->average && stream->values == FFTFLOW_VALUES_COMPLEX)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "an averaged spectrum has no complex values");
    if (stream->average && !fftflow_scaling_name(stream->scaling))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "unknown scaling %d", (int)stream->scaling);
    return check_window(stream);
}

fftflow_status ffl_stream_check(const fftflow_stream *stream)
{
    FFL_REQUIRE(stream);
    FFL_TRY(FFL_CHECK_RESERVED(fftflow_stream, stream));
    if (!fftflow_format_name(stream->format))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the stream has no sample format");
    if (stream->channels < 1 || stream->channels > FFTFLOW_MAX_CHANNELS)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "channels must be from 1 to %d, not %" PRIu64,
                        FFTFLOW_MAX_CHANNELS, stream->channels);
    if (!(stream->rate > 0) || !isfinite(stream->rate))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the rate must be above 0 Hz, not %g", stream->rate);
    if (!isfinite(stream->centre_frequency))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the centre frequency must be finite");
    if (stream->kind == FFTFLOW_SPECTRUM)
        return check_spectrum(stream);
    if (stream->kind != FFTFLOW_SIGNAL)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "unknown kind of stream %d", (int)stream->kind);
    return FFTFLOW_OK;
}
