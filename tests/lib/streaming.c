/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The ways into and out of a chain. */
#include "chains.h"

typedef struct fixture {
    values in;
    values taps;
    values expected;
    fftflow_chain_settings settings;
} fixture;

static fixture set_up(void)
{
    fixture made = {noise(20000, 2, 1), noise(300, 2, 2), .settings = settings_for(2, FFTFLOW_F32)};

    made.expected = convolved(made.in, made.taps, 0);
    made.settings.slot_frames = 1000;
    ck_assert_ok(fftflow_device_open(NULL, &made.settings.device));
    return made;
}

static fftflow_chain *convolving(const fixture *with)
{
    return chain_of(&with->settings, convolve_stage(with->taps, "block-size 256"), NULL);
}

static void tear_down(fixture *old, values out)
{
    ck_assert_close(out, old->expected, 1e-6);
    fftflow_device_unref(old->settings.device);
    free(out.data), free(old->expected.data), free(old->taps.data), free(old->in.data);
}

static fftflow_buffer *pinned(const fixture *with, size_t frames, double **data)
{
    fftflow_buffer *buffer = NULL;

    ck_assert_ok(fftflow_buffer_new(with->settings.device, &with->settings.input, frames, &buffer));
    ck_assert_ok(fftflow_buffer_map_writable(buffer, (void **)data));
    return buffer;
}

START_TEST(fills_slots_in_place)
{
    fixture with = set_up();
    values out = {0};

    with.settings.slots = 2 + (uint64_t)_i;

    fftflow_chain *chain = convolving(&with);
    for (size_t done = 0; done < with.in.frames;) {
        void *slot = NULL;
        uint64_t room = 0;

        if (fftflow_chain_acquire(chain, &slot, &room) == FFTFLOW_AGAIN) {
            receive_all(chain, &out);
            continue;
        }
        ck_assert_fails(fftflow_chain_commit(chain, room + 1), FFTFLOW_ERROR_INVALID, "acquired");
        room = room < 400 ? room : 400;
        memcpy(slot, with.in.data + 2 * done, room * 2 * sizeof(double));
        ck_assert_ok(fftflow_chain_commit(chain, room));
        done += room;
    }
    finish_stream(chain, &out);
    fftflow_chain_free(chain);
    tear_down(&with, out);
}

START_TEST(refills_one_buffer_without_spoiling_what_was_sent)
{
    fixture with = set_up();
    fftflow_chain *chain = convolving(&with);
    double *data = NULL;
    fftflow_buffer *buffer = pinned(&with, 501, &data);
    values out = {0};
    uint64_t taken = 0;

    ck_assert_fails(fftflow_chain_send_buffer(chain, buffer, 2, 500, &taken), FFTFLOW_ERROR_INVALID,
                    "within");
    send_frames(chain, with.in, 0, 500, 7, false, &out);
    for (size_t done = 500; done < with.in.frames; done += taken) {
        ck_assert_ok(fftflow_buffer_map_writable(buffer, (void **)&data));
        memcpy(data + 2, with.in.data + 2 * done, 1000 * sizeof(double));
        ck_assert_int_ge(fftflow_chain_send_buffer(chain, buffer, 1, 500, &taken), FFTFLOW_OK);
        receive_all(chain, &out);
    }
    fftflow_buffer_unref(buffer);
    finish_stream(chain, &out);
    fftflow_chain_free(chain);
    tear_down(&with, out);
}

/* Gives each result of `from` to both chains, and takes what the first of them gives. */
static void pass_on(fftflow_chain *from, fftflow_chain *const to[2], values out[2])
{
    fftflow_buffer *buffer = NULL;

    while (fftflow_chain_receive(from, &buffer) == FFTFLOW_OK) {
        const uint64_t frames = fftflow_buffer_get_frames(buffer);

        for (int i = 0; i < 2; i++) {
            uint64_t taken = 0;
            for (uint64_t done = 0; done < frames; done += taken) {
                ck_assert_int_ge(
                    fftflow_chain_send_buffer(to[i], buffer, done, frames - done, &taken),
                    FFTFLOW_OK);
                receive_all(to[i], &out[i]);
            }
        }
        fftflow_buffer_unref(buffer);
    }
}

START_TEST(keeps_a_spectrum_on_the_device_for_two_inverses)
{
    fixture with = set_up();
    fftflow_chain_settings settings = with.settings;
    fftflow_chain_stats stats[3];
    values out[2] = {{0}};
    uint64_t taken = 0;

    settings.keep_on_device = true;

    fftflow_chain *forward =
        chain_of(&settings, stage_of("stft", _i ? "fft-size 256" : "fft-size 200"), NULL);
    settings = (fftflow_chain_settings){fftflow_chain_get_info(forward)->output,
                                        .output_format = FFTFLOW_F64, .device = settings.device,
                                        .slot_frames = 11};

    fftflow_chain *const inverses[] = {
        chain_of(&settings, stage_of("istft", ""), convolve_stage(with.taps, "")),
        chain_of(&settings, stage_of("istft", ""), NULL)};
    for (size_t done = 0; done < with.in.frames; done += taken) {
        ck_assert_int_ge(
            fftflow_chain_send(forward, with.in.data + 2 * done, with.in.frames - done, &taken),
            FFTFLOW_OK);
        pass_on(forward, inverses, out);
    }
    ck_assert_ok(fftflow_chain_finish(forward));
    for (int i = 0; i < 2; i++)
        ck_assert_ok(fftflow_chain_set_signal_frames(inverses[i], with.in.frames));
    pass_on(forward, inverses, out);
    fftflow_chain_get_stats(forward, &stats[2]);
    fftflow_chain_free(forward);
    for (int i = 0; i < 2; i++) {
        finish_stream(inverses[i], &out[i]);
        fftflow_chain_get_stats(inverses[i], &stats[i]);
        fftflow_chain_free(inverses[i]);
    }

    const uint64_t frame_bytes =
        fftflow_device_get_info(settings.device)->shares_host_memory ? 0 : 16;
    ck_assert_uint_eq(stats[2].bytes_up, with.in.frames * frame_bytes);
    ck_assert_uint_eq(stats[2].bytes_down + stats[0].bytes_up + stats[1].bytes_up, 0);
    ck_assert_uint_eq(stats[0].bytes_down, with.expected.frames * frame_bytes);
    ck_assert_close(out[1], with.in, 1e-6);
    free(out[1].data);
    tear_down(&with, out[0]);
}

START_TEST(lets_results_be_held_past_the_chain)
{
    fixture with = set_up();
    fftflow_buffer *held[64];
    const values out = silence(with.expected.frames, 2);
    size_t count = 0;
    uint64_t taken = 0;

    with.settings.keep_on_device = _i;

    fftflow_chain *chain = convolving(&with);
    for (size_t done = 0; done < with.in.frames; done += taken) {
        if (fftflow_chain_send(chain, with.in.data + 2 * done, with.in.frames - done, &taken) ==
            FFTFLOW_OK)
            ck_assert_ok(fftflow_chain_finish(chain));
        while (fftflow_chain_receive(chain, &held[count]) == FFTFLOW_OK)
            count++;
    }
    fftflow_chain_free(chain);
    for (size_t i = 0, done = 0; i < count; i++) {
        const void *data = NULL;
        void *writable = NULL;

        ck_assert_fails(fftflow_buffer_map_writable(held[i], &writable), FFTFLOW_ERROR_INVALID,
                        "read-only");
        ck_assert_ok(fftflow_buffer_map(held[i], &data));
        memcpy(out.data + 2 * done, data, fftflow_buffer_get_frames(held[i]) * 2 * sizeof(double));
        done += fftflow_buffer_get_frames(held[i]);
        fftflow_buffer_unref(held[i]);
    }
    tear_down(&with, out);
}

START_TEST(collects_whole_blocks_and_resets_in_mid_stream)
{
    fixture with = set_up();
    fftflow_chain *chain = convolving(&with);
    const values other = noise(2500, 2, 9);
    values out = {0};
    uint64_t taken = 0;

    send_frames(chain, other, 0, 767, SIZE_MAX, true, &out);
    ck_assert_uint_eq(out.frames, 512);
    ck_assert_ok(fftflow_chain_send(chain, NULL, 1, &taken));
    ck_assert_ok(fftflow_chain_collect(chain));
    ck_assert_int_eq(receive_all(chain, &out), FFTFLOW_AGAIN);
    ck_assert_uint_eq(out.frames, 768);
    ck_assert_ok(fftflow_chain_send(chain, other.data, other.frames, &taken));
    ck_assert_ok(fftflow_chain_finish(chain));
    ck_assert_fails(fftflow_chain_send(chain, NULL, 1, &taken), FFTFLOW_ERROR_INVALID, "reset");
    ck_assert_ok(fftflow_chain_reset(chain));
    free(out.data), free(other.data);
    tear_down(&with, run_once(chain, with.in));
}

/* The bits of _i say whether the input and the output are pinned. A GPU can address those too. */
START_TEST(processes_spans_in_any_memory)
{
    fixture with = set_up();
    const bool on_device = _i == 4;
    const values out = silence(with.expected.frames, 2);
    double *from = with.in.data;
    double *to = out.data;
    fftflow_buffer *input = _i & 5 ? pinned(&with, with.in.frames, &from) : NULL;
    fftflow_buffer *output = _i & 6 ? pinned(&with, out.frames, &to) : NULL;
    uint64_t first = 0;
    uint64_t second = 0;

    with.settings.pace = on_device ? FFTFLOW_PACE_RESIDENT : FFTFLOW_PACE_BULK;
    memmove(from, with.in.data, with.in.frames * 2 * sizeof(double));

    fftflow_chain *chain = convolving(&with);
    fftflow_span span = {from, 7777, to, 7679, false, on_device};
    ck_assert_fails(fftflow_chain_process(chain, &span, &first), FFTFLOW_ERROR_INVALID,
                    "needs 7680");
    span.output_room++;
    ck_assert_ok(fftflow_chain_process(chain, &span, &first));
    span = (fftflow_span){from + 2 * span.input_frames,
                          with.in.frames - 7777,
                          to + 2 * first,
                          out.frames - first,
                          true,
                          on_device};
    ck_assert_ok(fftflow_chain_process(chain, &span, &second));
    ck_assert_uint_eq(first + second, out.frames);
    if (on_device)
        ck_assert_ok(fftflow_chain_reset(chain));
    memmove(out.data, to, out.frames * 2 * sizeof(double));
    fftflow_chain_free(chain);
    fftflow_buffer_unref(input);
    fftflow_buffer_unref(output);
    tear_down(&with, out);
}

START_TEST(flags_the_extra_frame)
{
    const fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    fftflow_chain *chain = chain_of(&settings, stage_of("stft", "fft-size 64 hop 32"), NULL);
    fftflow_buffer *buffer = NULL;
    uint64_t taken = 0;
    int flagged = 0;
    bool is_last_flagged = false;

    ck_assert_ok(fftflow_chain_send(chain, NULL, 320 + 17 + (uint64_t)_i, &taken));
    ck_assert_ok(fftflow_chain_finish(chain));
    while (fftflow_chain_receive(chain, &buffer) == FFTFLOW_OK) {
        is_last_flagged = fftflow_buffer_has_extra_frame(buffer);
        flagged += is_last_flagged;
        fftflow_buffer_unref(buffer);
    }
    ck_assert_int_eq(flagged, _i);
    ck_assert_int_eq(is_last_flagged, _i);
    fftflow_chain_free(chain);
}

/* Seeded: any shape, in any pieces, gives the direct sum, and the same bits when run again. */
START_TEST(holds_for_random_jobs)
{
    const values dice = noise(8, 1, 100 + (uint64_t)_i);
    size_t roll[8];
    static const size_t most[] = {5, 6000, 2500, 700, 3000, 4, 2000, 2};

    for (int i = 0; i < COUNT(roll); i++)
        roll[i] = 1 + (size_t)((dice.data[i] + 0.5) * (double)most[i]);

    const values in = noise(roll[1], roll[0], 1);
    const values taps = noise(roll[2], roll[0], 2);
    const values expected = convolved(in, taps, 0);
    fftflow_chain_settings settings = settings_for(roll[0], FFTFLOW_F32);
    fftflow_stage *stage = convolve_stage(taps, "");

    settings.slot_frames = roll[4];
    settings.slots = 1 + roll[5];
    settings.pace = roll[7] == 1 ? FFTFLOW_PACE_LIVE : FFTFLOW_PACE_BULK;
    ck_assert_ok(
        fftflow_stage_set_number(stage, "block-size", 32 + floor(pow((double)roll[3], 2) / 700)));

    fftflow_chain *chain = chain_of(&settings, stage, stage_of("convolve", "taps 1"));
    const values out = run_in_pieces(chain, in, roll[6], true);
    const values again = run_in_pieces(chain, in, roll[6], true);
    ck_assert_close(out, expected, 1e-6);
    ck_assert_close(again, out, 0);
    fftflow_chain_free(chain);
    free(again.data), free(out.data), free(expected.data), free(taps.data), free(in.data),
        free(dice.data);
}

static const char *const bad_settings[][3] = {
    {"gain", "loud", "gain must be a number, not \"loud\""},
    {"gain", "201", "gain must be from -200 to 200, not 201"},
    {"gain", "nan", "gain must be"},
    {"mix", "0,5", "mix must be a number"},
    {"outputs", "1.5", "outputs must be a whole number"},
    {"remove-delay", "-2", "must be auto or from 0"},
    {"tail", "drop", "tail must be keep or cut, not \"drop\""},
    {"ir", "/no/such/filter.wav", "/no/such/filter.wav"},
    {"colour", "red", "convolve has no parameter \"colour\""},
};

START_TEST(refuses_a_bad_setting_by_name)
{
    fftflow_stage *stage = stage_of("convolve", "");

    ck_assert_int_lt(fftflow_stage_set_text(stage, bad_settings[_i][0], bad_settings[_i][1], NULL),
                     0);
    ck_assert_contains(fftflow_last_error(), bad_settings[_i][2]);
    fftflow_stage_free(stage);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("streaming");

    add_test(suite, fills_slots_in_place, 3);
    add_test(suite, refills_one_buffer_without_spoiling_what_was_sent, 1);
    add_test(suite, keeps_a_spectrum_on_the_device_for_two_inverses, 2);
    add_test(suite, lets_results_be_held_past_the_chain, 2);
    add_test(suite, collects_whole_blocks_and_resets_in_mid_stream, 1);
    add_test(suite, processes_spans_in_any_memory, 5);
    add_test(suite, flags_the_extra_frame, 2);
    add_test(suite, holds_for_random_jobs, 40);
    add_test(suite, refuses_a_bad_setting_by_name, COUNT(bad_settings));
    return suite;
}
