/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* With HeSuVi's layout, which needs no file. tools/test_headphones.py has SOFA. */
#include "lib/chains.h"

#define HESUVI 14

/* The file's channel for the left and for the right ear. */
#define FL 0, 1
#define FR 8, 7
#define FC 6, 13
#define SL 2, 3
#define SR 10, 9
#define BL 4, 5
#define BR 12, 11

static fftflow_stage *binaural(values responses, double rate, const char *settings)
{
    fftflow_stage *stage = stage_of("binaural", settings);
    fftflow_array *array = array_of(responses, rate);

    ck_assert_ok(fftflow_stage_set_array(stage, "hrtf", array));
    fftflow_array_unref(array);
    return stage;
}

static const struct {
    size_t channels;
    uint64_t mask;
    const char *settings;
    size_t heard[16];
} layouts[] = {
    {1, 0, "", {FC}},
    {2, 0, "", {FL, FR}},
    {2, 0x600, "", {SL, SR}},
    {6, 0, "", {FL, FR, FC, FC, BL, BR}},
    {6, 0x60f, "", {FL, FR, FC, FC, SL, SR}},
    {8, 0x63f, "", {FL, FR, FC, FC, BL, BR, SL, SR}},
    {2, 0x5, "yaw 30", {FC, FR}},
    {1, 0, "yaw -90", {SL}},
    {2, 0x600, "roll 180", {SR, SL}},
    {2, 0, "pitch 180 yaw 180", {FR, FL}},
};

START_TEST(is_the_sum_over_the_speakers)
{
    const int row = _i / 4;
    const size_t channels = layouts[row].channels;
    const size_t parts = _i & 2 ? 2 : 1;
    const values in = noise(1500, channels * parts, 1);
    const values responses = noise(200, HESUVI, 2);
    const values expected = silence(in.frames + responses.frames - 1, 2 * parts);
    fftflow_chain_settings settings = settings_of_round(channels, _i);

    for (size_t path = 0; path < 2 * channels; path++) {
        for (size_t part = 0; part < parts; part++)
            reference_convolve_add(in.data + path / 2 * parts + part, in.width, in.frames,
                                   responses.data + layouts[row].heard[path], HESUVI,
                                   responses.frames, expected.data + path % 2 * parts + part,
                                   expected.width);
    }
    settings.input.channel_mask = layouts[row].mask;

    fftflow_chain *chain = chain_of(&settings, binaural(responses, 0, layouts[row].settings), NULL);
    ck_assert_uint_eq(fftflow_chain_get_info(chain)->output.channel_mask, 0x3);

    const values out = run_once(chain, in);
    ck_assert_close(out, expected, tolerance(settings.precision));
    free(out.data), free(expected.data), free(responses.data), free(in.data);
}

/* The centre is 1 ms from the left ear and 2 ms from the right, in a file of one side too. */
START_TEST(keeps_level_and_timing_at_another_rate)
{
    const double rate = _i ? 32000 : 96000;
    const values in = silence(4000, 1);
    const values responses = silence(256, _i ? HESUVI : HESUVI / 2);
    const values expected = silence(2000, 2);
    const size_t right_delay = _i ? 96 : 48;
    const fftflow_chain_settings settings = settings_for(1, FFTFLOW_F64);

    for (size_t i = 0; i < in.frames; i++)
        in.data[i] = sin(0.3 * (double)i);
    for (size_t i = 0; i < expected.frames; i++) {
        expected.data[2 * i] = in.data[1000 + i - 48];
        expected.data[2 * i + 1] = in.data[1000 + i - right_delay];
    }
    responses.data[(size_t)(rate / 1000) * responses.width + 6] = 1;
    if (_i)
        responses.data[(size_t)(rate / 500) * responses.width + 13] = 1;

    const values out = run_once(chain_of(&settings, binaural(responses, rate, ""), NULL), in);
    ck_assert_close(part_of(out, 1000, 2000), expected, 1e-4);
    free(out.data), free(expected.data), free(responses.data), free(in.data);
}

/* A live chain resamples all long responses beforehand, and others only those that they use. */
START_TEST(gives_the_same_live_with_long_responses_at_another_rate)
{
    const values in = noise(2000, 2, 1);
    const values responses = noise(5000, HESUVI, 2);
    fftflow_chain_settings settings = settings_for(2, FFTFLOW_F64);
    const values bulk =
        run_once(chain_of(&settings, binaural(responses, 44100, "yaw 100"), NULL), in);

    settings.pace = FFTFLOW_PACE_LIVE;

    const values live =
        run_once(chain_of(&settings, binaural(responses, 44100, "yaw 100"), NULL), in);
    ck_assert_close(live, bulk, tolerance(FFTFLOW_F64));
    free(live.data), free(bulk.data), free(responses.data), free(in.data);
}

#define POSE_FRAMES ((size_t)960)
#define POSES 30

/* Under a steady signal, the left ear has 1 from the centre and 0 from the right. */
START_TEST(follows_fifty_poses_a_second_with_no_step)
{
    const values responses = silence(_i ? 48000 : 256, HESUVI);
    const values in = silence(POSES * POSE_FRAMES, 1);
    fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    fftflow_stage *pose = stage_of("binaural", "");
    fftflow_chain_stats stats;
    values out = {0};

    for (size_t i = 0; i < in.frames; i++)
        in.data[i] = 1;
    responses.data[6] = 1;
    for (size_t i = 0; i < HESUVI; i++)
        responses.data[(responses.frames - 1) * HESUVI + i] = 1e-7;
    settings.pace = FFTFLOW_PACE_LIVE;

    fftflow_chain *chain = chain_of(&settings, binaural(responses, 0, ""), NULL);
    for (size_t i = 0; i < POSES; i++) {
        ck_assert_ok(fftflow_stage_set_number(pose, "yaw", (double)i));
        ck_assert_ok(fftflow_chain_update(chain, 0, pose));
        send_frames(chain, in, i * POSE_FRAMES, (i + 1) * POSE_FRAMES, 240, true, &out);
    }
    /* Each is whole 10 ms after it was set, and the latency adds less than another 10. */
    for (size_t i = 0; i < POSES; i++)
        ck_assert_double_eq_tol(out.data[2 * (i * POSE_FRAMES + 480)], 1 - (double)i / 30, 1e-5);
    fftflow_chain_get_stats(chain, &stats);
    ck_assert_uint_lt(stats.latency, 480);

    double largest_step = 0;
    for (size_t i = 1; i < out.frames; i++)
        largest_step = fmax(largest_step, fabs(out.data[2 * i] - out.data[2 * i - 2]));
    ck_assert_double_le(largest_step, 1.1 / 30 / 480);
    fftflow_stage_free(pose);
    fftflow_chain_free(chain);
    free(out.data), free(in.data), free(responses.data);
}

static const struct {
    size_t columns;
    size_t channels;
    uint64_t mask;
    const char *message;
} misfits[] = {
    {2, 2, 0, "HeSuVi's 14 channels, but this has 2"},
    {HESUVI, 9, 0, "needs a channel mask to place 9 channels"},
    {HESUVI, 4, 0x3, "their mask names 2 speakers"},
    {HESUVI, 2, 0x80000000, "their mask names 0 speakers"},
};

START_TEST(refuses_what_it_cannot_place)
{
    const values responses = noise(20, misfits[_i].columns, 1);
    fftflow_stream in = settings_for(misfits[_i].channels, FFTFLOW_F32).input;
    fftflow_stage *stage = binaural(responses, 0, "");
    fftflow_stream out;

    in.channel_mask = misfits[_i].mask;
    ck_assert_fails(fftflow_stage_describe(stage, &in, &out), FFTFLOW_ERROR_DATA,
                    misfits[_i].message);
    assert_graph_refused(&in, "binaural", "needs hrtf");
    fftflow_stage_free(stage);
    free(responses.data);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("binaural");

    add_test(suite, is_the_sum_over_the_speakers, 4 * COUNT(layouts));
    add_test(suite, keeps_level_and_timing_at_another_rate, 2);
    add_test(suite, gives_the_same_live_with_long_responses_at_another_rate, 1);
    add_test(suite, follows_fifty_poses_a_second_with_no_step, 2);
    add_test(suite, refuses_what_it_cannot_place, COUNT(misfits));
    return suite;
}
