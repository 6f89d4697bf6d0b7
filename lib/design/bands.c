/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "design/bands.h"

#include <math.h>

#include "base/error.h"
#include "design/kaiser.h"

/* In dB. The ripples of two near transitions add up, and a minimum phase adds its floor. */
#define MARGIN 10
#define FLOOR_MARGIN 6

static void add_band(ffl_bands *bands, double low, double high)
{
    if (low < high) {
        bands->cutoffs[bands->count++] = low;
        bands->cutoffs[bands->count++] = high;
    }
}

void ffl_bands_stop(ffl_bands *bands, double low, double high)
{
    const ffl_bands before = *bands;

    bands->count = 0;
    for (int i = 0; i < before.count; i += 2) {
        add_band(bands, before.cutoffs[i], fmin(before.cutoffs[i + 1], low));
        add_band(bands, fmax(before.cutoffs[i], high), before.cutoffs[i + 1]);
    }
}

static ffl_kaiser window_at(const ffl_bands *bands, double rate)
{
    return ffl_kaiser_for(bands->width / rate, bands->attenuation + MARGIN);
}

double ffl_bands_radius(const ffl_bands *bands)
{
    return window_at(bands, 1).radius;
}

bool ffl_bands_change_within(const ffl_bands *bands, double low, double high)
{
    for (int i = 0; i < bands->count; i++) {
        const double cutoff = bands->cutoffs[i];

        if (cutoff > 0 && cutoff + bands->width / 2 > low && cutoff - bands->width / 2 < high)
            return true;
    }
    return false;
}

static double ideal_tap(const ffl_bands *bands, double rate, int64_t time)
{
    double sum = 0;

    for (int i = 0; i < bands->count; i++) {
        const double cutoff = bands->cutoffs[i] / rate;
        const double below = cutoff >= 0.5 ? time == 0 : ffl_sinc_at(cutoff, (double)time);

        sum += i % 2 ? below : -below;
    }
    return sum;
}

fftflow_status ffl_bands_design(const ffl_bands *bands, double rate, bool is_minimum_phase,
                                ffl_taps *taps)
{
    const ffl_kaiser window = window_at(bands, rate);

    FFL_TRY(ffl_taps_init(taps, window.radius));
    for (int64_t time = 0; time <= taps->delay; time++)
        taps->values[taps->delay - time] = taps->values[taps->delay + time] =
            ideal_tap(bands, rate, time) * ffl_kaiser_at(&window, (double)time);
    if (!is_minimum_phase)
        return FFTFLOW_OK;
    return ffl_taps_to_minimum_phase(taps, pow(10, -(bands->attenuation + FLOOR_MARGIN) / 20));
}
