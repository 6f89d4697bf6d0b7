/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Blocks that arrive by the clock, as an audio callback's do. */
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "bench.h"

#define CHECKED_VALUES 40

static double cpu_seconds(void)
{
    struct timespec used;

    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec * 1e-9;
}

typedef struct sample {
    uint64_t index;
    float value;
} sample;

/* Gives each block's time in the call, plus any that it waited for the call before it to end. */
static void play(const workload *work, fftflow_chain *chain, double *delays, sample *kept)
{
    const uint64_t blocks = work->frames / work->block;
    const uint64_t values = work->block * work->channels;
    float *block = allocate(values * sizeof *block);
    const double start = seconds_now();

    for (uint64_t i = 0; i < blocks; i++) {
        const double arrival = start + (double)((i + 1) * work->block) / RATE;
        const double backlog = i > 0 ? fmax(0, delays[i - 1] - (double)work->block / RATE) : 0;

        for (uint64_t n = 0; n < values; n++)
            block[n] = input_value(i * values + n, FFTFLOW_F32);
        sleep_until(arrival);

        const double begun = seconds_now();
        require(fftflow_chain_process_block(chain, block, block));
        delays[i] = backlog + seconds_now() - begun;
        kept[i * CHECKED_VALUES / blocks] =
            (sample){i * values + i * 7919 % values, block[i * 7919 % values]};
    }
    free(block);
}

void measure_latency(const workload *work, const options *with, result *out)
{
    const uint64_t blocks =
        (uint64_t)fmax(CHECKED_VALUES, with->seconds * RATE / (double)work->block);
    workload paced = *work;
    fftflow_chain *chain = make_chain(work, with, FFTFLOW_PACE_CALLBACK);
    double *delays = allocate(blocks * sizeof *delays);
    sample kept[CHECKED_VALUES] = {{0}};
    fftflow_chain_stats stats;
    error_sum sum = {0};
    const double cpu_before = cpu_seconds();

    paced.frames = blocks * work->block;
    play(&paced, chain, delays, kept);
    add_figure(out, "cpu_seconds", cpu_seconds() - cpu_before);
    add_figure(out, "median_us", quantile(delays, blocks, 0.5) * 1e6);
    add_figure(out, "p99.9_us", quantile(delays, blocks, 0.999) * 1e6);
    add_figure(out, "most_us", delays[blocks - 1] * 1e6);
    for (int i = 0; i < CHECKED_VALUES; i++)
        check_value(&paced, kept[i].index / work->channels, kept[i].index % work->channels,
                    kept[i].value, &sum);
    add_error(work, sum, out);
    fftflow_chain_get_stats(chain, &stats);
    add_figure(out, "device_mb", (double)stats.device_bytes * 1e-6);
    fftflow_chain_free(chain);
    free(delays);
}
