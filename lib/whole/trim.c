/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "whole/trim.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"
#include "base/stream.h"
#include "base/util.h"

/* Shares of a channel's highest power. The first is where ISO 3382 has a response begin. */
#define ONSET 1e-2
#define MOST_NOISE 1e-3
#define LEAST_NOISE 1e-12
#define MARGIN_SECONDS 0.005
#define LEAST_MARGIN 32
/* A sweep's harmonics lead the response by an octave's time or more: about a tenth of the sweep. */
#define GAP_SHARE 0.05
#define LEAST_GAP_SECONDS 0.04

typedef struct span {
    int64_t begin, end;
    int64_t first_sound; /* before `begin` where there are harmonics */
} span;

static double power_at(const fftflow_array_info *response, int64_t frame, int64_t channel)
{
    const int64_t parts = response->is_complex ? 2 : 1;
    const int64_t first = (frame * ffl_array_columns(response) + channel) * parts;
    const double re = ffl_array_value(response, first);
    const double im = response->is_complex ? ffl_array_value(response, first + 1) : 0;

    return re * re + im * im;
}

/* Goes back from the peak over all that reaches `power`, up to a longer pause than `gap`. */
static int64_t find_onset(const fftflow_array_info *response, int64_t channel, int64_t peak,
                          double power, int64_t gap)
{
    int64_t onset = peak;

    for (int64_t i = peak - 1; i >= 0 && onset - i <= gap; i--)
        onset = power_at(response, i, channel) >= power ? i : onset;
    return onset;
}

/*
 * The last tenth is taken for noise. The response ends where the running sum of its power, less
 * twice the noise's, is highest: a late echo then counts, and a chance peak does not.
 */
static void widen_to_channel(const fftflow_array_info *response, int64_t channel, int64_t gap,
                             span *kept)
{
    const int64_t frames = (int64_t)response->shape[0];
    const int64_t tenth = ffl_ceil_div(frames, 10);
    double peak = 0;
    double noise = 0;
    double sum = 0;
    double best = 0;
    int64_t loudest = 0;

    for (int64_t i = 0; i < frames; i++) {
        loudest = power_at(response, i, channel) > peak ? i : loudest;
        peak = fmax(peak, power_at(response, i, channel));
        noise += i >= frames - tenth ? power_at(response, i, channel) / (double)tenth : 0;
    }
    if (peak == 0)
        return;

    int64_t frame = find_onset(response, channel, loudest, ONSET * peak, gap);
    kept->first_sound =
        ffl_min(kept->first_sound, find_onset(response, channel, frame, ONSET * peak, frames));
    kept->begin = ffl_min(kept->begin, frame);
    if (noise > MOST_NOISE * peak)
        kept->end = frames;
    for (; frame < frames; frame++) {
        sum += power_at(response, frame, channel) - 2 * fmax(noise, LEAST_NOISE * peak);
        if (sum > best) {
            best = sum;
            kept->end = ffl_max(kept->end, frame + 1);
        }
    }
}

/* Half a cosine, from the frame `outer` towards `outer + reach`. */
static void fade(const fftflow_array_info *response, void *taps, int64_t outer, int64_t reach)
{
    const int64_t width = ffl_array_values(response) / (int64_t)response->shape[0];

    for (int64_t i = 0; i < llabs(reach); i++) {
        const double gain = (1 - cos(M_PI * ((double)i + 0.5) / (double)reach)) / 2;
        const int64_t first = (reach > 0 ? outer + i : outer - i) * width;

        for (int64_t at = first; at < first + width; at++) {
            if (response->format == FFTFLOW_F32)
                ((float *)taps)[at] *= (float)gain;
            else
                ((double *)taps)[at] *= gain;
        }
    }
}

void ffl_trim_response(fftflow_array_info *response, void *taps, int64_t length,
                       int64_t sweep_frames, const fftflow_listener *listener)
{
    const int64_t frames = (int64_t)response->shape[0];
    const int64_t frame_size =
        ffl_array_values(response) / frames * ffl_format_size(response->format);
    const int64_t margin =
        ffl_max(LEAST_MARGIN, (int64_t)fmin(MARGIN_SECONDS * response->rate, 1e9));
    const int64_t gap = ffl_max(margin, (int64_t)fmin(fmax(GAP_SHARE * (double)sweep_frames,
                                                           LEAST_GAP_SECONDS * response->rate),
                                                      1e9));
    span kept = {frames, 0, frames};

    response->data = taps;
    for (int64_t channel = 0; channel < ffl_array_columns(response); channel++)
        widen_to_channel(response, channel, gap, &kept);
    if (kept.end == 0)
        kept = (span){0, frames};
    if (kept.first_sound < kept.begin - margin)
        ffl_notify(listener, FFTFLOW_WARNING,
                   "trimming leaves out a sound %" PRId64 " frames before the response, as a "
                   "harmonic of the sweep: the recording is distorted, so lower the volume",
                   kept.begin - kept.first_sound);
    kept.begin = ffl_max(0, kept.begin - margin);
    kept.end = ffl_min(frames, length > 0 ? kept.begin + length : kept.end + margin);

    const int64_t count = kept.end - kept.begin;
    if (kept.begin > 0)
        fade(response, taps, kept.begin, ffl_min(margin, count) / 2);
    if (kept.end < frames)
        fade(response, taps, kept.end - 1, -ffl_min(margin, count / 8));
    memmove(taps, (char *)taps + kept.begin * frame_size, (size_t)(count * frame_size));
    memset((char *)taps + count * frame_size, 0, (size_t)((frames - count) * frame_size));
    response->shape[0] = (uint64_t)(length > 0 ? length : count);
    ffl_notify(listener, FFTFLOW_INFO,
               "trimming %" PRId64 " frames from the response's start and %" PRId64 " from its end",
               kept.begin, frames - kept.end);
}
