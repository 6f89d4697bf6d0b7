/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "design/level.h"

#include <math.h>

#include "design/curve.h"

/* In dB. What lies further below the top has fallen away. */
#define PASS_BAND_DEPTH 20
/* A narrower peak, such as a room's mode, is not the top. */
#define TOP_OCTAVES 0.5
/* Times the lowest frequency, so 500 Hz to 2 kHz for sound. */
#define MIDRANGE_LOW 25
#define MIDRANGE_OCTAVES 2
/* Of the midrange. The rest may be notches. */
#define LEAST_PLAYING_SHARE 0.9
#define BISECTIONS 32

static bool counts(const ffl_levels *levels, int64_t row)
{
    const double hz = ffl_octaves_hz(levels->octaves, row);

    return hz >= levels->low && hz <= levels->high;
}

double ffl_levels_highest(const ffl_levels *levels)
{
    double highest = FFL_SILENCE;

    for (int64_t row = 0; row < levels->octaves->count; row++)
        highest = counts(levels, row) ? fmax(highest, levels->decibels[row]) : highest;
    return highest;
}

static double octaves_above(const ffl_levels *levels, double decibels)
{
    double sum = 0;

    for (int64_t row = 0; row < levels->octaves->count; row++) {
        if (levels->decibels[row] > decibels && counts(levels, row))
            sum += ffl_octaves_width(levels->octaves, row);
    }
    return sum;
}

/* The level that so many octaves lie above. */
static double level_under(const ffl_levels *levels, double octaves)
{
    double low = FFL_SILENCE;
    double high = ffl_levels_highest(levels);

    for (int i = 0; i < BISECTIONS; i++) {
        const double middle = (low + high) / 2;

        if (octaves_above(levels, middle) >= octaves)
            low = middle;
        else
            high = middle;
    }
    return high;
}

double ffl_levels_playing(const ffl_levels *levels)
{
    const double from = MIDRANGE_LOW * ffl_lowest_frequency(levels->octaves->rate);
    const ffl_levels midrange = {levels->octaves, levels->decibels, fmax(levels->low, from),
                                 fmin(levels->high, from * exp2(MIDRANGE_OCTAVES))};
    const double top =
        level_under(levels, fmin(TOP_OCTAVES, octaves_above(levels, FFL_SILENCE) / 2));
    const double fallen = top - PASS_BAND_DEPTH;

    if (octaves_above(&midrange, fallen) >= LEAST_PLAYING_SHARE * MIDRANGE_OCTAVES)
        return level_under(&midrange, MIDRANGE_OCTAVES / 2.0);
    return level_under(levels, octaves_above(levels, fallen) / 2);
}
