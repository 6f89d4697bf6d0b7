/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The phase of a shift far along a stream, where no test could wait for a chain to get. */
#include <math.h>

#include "backends/resampling.h"
#include "engine/device.h"
#include "stages/shift/shifter.h"
#include "support/support.h"

#define FRAMES 3000

/* A shift of num / den Hz at a whole rate. */
static const int64_t shifts[][3] = {
    {-300001, 1, 2000000}, {1, 10, 44100}, {123456789, 1000, 2400000}};

START_TEST(keeps_its_phase_over_2_to_the_40_frames)
{
    const int64_t *own = shifts[_i / 2];
    const bool is_f32 = _i % 2;
    const int64_t position = ((int64_t)1 << 40) + 77;
    ffl_link in = {.stream = {.rate = (double)own[2]}};
    ffl_shifter shifter = {{.in = &in}, (double)own[0] / (double)own[1]};
    fftflow_device *device = NULL;
    ffl_queue *queue = NULL;
    void *memory = NULL;
    double worst = 0;

    ck_assert_ok(fftflow_device_open(NULL, &device));
    ck_assert_ok(FFL_CALL(device->context, queue_new, NULL, &queue));
    ck_assert_ok(
        FFL_CALL(device->context, allocate, FFL_PINNED, sizeof(double[3][FRAMES]), &memory));

    float(*floats)[FRAMES] = memory;
    double(*doubles)[FRAMES] = memory;
    for (int i = 0; i < FRAMES; i++) {
        if (is_f32)
            floats[2][i] = 1;
        else
            doubles[2][i] = 1;
    }
    ffl_shifter_follow(&shifter, 0);

    const ffl_ring ones = {is_f32 ? (void *)floats[2] : doubles[2], 1, FRAMES};
    const ffl_op op = {
        FFL_OP_SHIFT, is_f32 ? FFTFLOW_F32 : FFTFLOW_F64,
        .shift = {{ones, 0, INT64_MAX}, {memory, 2, FRAMES}, position, FRAMES, shifter.oscillator}};
    ck_assert_ok(FFL_ON(queue, run, &op));
    ck_assert_ok(ffl_queue_sync(queue));
    for (int64_t n = position; n < position + FRAMES; n++) {
        const int64_t turn = own[1] * own[2];
        const double angle = 2 * M_PI * (double)((ffl_int128)n * own[0] % turn) / (double)turn;
        const int64_t i = n % FRAMES;

        worst = fmax(worst, hypot((is_f32 ? floats[0][i] : doubles[0][i]) - cos(angle),
                                  (is_f32 ? floats[1][i] : doubles[1][i]) - sin(angle)));
    }
    ck_assert_double_le(worst, is_f32 ? 3e-7 : 1e-14);
    ffl_queue_free(queue);
    ffl_release(device->context, FFL_PINNED, memory);
    fftflow_device_unref(device);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("shift operation");

    add_test(suite, keeps_its_phase_over_2_to_the_40_frames, 2 * COUNT(shifts));
    return suite;
}
