/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/level.h"

#include <math.h>
#include <stdio.h>

#include "text.h"

/* The largest integer is a step below full scale, 0.07 dB in 8 bits, and dither adds a little. */
#define MARGIN_DB 0.1

struct level_text level_describe(double peak, bool has_units)
{
    struct level_text made = {"all silent"};

    if (has_units)
        snprintf(made.text, sizeof made.text, "peak %.4g", peak);
    else if (peak > 0)
        snprintf(made.text, sizeof made.text, "peak %+.1f dBFS", 20 * log10(peak));
    return made;
}

struct level_text level_advice(const struct args *args, double peak)
{
    const double excess = fmax(20 * log10(peak), 0);
    const double cut = ceil((excess + MARGIN_DB) * 10) / 10;
    struct level_text made;
    struct flag gain;

    snprintf(made.text, sizeof made.text, "the peak is %.1f dB over full scale, which ", excess);
    /* The gain does not reach the dry part of a mix. */
    if (verb_find_flag(args->verb, "gain", &gain) && args_number(args, "mix", 1) == 1)
        text_append(made.text, sizeof made.text, "--gain %g would cure",
                    args_number(args, "gain", 0) - cut);
    else
        text_append(made.text, sizeof made.text, "%g dB less input would cure", cut);
    return made;
}

struct level_text level_rounding_advice(double peak, fftflow_format format)
{
    struct level_text made;

    if (format == FFTFLOW_F32) {
        snprintf(made.text, sizeof made.text,
                 "the peak is %.3g, and f32 holds nothing below 1e-38; --precision f64 would keep "
                 "the result",
                 peak);
        return made;
    }
    snprintf(made.text, sizeof made.text,
             "the peak is at %.1f dBFS, so %s samples hold little but rounding; float output, "
             "such as --format f32, would keep the result",
             20 * log10(peak), fftflow_format_name(format));
    return made;
}
