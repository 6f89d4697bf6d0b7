/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A head tracker turns 7.1 sound, which another thread plays by the clock. */
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "bench.h"

#define SPEAKERS 8
#define CENTRE 2
#define HESUVI_CHANNELS 14
#define CENTRE_TO_LEFT_EAR 6
#define POSE_SECONDS 0.02
#define LEAST_POSES 5
/* From the centre speaker to its neighbour, in degrees. */
#define WIDEST_YAW 30
/* A pose is whole when less than this share of its change is left. */
#define WHOLE 0.01

typedef struct player {
    fftflow_chain *chain;
    uint64_t block;
    uint64_t blocks;
    double start;
    float *left_ear;
    double *ready; /* when each block was */
} player;

/* A degree at a time, there and back. */
static double yaw_of(uint64_t pose)
{
    return WIDEST_YAW - fabs((double)(pose % (2 * WIDEST_YAW)) - WIDEST_YAW);
}

/* Under a steady signal from the centre, the left ear has 1 - yaw / WIDEST_YAW. */
static fftflow_array *make_responses(const workload *work)
{
    const uint64_t count = work->taps * HESUVI_CHANNELS;
    float *taps = allocate(count * sizeof *taps);
    fftflow_array *responses = NULL;

    for (uint64_t i = 0; i < count; i++)
        taps[i] = 1e-7F * noise(i) + (i == CENTRE_TO_LEFT_EAR ? 1.0F : 0);
    require(fftflow_array_new(&(fftflow_array_info){taps, FFTFLOW_F32,
                                                    .shape = {work->taps, HESUVI_CHANNELS},
                                                    .rate = (double)work->rate},
                              &responses));
    free(taps);
    return responses;
}

static fftflow_chain *make_binaural(const workload *work, const options *with)
{
    const fftflow_chain_settings settings = {
        .input = {.format = FFTFLOW_F32, .channels = SPEAKERS, .rate = RATE},
        .precision = with->precision,
        .pace = FFTFLOW_PACE_CALLBACK,
        .device = with->device};
    fftflow_array *responses = make_responses(work);
    fftflow_stage *stage = NULL;
    fftflow_chain *chain = NULL;

    require(fftflow_stage_new("binaural", &stage));
    require(fftflow_stage_set_array(stage, "hrtf", responses));
    require(fftflow_stage_set_number(stage, "block-size", (double)work->block));
    require(fftflow_chain_new(&settings, &stage, 1, &chain));
    fftflow_stage_free(stage);
    fftflow_array_unref(responses);
    return chain;
}

static void *play(void *user)
{
    const player *self = user;
    float *speakers = allocate(self->block * SPEAKERS * sizeof *speakers);
    float *ears = allocate(self->block * 2 * sizeof *ears);

    for (uint64_t n = 0; n < self->block * SPEAKERS; n++)
        speakers[n] = n % SPEAKERS == CENTRE ? 1.0F : 0;
    for (uint64_t i = 0; i < self->blocks; i++) {
        sleep_until(self->start + (double)(i * self->block) / RATE);
        require(fftflow_chain_process_block(self->chain, speakers, ears));
        self->ready[i] = seconds_now();
        for (uint64_t n = 0; n < self->block; n++)
            self->left_ear[i * self->block + n] = ears[2 * n];
    }
    free(ears);
    free(speakers);
    return NULL;
}

/* Gives when each call began, and how long it took. */
static void turn_head(const player *sound, uint64_t poses, double *begun, double *calls)
{
    fftflow_stage *stage = NULL;

    require(fftflow_stage_new("binaural", &stage));
    for (uint64_t i = 0; i < poses; i++) {
        require(fftflow_stage_set_number(stage, "yaw", yaw_of(i + 1)));
        sleep_until(sound->start + (double)(i + 1) * POSE_SECONDS);
        begun[i] = seconds_now();
        require(fftflow_chain_update(sound->chain, 0, stage));
        calls[i] = seconds_now() - begun[i];
    }
    fftflow_stage_free(stage);
}

/* A block plays from the time that it is ready. A pose that a later one replaced gives infinity. */
static double wait_for_pose(const player *sound, uint64_t pose, double begun)
{
    const double level = 1 - yaw_of(pose) / WIDEST_YAW;
    const uint64_t first = (uint64_t)((begun - sound->start) * RATE) / sound->block * sound->block;

    for (uint64_t n = first; n < sound->blocks * sound->block; n++) {
        const double heard = sound->ready[n / sound->block] + (double)(n % sound->block) / RATE;

        if (heard > begun + 10 * POSE_SECONDS)
            break;
        if (heard > begun && fabs(sound->left_ear[n] - level) < WHOLE / WIDEST_YAW)
            return heard - begun;
    }
    return INFINITY;
}

/* As a share of one pose's change, once the sound has begun. */
static double largest_step(const player *sound)
{
    double largest = 0;

    for (uint64_t n = (uint64_t)(POSE_SECONDS * RATE); n < sound->blocks * sound->block; n++)
        largest = fmax(largest, fabsf(sound->left_ear[n] - sound->left_ear[n - 1]));
    return largest * WIDEST_YAW;
}

void measure_poses(const workload *work, const options *with, result *out)
{
    const uint64_t poses = (uint64_t)fmax(LEAST_POSES, with->seconds / POSE_SECONDS);
    const uint64_t blocks = (uint64_t)((double)(poses + 10) * POSE_SECONDS * RATE) / work->block;
    player sound = {make_binaural(work, with), work->block, blocks,
                    .left_ear = allocate(blocks * work->block * sizeof(float)),
                    .ready = allocate(blocks * sizeof(double))};
    double *waits = allocate(poses * sizeof *waits);
    double *calls = allocate(poses * sizeof *calls);
    uint64_t heard = 0;
    pthread_t thread;

    sound.start = seconds_now();
    if (pthread_create(&thread, NULL, play, &sound) != 0)
        give_up("cannot start a thread");
    turn_head(&sound, poses, waits, calls);
    pthread_join(thread, NULL);
    for (uint64_t i = 0; i < poses; i++) {
        waits[i] = wait_for_pose(&sound, i + 1, waits[i]);
        heard += isfinite(waits[i]) != 0;
    }
    add_figure(out, "poses", (double)poses);
    add_figure(out, "heard", (double)heard);
    add_figure(out, "median_ms", quantile(waits, poses, 0.5) * 1e3);
    add_figure(out, "p99_ms", quantile(waits, poses, 0.99) * 1e3);
    add_figure(out, "most_ms", waits[poses - 1] * 1e3);
    add_figure(out, "call_ms", quantile(calls, poses, 0.5) * 1e3);
    add_figure(out, "largest_step", largest_step(&sound));
    /* A busy machine may leave poses out, but the sound must not jump. */
    out->is_wrong |= heard == 0 || largest_step(&sound) > 0.1;
    fftflow_chain_free(sound.chain);
    free(sound.ready);
    free(sound.left_ear);
    free(calls);
    free(waits);
}
