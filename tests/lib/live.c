/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Callbacks, and changes while the stream plays. */
#include <pthread.h>
#include <stdatomic.h>

#include "chains.h"

#define BLOCK ((size_t)64)

static fftflow_chain *playing(fftflow_pace pace, size_t channels, fftflow_stage *first,
                              fftflow_stage *second)
{
    fftflow_chain_settings settings = settings_for(channels, FFTFLOW_F32);

    settings.pace = pace;
    return chain_of(&settings, first, second);
}

/* Frees the stage. */
static void update(fftflow_chain *chain, fftflow_stage *stage)
{
    ck_assert_ok(fftflow_chain_update(chain, 0, stage));
    fftflow_stage_free(stage);
}

static void play_in_place(fftflow_chain *chain, values signal)
{
    const size_t block = fftflow_chain_get_info(chain)->block_frames;
    fftflow_status status = FFTFLOW_OK;

    for (size_t done = 0; status == FFTFLOW_OK && done + block <= signal.frames; done += block)
        status = fftflow_chain_process_block(chain, signal.data + done * signal.width,
                                             signal.data + done * signal.width);
    ck_assert_ok(status);
}

static const char *const callbacks[] = {"block-size 32", "block-size 480",
                                        "block-size 128 remove-delay 300", ""};

START_TEST(gives_the_same_block_with_no_delay)
{
    const values signal = noise(15360, 2, 1);
    const values taps = noise(6000, 4, 2);
    const values expected = convolved(signal, taps, 2);
    fftflow_chain *chain =
        playing(FFTFLOW_PACE_CALLBACK, 2, convolve_stage(taps, callbacks[_i]), NULL);

    if (_i == 2)
        memset(expected.data, 0, 600 * sizeof(double));
    play_in_place(chain, signal);
    ck_assert_close(signal, part_of(expected, 0, signal.frames), 1e-6);
    fftflow_chain_free(chain);
    free(expected.data), free(taps.data), free(signal.data);
}

START_TEST(gives_a_round_trip_a_window_less_a_hop_late)
{
    const values in = noise(4096, 2, 1);
    const values signal = noise(4096, 2, 1);
    fftflow_chain *chain =
        playing(FFTFLOW_PACE_CALLBACK, 2, stage_of("stft", "fft-size 256"), stage_of("istft", ""));

    play_in_place(chain, signal);
    ck_assert_close(part_of(signal, 192, 3904), part_of(in, 0, 3904), 1e-6);
    fftflow_chain_free(chain);
    free(signal.data), free(in.data);
}

START_TEST(reports_the_latency_that_it_has)
{
    const values in = noise(3000, 1, 1);
    const values taps = noise(_i ? 100000 : 100, 1, 2);
    fftflow_chain *chain =
        playing(FFTFLOW_PACE_LIVE, 1, convolve_stage(taps, "remove-delay 40"), NULL);
    fftflow_chain_stats stats;
    values out = {0};
    size_t longest = 0;

    for (size_t sent = 0; sent < in.frames; sent++) {
        longest = sent + 1 - out.frames > longest ? sent + 1 - out.frames : longest;
        send_frames(chain, in, sent, sent + 1, 1, true, &out);
    }
    fftflow_chain_get_stats(chain, &stats);
    ck_assert_uint_eq(stats.latency, 256 + 40);
    ck_assert_uint_eq(longest, stats.latency);
    fftflow_chain_free(chain);
    free(out.data), free(taps.data), free(in.data);
}

/* A few taps spread over `length`, so that the direct sum is quick. */
static values sparse_filter(size_t length, uint64_t seed)
{
    const values dice = noise(12, 1, seed);
    const values taps = silence(length, 1);

    for (size_t i = 0; i < dice.frames; i++)
        taps.data[i * (length - 1) / (dice.frames - 1)] = dice.data[i];
    free(dice.data);
    return taps;
}

static values sparsely_convolved(values in, values taps)
{
    const values out = silence(in.frames + taps.frames - 1, in.width);

    for (size_t k = 0; k < taps.frames; k++) {
        for (size_t i = 0; taps.data[k] != 0 && i < in.frames * in.width; i++)
            out.data[k * in.width + i] += taps.data[k] * in.data[i];
    }
    return out;
}

static const struct {
    size_t old_taps;
    size_t new_taps;
    const char *settings;
} changes[] = {
    {500, 500, "block-size 64"},
    {20000, 20000, "block-size 64"},
    {20000, 30, "block-size 64"},
    {30, 20000, "block-size 64 max-taps 20000"},
    {9000, 6000, "block-size 64 remove-delay 1000"},
};

/* Every other round swaps the filter for a copy of itself. */
START_TEST(changes_to_a_filter_that_meets_the_history)
{
    const int row = _i / 4;
    const bool is_live = _i % 2;
    const bool is_same = _i / 2 % 2;
    const size_t delay = row == 4 ? 1000 : 0;
    const size_t change = 384 * BLOCK;
    const size_t settled = change - delay + 2400 + (is_live ? 12000 : 0);
    const values in = noise(45000, 2, 1);
    const values before = sparse_filter(changes[row].old_taps, 2);
    const values after =
        is_same ? sparse_filter(before.frames, 2) : sparse_filter(changes[row].new_taps, 3);
    const values old = sparsely_convolved(in, before);
    const values expected = sparsely_convolved(in, after);
    fftflow_chain *chain = playing(is_live ? FFTFLOW_PACE_LIVE : FFTFLOW_PACE_BULK, 2,
                                   convolve_stage(before, changes[row].settings), NULL);
    values out = {0};

    send_frames(chain, in, 0, change, 1000, true, &out);
    update(chain, convolve_stage(after, ""));
    send_frames(chain, in, change, in.frames, is_live ? BLOCK : 1000, true, &out);
    finish_stream(chain, &out);
    ck_assert_uint_eq(out.frames, expected.frames - delay);
    ck_assert_close(part_of(out, 0, change - delay), part_of(old, delay, change - delay), 1e-6);

    const size_t from = is_same ? 0 : settled;
    ck_assert_close(part_of(out, from, out.frames - from),
                    part_of(expected, from + delay, out.frames - from), 1e-6);
    fftflow_chain_free(chain);
    free(out.data), free(expected.data), free(old.data), free(after.data), free(before.data),
        free(in.data);
}

/* From the third on, each is loaded where a longer one lay, whose other channel sounded. */
START_TEST(keeps_nothing_of_a_filter_whose_memory_is_used_again)
{
    const size_t stretch = 128 * BLOCK;
    const values in = noise(4 * stretch, 2, 1);
    fftflow_chain *chain = NULL;
    values out = {0};

    for (size_t i = 0; i < 4; i++) {
        const values taps = sparse_filter(3500 - 400 * i, 2 + i);
        const values pair = silence(taps.frames, 2);
        const values expected = sparsely_convolved(in, taps);
        const size_t settled = (i + 1) * stretch - 1000;

        for (size_t tap = 0; tap < taps.frames; tap++)
            pair.data[2 * tap + i / 2] = taps.data[tap];
        for (size_t frame = 0; frame < expected.frames; frame++)
            expected.data[2 * frame + 1 - i / 2] = 0;

        fftflow_stage *stage = convolve_stage(pair, "block-size 64 crossfade 1 max-taps 4000");
        if (chain)
            update(chain, stage);
        else
            chain = playing(FFTFLOW_PACE_LIVE, 2, stage, NULL);
        send_frames(chain, in, i * stretch, (i + 1) * stretch, BLOCK, true, &out);
        if (i == 3) {
            finish_stream(chain, &out);
            ck_assert_uint_eq(out.frames, expected.frames);
        }
        ck_assert_close(part_of(out, settled, 500), part_of(expected, settled, 500), 1e-6);
        free(expected.data), free(pair.data), free(taps.data);
    }
    fftflow_chain_free(chain);
    free(out.data), free(in.data);
}

#define POSES 40
#define POSE_FRAMES ((size_t)960)
#define HALL_TAPS ((size_t)48000)

static values steady(size_t frames)
{
    const values signal = silence(frames, 1);

    for (size_t i = 0; i < frames; i++)
        signal.data[i] = 1;
    return signal;
}

static fftflow_stage *two_taps(size_t place, double first, double last)
{
    const values taps = silence(HALL_TAPS, 1);

    taps.data[place] = first;
    taps.data[HALL_TAPS - 1] = last;

    fftflow_stage *stage = convolve_stage(taps, "crossfade 10 block-size 192");
    free(taps.data);
    return stage;
}

static double largest_step_in(values signal)
{
    double largest = 0;

    for (size_t i = 1; i < signal.frames; i++)
        largest = fmax(largest, fabs(signal.data[i] - signal.data[i - 1]));
    return largest;
}

/* Under a steady signal the first tap gives the whole part of the output, and the last the rest. */
START_TEST(hears_each_head_at_once_and_the_latest_tail_in_the_end)
{
    const values signal = steady(HALL_TAPS + (POSES + 20) * POSE_FRAMES);
    const values posed = part_of(signal, HALL_TAPS, signal.frames - HALL_TAPS);
    fftflow_chain *chain = playing(FFTFLOW_PACE_CALLBACK, 1, two_taps(0, 1, 0.005), NULL);

    play_in_place(chain, part_of(signal, 0, HALL_TAPS));
    for (size_t pose = 0; pose < POSES; pose++) {
        const values heard_now = part_of(posed, pose * POSE_FRAMES, POSE_FRAMES);
        const double level = (double)pose + 2;

        update(chain, two_taps(0, level, 0.005 * level));
        play_in_place(chain, heard_now);
        ck_assert_double_gt(heard_now.data[480], level);
        ck_assert_double_lt(heard_now.data[480], 1.0051 * level);
    }
    play_in_place(chain, part_of(posed, POSES * POSE_FRAMES, 20 * POSE_FRAMES));
    ck_assert_double_eq_tol(posed.data[posed.frames - 1], 1.005 * (POSES + 1), 1e-4);
    ck_assert_double_le(largest_step_in(posed), 1.1 / 480);
    fftflow_chain_free(chain);
    free(signal.data);
}

/* With the head of one and the tail of the other, the sound would stop or be doubled. */
START_TEST(changes_whole_where_a_peak_lies_late)
{
    const values signal = steady(HALL_TAPS + 40 * POSE_FRAMES);
    const values changing = part_of(signal, HALL_TAPS, 40 * POSE_FRAMES);
    const size_t places[] = {10, 9000, 20};
    fftflow_chain *chain = playing(FFTFLOW_PACE_CALLBACK, 1, two_taps(0, 1, 1e-9), NULL);

    play_in_place(chain, part_of(signal, 0, HALL_TAPS));
    for (size_t i = 0; i < 40; i++) {
        if (i < 3)
            update(chain, two_taps(places[i], 1, 1e-9));
        play_in_place(chain, part_of(changing, i * POSE_FRAMES, POSE_FRAMES));
    }
    ck_assert_double_eq_tol(changing.data[0], 1, 1e-5);
    ck_assert_double_le(largest_step_in(changing), 1e-5);
    fftflow_chain_free(chain);
    free(signal.data);
}

START_TEST(keeps_more_history_once_the_filter_is_longer)
{
    const values in = noise(40000, 1, 1);
    const values taps[] = {sparse_filter(15000, 2), sparse_filter(15000, 3)};
    const values expected = sparsely_convolved(in, taps[1]);
    fftflow_chain *chain =
        playing(FFTFLOW_PACE_BULK, 1, stage_of("convolve", "taps 1 block-size 64"), NULL);
    values out = {0};

    for (size_t i = 0; i < 2; i++) {
        send_frames(chain, in, i * 3200, 3200 + i * 22400, 999, true, &out);
        update(chain, convolve_stage(taps[i], "crossfade 0"));
    }
    send_frames(chain, in, 25600, in.frames, 999, true, &out);
    finish_stream(chain, &out);
    ck_assert_close(part_of(out, 25600, 29399), part_of(expected, 25600, 29399), 1e-6);
    fftflow_chain_free(chain);
    free(out.data), free(expected.data), free(taps[0].data), free(taps[1].data), free(in.data);
}

static const struct {
    const char *settings;
    double gain;
    size_t frames; /* that the change takes */
} glides[] = {
    {"taps -1", -1, 2400},
    {"taps -1 crossfade 20", -1, 960},
    {"taps 1 gain -20", 0.1, 480},
    {"taps 1 gain -200 mix 0.75", 0.25, 480},
};

START_TEST(makes_no_step_under_a_steady_signal)
{
    const values signal = steady(100 * BLOCK);
    const size_t change = 20 * BLOCK;
    fftflow_stage *stage = stage_of("convolve", "taps 1 block-size 64");
    fftflow_chain *chain = playing(FFTFLOW_PACE_CALLBACK, 1, stage, NULL);

    play_in_place(chain, part_of(signal, 0, change));
    update(chain, stage_of("convolve", glides[_i].settings));
    play_in_place(chain, part_of(signal, change, signal.frames - change));
    ck_assert_double_eq_tol(signal.data[change - 1], 1, 1e-6);
    ck_assert_double_eq_tol(signal.data[change + glides[_i].frames], glides[_i].gain, 1e-6);
    ck_assert_double_le(largest_step_in(signal),
                        1.01 * (1 - glides[_i].gain) / (double)glides[_i].frames);
    fftflow_chain_free(chain);
    free(signal.data);
}

START_TEST(makes_no_step_when_a_delay_outgrows_the_history)
{
    static const fftflow_pace paces[] = {FFTFLOW_PACE_BULK, FFTFLOW_PACE_LIVE};
    const values in = steady(40000);
    const values delayed = silence(_i / 2 % 2 ? 9000 : 1500, 1);
    fftflow_chain *chain = playing(
        paces[_i % 2], 1, stage_of("convolve", _i / 4 ? "taps 1,0" : "taps 1 block-size 64"), NULL);
    values out = {0};

    delayed.data[delayed.frames - 1] = -1;
    send_frames(chain, in, 0, 12000, 999, true, &out);
    update(chain, convolve_stage(delayed, ""));
    send_frames(chain, in, 12000, in.frames, 999, true, &out);
    finish_stream(chain, &out);
    ck_assert_double_le(largest_step_in(part_of(out, 0, in.frames)), 1.01 * 2 / 2400);
    ck_assert_double_eq_tol(out.data[in.frames - 1], -1, 1e-6);
    fftflow_chain_free(chain);
    free(out.data), free(delayed.data), free(in.data);
}

START_TEST(applies_a_change_before_the_first_sample_unfaded)
{
    const values in = noise(500, 1, 1);
    const values taps = noise(3000, 1, 2);
    const values expected = convolved(in, taps, 0);
    fftflow_chain *chain =
        playing(FFTFLOW_PACE_LIVE, 1, stage_of("convolve", "taps 1 gain 6 block-size 32"), NULL);
    values out = {0};

    update(chain, convolve_stage(taps, ""));
    send_frames(chain, in, 0, in.frames, 100, true, &out);
    finish_stream(chain, &out);
    ck_assert_close(out, expected, 1e-6);
    fftflow_chain_free(chain);
    free(out.data), free(expected.data), free(taps.data), free(in.data);
}

START_TEST(plays_on_after_a_change_that_fails)
{
    const values in = noise(10 * BLOCK, 1, 1);
    const values signal = noise(10 * BLOCK, 1, 1);
    const values taps = noise(10, 2 - _i, 2);
    fftflow_chain *chain =
        playing(FFTFLOW_PACE_CALLBACK, 1, stage_of("convolve", "taps 1 block-size 64"), NULL);

    taps.data[3] = _i ? NAN : 1;

    fftflow_stage *stage = convolve_stage(taps, "gain -6");
    play_in_place(chain, part_of(signal, 0, BLOCK));
    ck_assert_fails(fftflow_chain_update(chain, 0, stage), FFTFLOW_ERROR_DATA,
                    _i ? "not a finite" : "gives 2 channels");
    play_in_place(chain, part_of(signal, BLOCK, 9 * BLOCK));
    ck_assert_close(signal, in, 1e-6);
    fftflow_stage_free(stage);
    fftflow_chain_free(chain);
    free(taps.data), free(signal.data), free(in.data);
}

/* Bounded, since a thread that never rests can keep the other from a driver's lock for good. */
#define MOST_ROUNDS 200

typedef struct changer {
    fftflow_chain *chain;
    fftflow_stage *stages[3];
    fftflow_status status;
    atomic_bool is_done;
} changer;

static void *keep_changing(void *argument)
{
    changer *self = argument;

    for (int i = 0; i < 30 && self->status == FFTFLOW_OK; i++)
        self->status = fftflow_chain_update(self->chain, 0, self->stages[i % 3]);
    self->is_done = true;
    return NULL;
}

static double error_of_round(fftflow_chain *chain, uint64_t round)
{
    const values in = noise(16 * BLOCK, 2, round);
    const values signal = noise(16 * BLOCK, 2, round);

    play_in_place(chain, signal);

    const double error = reference_error(signal.data, in.data, 2 * in.frames);
    free(signal.data), free(in.data);
    return error;
}

/* The filters differ only in taps too small to hear, so the output must be the input throughout. */
START_TEST(takes_changes_from_another_thread)
{
    changer other = {
        playing(FFTFLOW_PACE_CALLBACK, 2, stage_of("convolve", "taps 1 block-size 64"), NULL)};
    pthread_t thread;

    for (size_t i = 0; i < 3; i++) {
        const values taps = silence(2 + 3000 * i, 1);
        taps.data[0] = 1;
        taps.data[taps.frames - 1] = 1e-12;
        other.stages[i] = convolve_stage(taps, "crossfade 1");
        free(taps.data);
    }
    ck_assert_int_eq(pthread_create(&thread, NULL, keep_changing, &other), 0);

    double worst = 0;
    for (uint64_t round = 0; !other.is_done && round < MOST_ROUNDS; round++)
        worst = fmax(worst, error_of_round(other.chain, round));
    pthread_join(thread, NULL);
    for (uint64_t round = 0; round < 4; round++)
        worst = fmax(worst, error_of_round(other.chain, round));
    ck_assert_int_eq(other.status, FFTFLOW_OK);
    ck_assert_double_le(worst, 1e-6);
    fftflow_chain_free(other.chain);
    for (size_t i = 0; i < 3; i++)
        fftflow_stage_free(other.stages[i]);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("live");

    add_test(suite, gives_the_same_block_with_no_delay, COUNT(callbacks));
    add_test(suite, gives_a_round_trip_a_window_less_a_hop_late, 1);
    add_test(suite, reports_the_latency_that_it_has, 2);
    add_test(suite, changes_to_a_filter_that_meets_the_history, 4 * COUNT(changes));
    add_test(suite, keeps_nothing_of_a_filter_whose_memory_is_used_again, 1);
    add_test(suite, hears_each_head_at_once_and_the_latest_tail_in_the_end, 1);
    add_test(suite, changes_whole_where_a_peak_lies_late, 1);
    add_test(suite, keeps_more_history_once_the_filter_is_longer, 1);
    add_test(suite, makes_no_step_under_a_steady_signal, COUNT(glides));
    add_test(suite, makes_no_step_when_a_delay_outgrows_the_history, 8);
    add_test(suite, applies_a_change_before_the_first_sample_unfaded, 1);
    add_test(suite, plays_on_after_a_change_that_fails, 2);
    add_test(suite, takes_changes_from_another_thread, 1);
    return suite;
}
