/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/resample/taps.h"

#include <math.h>

#include "backends/resampling.h"
#include "design/kaiser.h"

static double lowpass_at(const ffl_lowpass *lowpass, const ffl_kaiser *window, double time)
{
    const double weight = ffl_kaiser_at(window, time);

    return weight == 0 ? 0 : weight * ffl_sinc_at(lowpass->cutoff, time);
}

static void fill_polyphase(const ffl_resample_step *step, const ffl_kaiser *window, double *taps)
{
    const ffl_polyphase *bank = &step->polyphase;

    for (int64_t group = 0; group < ffl_polyphase_groups(bank); group++) {
        const int64_t start = ffl_polyphase_start(bank, group);

        for (int64_t input = start; input < start + bank->width; input++) {
            for (int64_t i = 0; i < FFL_PHASE_GROUP; i++) {
                const int64_t ticks =
                    (group * FFL_PHASE_GROUP + i) * bank->advance - input * bank->period;

                *taps++ = lowpass_at(&step->lowpass, window, (double)ticks / (double)bank->period);
            }
        }
    }
}

/* Each cubic passes through the filter at its segment's four Chebyshev nodes. */
static void fill_farrow(const ffl_resample_step *step, const ffl_kaiser *window, double *taps)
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
                const double value = lowpass_at(&step->lowpass, window, time);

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

static void fill_plain(const ffl_resample_step *step, const ffl_kaiser *window, double *taps)
{
    for (int64_t k = 0; k < step->tap_count; k++)
        taps[k] = lowpass_at(&step->lowpass, window, (double)(k - step->reach));
}

void ffl_resample_taps(const ffl_resample_step *step, double *taps)
{
    const ffl_kaiser window = ffl_kaiser_of(step->lowpass.radius, step->lowpass.beta);

    if (step->kind == FFL_OP_POLYPHASE)
        fill_polyphase(step, &window, taps);
    else if (step->kind == FFL_OP_FARROW)
        fill_farrow(step, &window, taps);
    else
        fill_plain(step, &window, taps);
}

void ffl_resample_fold_in(const ffl_resample_step *step, const fftflow_array_info *filter,
                          double *taps)
{
    const int64_t width = step->polyphase.width;
    const int64_t length = (int64_t)filter->shape[0];
    const double *values = filter->data;

    for (int64_t output = 0; output < step->tap_count / width; output++) {
        double *own =
            taps + output / FFL_PHASE_GROUP * width * FFL_PHASE_GROUP + output % FFL_PHASE_GROUP;
        double sums[FFL_MAX_FILTER_WIDTH] = {0};

        for (int64_t k = length / 2; k < width - length / 2; k++) {
            for (int64_t i = 0; i < length; i++)
                sums[k - length / 2 + i] += own[k * FFL_PHASE_GROUP] * values[i];
        }
        for (int64_t k = 0; k < width; k++)
            own[k * FFL_PHASE_GROUP] = sums[k];
    }
}
