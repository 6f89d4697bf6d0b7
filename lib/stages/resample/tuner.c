/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The shift is done as the first step reads its input. A filter of linear phase is the same at any
 * rate, so it is designed anew for a lower one: that of the sharp step, whose taps then take it in,
 * or where it is too long for that, the output's.
 */
#include "stages/resample/tuner.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/ratio.h"
#include "stages/convolve/aligned.h"
#include "stages/filter/params.h"
#include "stages/resample/resample.h"
#include "stages/shift/shifter.h"

/* Of a frame's convolution, in the units of a cascade's cost. */
#define CONVOLUTION_COST 200

/* The stages to join. */
typedef struct tuner {
    const fftflow_stage *shift; /* may be NULL */
    const fftflow_stage *const *filters;
    int64_t filter_count;
    fftflow_stage resample; /* a copy, which has no arrays */
    const fftflow_stream *in;
    double out_rate;
} tuner;

static bool is_a(const fftflow_stage *stage, const char *type)
{
    return strcmp(stage->type->info.name, type) == 0;
}

/* The stage has been described, so its response is valid. */
static ffl_response response_of(const tuner *self, int64_t filter)
{
    ffl_response response = {0};

    (void)ffl_response_of(self->filters[filter], self->in->rate, &response);
    return response;
}

/* At another rate, a transition about its Nyquist frequency is folded back, perhaps into the
 * output's band. */
static bool can_design_at(const tuner *self, double rate)
{
    for (int64_t i = 0; i < self->filter_count; i++) {
        const ffl_response response = response_of(self, i);

        if (response.is_minimum_phase ||
            (rate != self->in->rate && (rate - response.bands.width) / 2 < self->out_rate / 2 &&
             ffl_bands_change_within(&response.bands, rate / 2, rate / 2)))
            return false;
    }
    return true;
}

static bool can_shift(const tuner *self, const ffl_cascade *cascade)
{
    const ffl_resample_step *first = &cascade->steps[0];

    return !self->shift || (first->kind == FFL_OP_POLYPHASE && first->ratio.num == 1 &&
                            first->ratio.den <= FFL_MAX_DECIMATION &&
                            first->polyphase.period <= FFL_MAX_TUNE_PERIOD);
}

/* In frames of the output. */
static double filter_radius(const tuner *self)
{
    double seconds = 0;

    for (int64_t i = 0; i < self->filter_count; i++) {
        const ffl_response response = response_of(self, i);

        seconds += ffl_bands_radius(&response.bands);
    }
    return seconds * self->out_rate;
}

static fftflow_status add_resampler(const tuner *self, ffl_lowering *lowering)
{
    FFL_TRY(ffl_stage_new(&ffl_resample_type, &lowering->stages[0]));

    double *numbers = lowering->stages[0]->numbers;
    memcpy(numbers, self->resample.numbers, sizeof self->resample.numbers);
    numbers[RESAMPLE_SHIFTS] = self->shift != NULL;
    numbers[RESAMPLE_BY] = self->shift ? self->shift->numbers[SHIFT_BY] : 0;
    lowering->taken = (self->shift != NULL) + self->filter_count + 1;
    snprintf(lowering->note, sizeof lowering->note, "joined into one pass");
    return FFTFLOW_OK;
}

/* Puts the filters within the resampler where that has a radius for them, and else after it. */
static fftflow_status add_filters(const tuner *self, double rate, ffl_lowering *lowering)
{
    const bool is_within = self->resample.numbers[RESAMPLE_FILTER] > 0;
    ffl_taps taps = {0};
    fftflow_status status =
        ffl_design_filters(self->filters, self->filter_count, self->in->rate, rate, &taps);
    const fftflow_array_info info = ffl_taps_info(&taps);

    if (status == FFTFLOW_OK && is_within)
        status = fftflow_array_new(&info, &lowering->stages[0]->arrays[RESAMPLE_FILTER]);
    else if (status == FFTFLOW_OK)
        status = ffl_aligned_convolve(&info, taps.delay, &lowering->stages[1]);
    if (!is_within)
        snprintf(lowering->note, sizeof lowering->note,
                 "joined into one pass, with the filter's %" PRId64 " taps after it", taps.count);
    ffl_taps_free(&taps);
    return status;
}

static fftflow_status join(tuner *self, ffl_lowering *lowering)
{
    ffl_cascade plain;
    ffl_cascade wider;
    const double ratio = ffl_ratio_value(ffl_resample_plan(&self->resample, self->in, &plain));

    if (ratio >= 1)
        return FFTFLOW_OK;
    if (self->filter_count == 0)
        return can_shift(self, &plain) ? add_resampler(self, lowering) : FFTFLOW_OK;
    self->out_rate = self->in->rate * ratio;
    self->resample.numbers[RESAMPLE_FILTER] = filter_radius(self);
    ffl_resample_plan(&self->resample, self->in, &wider);

    double rate = self->in->rate * ffl_cascade_sharp_rate(&wider);
    if (!(wider.cost < plain.cost + CONVOLUTION_COST / ratio) || !can_shift(self, &wider) ||
        !can_design_at(self, rate)) {
        self->resample.numbers[RESAMPLE_FILTER] = 0;
        rate = self->out_rate;
        if (!can_shift(self, &plain) || !can_design_at(self, rate))
            return FFTFLOW_OK;
    }
    FFL_TRY(add_resampler(self, lowering));
    return add_filters(self, rate, lowering);
}

fftflow_status ffl_tuner_lower(const fftflow_stage *const *stages, int64_t count,
                               const fftflow_stream *in, ffl_lowering *lowering)
{
    const int64_t shifts = is_a(stages[0], "shift");
    int64_t last = shifts;

    while (last < count && is_a(stages[last], "filter") && !ffl_filter_has_curve(stages[last]))
        last++;
    if (last == count || stages[last]->type != &ffl_resample_type)
        return FFTFLOW_OK;

    tuner self = {shifts ? stages[0] : NULL, stages + shifts, last - shifts, *stages[last], in};
    return join(&self, lowering);
}
