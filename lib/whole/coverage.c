/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "whole/coverage.h"

#include <math.h>

#include "base/array.h"
#include "base/error.h"
#include "base/util.h"

/* Times the mean power. Signals that have nothing in common stay below it. */
#define CLEAR_PEAK 100
/* Of the reference's energy. Less than this lies within a sweep's fades. */
#define NOTABLE_SHARE 1e-3

int64_t ffl_sounding_frames(const fftflow_array_info *reference)
{
    int64_t values = ffl_array_values(reference);
    const int64_t width = values / (int64_t)reference->shape[0];

    while (values > 1 && ffl_array_value(reference, values - 1) == 0)
        values--;
    return ffl_ceil_div(values, width);
}

int64_t ffl_find_arrival(const ffl_circle *circle, const double *correlation,
                         const fftflow_array_info *recording)
{
    int64_t highest = 0;
    double sum = 0;

    for (int64_t i = 0; i < circle->size * circle->parts; i++) {
        highest = fabs(correlation[i]) > fabs(correlation[highest]) ? i : highest;
        sum += correlation[i] * correlation[i];
    }
    if (!(correlation[highest] * correlation[highest] > CLEAR_PEAK * sum / (double)circle->size))
        return 0;

    const int64_t frame = highest / circle->parts;
    return frame < (int64_t)recording->shape[0] ? frame : frame - circle->size;
}

/* Of a channel's energy, in the frames from `begin` to `end`. */
static double share_within(const fftflow_array_info *signal, int64_t channel, int64_t begin,
                           int64_t end)
{
    const int64_t parts = signal->is_complex ? 2 : 1;
    const int64_t columns = ffl_array_columns(signal);
    double within = 0;
    double whole = 0;

    for (int64_t frame = 0; frame < (int64_t)signal->shape[0]; frame++) {
        for (int64_t part = 0; part < parts; part++) {
            const double value =
                ffl_array_value(signal, (frame * columns + channel % columns) * parts + part);

            whole += value * value;
            within += frame >= begin && frame < end ? value * value : 0;
        }
    }
    return within / whole;
}

bool ffl_warn_of_coverage(const fftflow_array_info *recording, const fftflow_array_info *reference,
                          int64_t channel, int64_t arrival, const fftflow_listener *listener)
{
    const double rate = fmax(recording->rate, reference->rate);
    const double period = rate > 0 ? 1 / rate : 1;
    const char *unit = rate > 0 ? "s" : "frames";
    const int digits = rate > 0 ? 3 : 12;
    const int64_t heard = (int64_t)recording->shape[0] - arrival;
    const int64_t sounding = ffl_sounding_frames(reference);
    const bool is_late =
        arrival < 0 && share_within(reference, channel, 0, -arrival) > NOTABLE_SHARE;
    const bool is_short =
        heard < sounding && share_within(reference, channel, heard, sounding) > NOTABLE_SHARE;

    if (is_late)
        ffl_notify(listener, FFTFLOW_WARNING,
                   "%s started late, %.*g %s into the reference, so the response is wrong: start "
                   "recording first",
                   recording->name, digits, (double)-arrival * period, unit);
    if (is_short)
        ffl_notify(listener, FFTFLOW_WARNING,
                   "%s is cut short, %.*g %s before the reference ends, so the response is wrong: "
                   "record until the room is quiet",
                   recording->name, digits, (double)(sounding - heard) * period, unit);
    return is_late || is_short;
}
