/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The time to design a filter in minimum phase, which is the slower one. It is done on the host. */
#include <math.h>
#include <stdlib.h>

#include "bench.h"

#define POINTS 121
#define TOLERANCE 0.1

/* Twelve points an octave from 20 Hz up, in waves of two octaves. */
static void fill_curve(double points[POINTS][2])
{
    for (int i = 0; i < POINTS; i++) {
        points[i][0] = 20 * exp2(i / 12.0);
        points[i][1] = 3 * (1 - cos(M_PI * i / 12));
    }
}

static double decibels_at(const fftflow_array_info *taps, double hz)
{
    double re = 0;
    double im = 0;

    for (uint64_t n = 0; n < taps->shape[0]; n++) {
        const double angle = 2 * M_PI * hz / taps->rate * (double)n;

        re += ((const double *)taps->data)[n] * cos(angle);
        im += ((const double *)taps->data)[n] * sin(angle);
    }
    return 20 * log10(hypot(re, im));
}

void measure_design(const workload *work, const options *with, result *out)
{
    double points[POINTS][2];
    double *seconds = allocate((size_t)with->repeats * sizeof *seconds);
    fftflow_array *curve = NULL;
    fftflow_array *taps = NULL;
    fftflow_stage *filter = NULL;
    double error = 0;

    fill_curve(points);
    require(fftflow_array_new(&(fftflow_array_info){points, FFTFLOW_F64, .shape = {POINTS, 2}},
                              &curve));
    require(fftflow_stage_new("filter", &filter));
    require(fftflow_stage_set_array(filter, "curve", curve));
    require(fftflow_stage_set_text(filter, "phase", "minimum", NULL));
    require(fftflow_stage_set_number(filter, "taps", (double)work->frames));
    for (int i = 0; i < with->repeats; i++) {
        const double start = seconds_now();

        fftflow_array_unref(taps);
        require(fftflow_design(filter, (double)work->rate, NULL, &taps));
        seconds[i] = seconds_now() - start;
    }
    for (int i = 0; i < POINTS; i++)
        error = fmax(error,
                     fabs(decibels_at(fftflow_array_get_info(taps), points[i][0]) - points[i][1]));
    add_figure(out, "taps", (double)fftflow_array_get_info(taps)->shape[0]);
    add_figure(out, "seconds", quantile(seconds, (size_t)with->repeats, 0.5));
    add_figure(out, "error_db", error);
    out->is_wrong |= !(error <= TOLERANCE);
    fftflow_array_unref(taps);
    fftflow_array_unref(curve);
    fftflow_stage_free(filter);
    free(seconds);
}
