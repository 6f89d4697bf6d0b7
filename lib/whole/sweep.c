/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Farina's exponential sweep, which puts a loudspeaker's harmonics before its response. */
#include <fftflow/design.h>
#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "design/curve.h"

#define LEAST_FRAMES 64
#define MOST_FRAMES (1 << 27)
/* In octaves. Low frequencies need the longer fade, to have some cycles in it. */
#define FADE_IN 0.5
#define FADE_OUT 0.125

static double or_default(double given, double otherwise)
{
    return given == 0 ? otherwise : given;
}

static fftflow_status settle(const fftflow_sweep_settings *given, fftflow_sweep_settings *own)
{
    FFL_TRY(FFL_CHECK_RESERVED(fftflow_sweep_settings, given));
    own->rate = or_default(given->rate, 48000);
    own->seconds = or_default(given->seconds, 10);
    own->from = or_default(given->from, ffl_lowest_frequency(own->rate));
    own->to = or_default(given->to, fmin(1000 * ffl_lowest_frequency(own->rate), 0.46 * own->rate));
    own->amplitude = or_default(given->amplitude, 0.5);
    if (!(own->rate > 0 && own->seconds * own->rate >= LEAST_FRAMES &&
          own->seconds * own->rate <= MOST_FRAMES))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "a sweep has from %d to %d frames, not %.10g s at %.10g Hz", LEAST_FRAMES,
                        MOST_FRAMES, own->seconds, own->rate);
    if (!(own->from > 1e-12 * own->rate && own->from < own->to && own->to < own->rate / 2))
        return FFL_FAIL(
            FFTFLOW_ERROR_INVALID,
            "a sweep must rise from above 0 Hz to below %.10g Hz, half its rate, not go "
            "from %.10g to %.10g Hz",
            own->rate / 2, own->from, own->to);
    if (!(own->amplitude > 0 && own->amplitude <= 1))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "the amplitude must be above 0 and at most 1, not %g", own->amplitude);
    return FFTFLOW_OK;
}

static double fade(double share)
{
    return share >= 1 ? 1 : (1 - cos(M_PI * share)) / 2;
}

fftflow_status fftflow_sweep(const fftflow_sweep_settings *settings, fftflow_array **sweep)
{
    fftflow_sweep_settings own = {0};

    FFL_REQUIRE(sweep);
    *sweep = NULL;
    FFL_TRY(settle(settings ? settings : &(fftflow_sweep_settings){0}, &own));

    const int64_t frames = llround(own.seconds * own.rate);
    const double fade_out = fmin(FADE_OUT, log2(own.rate / 2 / own.to));
    const double octaves = FADE_IN + log2(own.to / own.from) + fade_out;
    const double step = octaves / (double)(frames - 1);
    const double first_angle = 2 * M_PI * own.from * exp2(-FADE_IN) / own.rate;
    double *values = calloc((size_t)frames, sizeof *values);

    if (!values)
        return FFL_OUT_OF_MEMORY();
    for (int64_t i = 0; i < frames; i++) {
        const double risen = step * (double)i;

        values[i] = own.amplitude * fade(risen / FADE_IN) * fade((octaves - risen) / fade_out) *
                    sin(first_angle * expm1(M_LN2 * risen) / (M_LN2 * step));
    }
    return ffl_array_adopt(&(fftflow_array_info){.format = FFTFLOW_F64,
                                                 .shape = {(uint64_t)frames},
                                                 .rate = own.rate,
                                                 .name = "the sweep"},
                           values, sweep);
}
