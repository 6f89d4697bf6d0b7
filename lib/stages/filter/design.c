/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/filter/design.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "design/correction.h"
#include "design/sampling.h"

typedef struct design {
    const fftflow_stage *stage;
    double rate;
    const fftflow_listener *listener;
    ffl_response response;
    ffl_curve curve;
    ffl_taps bands;
    ffl_taps *channels;
    int64_t channel_count;
} design;

static void warn_of_deviation(const design *self, const ffl_taps *taps, ffl_deviation worst)
{
    fftflow_array *const *arrays = self->stage->arrays;
    const fftflow_array *file =
        arrays[FILTER_INVERT] ? arrays[FILTER_INVERT] : arrays[FILTER_CURVE];
    const char *advice = self->stage->numbers[FILTER_TAPS] > 0 ? "more would be closer"
                         : arrays[FILTER_INVERT]               ? "smooth it over more of an octave"
                                                               : "it is too steep there";

    if (worst.decibels > FFL_CURVE_TOLERANCE)
        ffl_notify(self->listener, FFTFLOW_WARNING,
                   "%s: with %" PRId64 " taps, the filter is %.2f dB off its curve at %.5g Hz: %s",
                   fftflow_array_get_info(file)->name, taps->count, worst.decibels, worst.hz,
                   advice);
}

static fftflow_status follow(const design *self, const ffl_curve *curve, ffl_taps *taps)
{
    const double *numbers = self->stage->numbers;
    const ffl_sampling sampling = {curve, self->rate, self->response.is_minimum_phase,
                                   numbers[FILTER_ATTENUATION], (int64_t)numbers[FILTER_TAPS]};
    ffl_deviation worst = {0};

    FFL_TRY(ffl_sampling_design(&sampling, taps, &worst));
    warn_of_deviation(self, taps, worst);
    return self->bands.count > 0 ? ffl_taps_convolve(taps, &self->bands) : FFTFLOW_OK;
}

static fftflow_status correct(const design *self, int64_t channel)
{
    const fftflow_stage *stage = self->stage;
    const ffl_correction correction = {fftflow_array_get_info(stage->arrays[FILTER_INVERT]),
                                       &self->curve,
                                       self->rate,
                                       stage->numbers[FILTER_SMOOTHING],
                                       stage->numbers[FILTER_BOOST],
                                       self->response.corrected[0],
                                       self->response.corrected[1]};
    ffl_curve curve = {0};
    fftflow_status status = ffl_correction_find(&correction, channel, &curve);

    if (status == FFTFLOW_OK)
        status = follow(self, &curve, &self->channels[channel]);
    ffl_curve_free(&curve);
    return status;
}

static fftflow_status design_channels(design *self)
{
    const fftflow_stage *stage = self->stage;
    const ffl_response *response = &self->response;

    if (response->bands.count > 0)
        FFL_TRY(ffl_bands_design(&response->bands, self->rate, response->is_minimum_phase,
                                 ffl_filter_has_curve(stage) ? &self->bands : self->channels));
    if (stage->arrays[FILTER_CURVE])
        FFL_TRY(ffl_curve_init(&self->curve, fftflow_array_get_info(stage->arrays[FILTER_CURVE])));
    if (stage->arrays[FILTER_CURVE] && !stage->arrays[FILTER_INVERT])
        return follow(self, &self->curve, self->channels);
    for (int64_t i = 0; stage->arrays[FILTER_INVERT] && i < self->channel_count; i++)
        FFL_TRY(correct(self, i));
    return FFTFLOW_OK;
}

/* The channels may differ in length, and are lined up at time zero. */
static fftflow_status interleave(const design *self, fftflow_array **taps, int64_t *delay)
{
    const int64_t width = ffl_max(self->channel_count, 1);
    const double gain = ffl_filter_gain(self->stage);
    int64_t count = 1;

    *delay = 0;
    for (int64_t i = 0; i < width; i++) {
        count = ffl_max(count, self->channels[i].count);
        *delay = ffl_max(*delay, self->channels[i].delay);
    }

    double *values = calloc((size_t)(count * width), sizeof *values);
    if (!values)
        return FFL_OUT_OF_MEMORY();
    for (int64_t i = 0; i < width; i++) {
        const ffl_taps *own = &self->channels[i];

        for (int64_t tap = 0; tap < own->count; tap++)
            values[(*delay - own->delay + tap) * width + i] = gain * own->values[tap];
    }
    return ffl_array_adopt(
        &(fftflow_array_info){.format = FFTFLOW_F64,
                              .shape = {(uint64_t)count, width > 1 ? (uint64_t)width : 0},
                              .rate = self->rate,
                              .name = "the designed filter"},
        values, taps);
}

fftflow_status ffl_filter_design(const fftflow_stage *stage, double rate,
                                 const fftflow_listener *listener, fftflow_array **taps,
                                 int64_t *delay)
{
    design self = {stage, rate, listener};

    FFL_TRY(ffl_filter_check_curves(stage));
    FFL_TRY(ffl_response_of(stage, rate, &self.response));
    self.channel_count = ffl_filter_channels(stage);
    self.channels = calloc((size_t)self.channel_count, sizeof *self.channels);
    if (!self.channels)
        return FFL_OUT_OF_MEMORY();

    fftflow_status status = design_channels(&self);
    if (status == FFTFLOW_OK)
        status = interleave(&self, taps, delay);
    for (int64_t i = 0; i < self.channel_count; i++)
        ffl_taps_free(&self.channels[i]);
    free(self.channels);
    ffl_taps_free(&self.bands);
    ffl_curve_free(&self.curve);
    return status;
}
