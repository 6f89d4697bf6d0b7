/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/shift/shifter.h"

#include <math.h>

#include "backends/resampling.h"
#include "base/ratio.h"

fftflow_status ffl_shift_describe(double by, const fftflow_stream *in, fftflow_stream *out)
{
    if (fabs(by) > in->rate)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "by is %.10g Hz, but a signal at %.10g Hz spans only %.10g Hz on each side "
                        "of its centre; give the distance to move, not the frequency to reach",
                        by, in->rate, in->rate / 2);
    out->iq = true;
    /* A real signal that no receiver was tuned for has no centre to move. */
    if (in->iq || in->centre_frequency != 0)
        out->centre_frequency = in->centre_frequency - by;
    /* A centre of 0 reads as none, and a writer would keep the recording's. */
    out->is_detuned |= in->centre_frequency != 0 && out->centre_frequency == 0;
    return FFTFLOW_OK;
}

/* The fraction of by / rate, by long division of the exact fractions that the two stand for. */
static ffl_uint128 turns_a_sample(double by, double rate)
{
    if (by == 0)
        return 0;

    const fftflow_ratio top = ffl_rate_ratio(fabs(by));
    const fftflow_ratio bottom = ffl_rate_ratio(rate);
    const ffl_uint128 divisor = (ffl_uint128)top.den * (uint64_t)bottom.num;
    ffl_uint128 rest = (ffl_uint128)top.num * (uint64_t)bottom.den % divisor;
    ffl_uint128 step = 0;

    for (int bit = 0; bit < 128; bit++) {
        rest *= 2;
        step = 2 * step + (rest >= divisor);
        rest %= divisor;
    }
    return by < 0 ? -step : step;
}

void ffl_shifter_follow(ffl_shifter *self, int64_t position)
{
    const double wanted = self->wanted;

    if (wanted == self->by)
        return;

    const uint64_t phase = ffl_oscillator_phase(&self->oscillator, position);
    const ffl_uint128 step = turns_a_sample(wanted, self->node.in->stream.rate);
    self->by = wanted;
    self->oscillator = (ffl_oscillator){0, {(uint64_t)(step >> 64), (uint64_t)step}};
    self->oscillator.origin = phase - ffl_oscillator_phase(&self->oscillator, position);
}
