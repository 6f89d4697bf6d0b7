/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/convolve/scan.h"

#include <math.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"
#include "base/util.h"

#define TASK_CHANNELS 32
#define RUN_TAPS 64
/* The share of its energy by which a filter may miss symmetry: enough for 16-bit taps. */
#define ASYMMETRY 1e-4

typedef struct scan_job {
    const fftflow_array_info *taps;
    ffl_scan *scans;
} scan_job;

static void scan_channels(void *context, int64_t task, int worker)
{
    const scan_job *job = context;
    const fftflow_array_info taps = *job->taps;
    const int64_t channels = ffl_array_columns(&taps);
    const int64_t first = task * TASK_CHANNELS;
    const int64_t count = ffl_min(TASK_CHANNELS, channels - first);
    ffl_scan scans[TASK_CHANNELS] = {{0}};

    (void)worker;
    for (int64_t tap = 0; tap < (int64_t)taps.shape[0]; tap++) {
        for (int64_t i = 0; i < count; i++) {
            const int64_t index = tap * channels + first + i;
            const double re = ffl_array_value(&taps, taps.is_complex ? 2 * index : index);
            const double im = taps.is_complex ? ffl_array_value(&taps, 2 * index + 1) : 0;
            const double power = re * re + im * im;

            scans[i].energy += power;
            if (re != 0 || im != 0)
                scans[i].length = tap + 1;
            if (power > scans[i].peak_squared) {
                scans[i].peak_squared = power;
                scans[i].peak_position = tap;
            }
        }
    }
    memcpy(job->scans + first, scans, (size_t)count * sizeof *scans);
}

static inline double power_at(const fftflow_array_info *taps, int64_t index)
{
    return ffl_array_value(taps, index) * ffl_array_value(taps, index);
}

/* For one real channel. Each place in a run has sums of its own, so that they fill vectors. */
static ffl_scan scan_single(fftflow_array_info taps)
{
    ffl_scan scan = {.length = (int64_t)taps.shape[0]};
    double energies[RUN_TAPS] = {0};
    double peaks[RUN_TAPS] = {0};

    while (scan.length > 0 && ffl_array_value(&taps, scan.length - 1) == 0)
        scan.length--;
    for (int64_t first = 0; first < scan.length; first += RUN_TAPS) {
        const int64_t count = ffl_min(RUN_TAPS, scan.length - first);

        for (int64_t i = 0; i < count; i++) {
            const double power = power_at(&taps, first + i);

            energies[i] += power;
            peaks[i] = power > peaks[i] ? power : peaks[i];
        }
    }
    for (int i = 0; i < RUN_TAPS; i++) {
        scan.energy += energies[i];
        scan.peak_squared = fmax(scan.peak_squared, peaks[i]);
    }
    while (scan.peak_position + 1 < scan.length &&
           power_at(&taps, scan.peak_position) < scan.peak_squared)
        scan.peak_position++;
    return scan;
}

fftflow_status ffl_scan_filter(const fftflow_array_info *taps, ffl_workers *workers,
                               ffl_scan *scans)
{
    const int64_t channels = ffl_array_columns(taps);
    scan_job job = {taps, scans};

    if (channels == 1 && !taps->is_complex)
        *scans = scan_single(*taps);
    else
        ffl_workers_run(workers, ffl_ceil_div(channels, TASK_CHANNELS), scan_channels, &job);
    for (int64_t i = 0; i < channels; i++) {
        if (isfinite(scans[i].energy))
            continue;
        FFL_TRY(ffl_array_check_finite(taps, "tap"));
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: the taps are too large to work with", taps->name);
    }
    return FFTFLOW_OK;
}

/* `index` counts elements. */
static inline double tap_at(const fftflow_array_info *taps, int64_t index)
{
    if (!taps->is_complex)
        return ffl_array_value(taps, index);
    return hypot(ffl_array_value(taps, 2 * index), ffl_array_value(taps, 2 * index + 1));
}

double ffl_scan_centre(const fftflow_array_info *taps, int64_t channel)
{
    const int64_t length = (int64_t)taps->shape[0];
    const int64_t channels = ffl_array_columns(taps);
    const double step = 1 / (double)length;
    double energy = 0;
    double moment = 0;
    double match = 0;
    double mismatch = 0;

    for (int64_t tap = 0; tap < length; tap++) {
        const double value = tap_at(taps, tap * channels + channel);

        energy += value * value;
        moment += value * value * ((double)tap * step);
    }

    /* A symmetric filter is symmetric about the centre of its energy, so try only that. */
    const int64_t doubled = llround(2 * moment / energy * (double)length);
    for (int64_t tap = 0; tap < length; tap++) {
        const int64_t mirror = doubled - tap;
        const double value = tap_at(taps, tap * channels + channel);
        const double mirrored =
            mirror >= 0 && mirror < length ? tap_at(taps, mirror * channels + channel) : 0;

        match += value * mirrored;
        /* Most filters show within a few taps that the match cannot be close enough. */
        mismatch += (fabs(value) - fabs(mirrored)) * (fabs(value) - fabs(mirrored));
        if (mismatch > 2 * ASYMMETRY * energy)
            return -1;
    }
    return fabs(match) >= (1 - ASYMMETRY) * energy ? (double)doubled / 2 : -1;
}
