/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/resample/taps.h"

#include <math.h>

#include "backends/resampling.h"

/* The modified Bessel function I0, by its power series in x squared. */
static double bessel_i0(double x_squared)
{
    double sum = 1;
    double term = 1;

    for (int k = 1; term > 1e-17 * sum; k++) {
        term *= x_squared / (4.0 * k * k);
        sum += term;
    }
    return sum;
}

/* `peak` is the window's value at its centre. */
static double lowpass_at(const ffl_lowpass *lowpass, double peak, double time)
{
    const double place = time / lowpass->radius;
    const double angle = 2 * M_PI * lowpass->cutoff * time;

    if (fabs(place) >= 1)
        return 0;
    return 2 * lowpass->cutoff * (angle == 0 ? 1 : sin(angle) / angle) *
           bessel_i0(lowpass->beta * lowpass->beta * (1 - place * place)) / peak;
}

static void fill_polyphase(const ffl_resample_step *step, double peak, double *taps)
{
    const ffl_polyphase *bank = &step->polyphase;

    for (int64_t group = 0; group < ffl_polyphase_groups(bank); group++) {
        const int64_t start = ffl_polyphase_start(bank, group);

        for (int64_t input = start; input < start + bank->width; input++) {
            for (int64_t i = 0; i < FFL_PHASE_GROUP; i++) {
                const int64_t ticks =
                    (group * FFL_PHASE_GROUP + i) * bank->advance - input * bank->period;

                *taps++ = lowpass_at(&step->lowpass, peak, (double)ticks / (double)bank->period);
            }
        }
    }
}

/* Each cubic passes through the filter at its segment's four Chebyshev nodes. */
static void fill_farrow(const ffl_resample_step *step, double peak, double *taps)
{
    const int64_t width = 2 * step->reach;
    const int64_t unit = FFL_FARROW_UNIT;
    const int segments = 1 << step->farrow.segment_bits;

    for (int segment = 0; segment < segments; segment++, taps += FFL_FARROW_TERMS * width) {
        for (int64_t k = 0; k < width; k++) {
            double *terms = taps + k / unit * unit * FFL_FARROW_TERMS + k % unit;
            double chebyshev[FFL_FARROW_TERMS] = {0};

            for (int node = 0; node < FFL_FARROW_TERMS; node++) {
                const double x = cos(M_PI * (node + 0.5) / FFL_FARROW_TERMS);
                const double time =
                    (segment + (x + 1) / 2) / segments + (double)(step->reach - 1 - k);
                const double value = lowpass_at(&step->lowpass, peak, time);

                chebyshev[0] += value / 4;
                chebyshev[1] += value / 2 * x;
                chebyshev[2] += value / 2 * (2 * x * x - 1);
                chebyshev[3] += value / 2 * (4 * x * x - 3) * x;
            }
            terms[0] = chebyshev[0] - chebyshev[2];
            terms[unit] = chebyshev[1] - 3 * chebyshev[3];
            terms[2 * unit] = 2 * chebyshev[2];
            terms[3 * unit] = 4 * chebyshev[3];
        }
    }
}

void ffl_resample_taps(const ffl_resample_step *step, double *taps)
{
    const double peak = bessel_i0(step->lowpass.beta * step->lowpass.beta);

    (step->kind == FFL_OP_POLYPHASE ? fill_polyphase : fill_farrow)(step, peak, taps);
}
