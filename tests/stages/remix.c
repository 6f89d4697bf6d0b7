/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/chains.h"

static const struct {
    const char *graph;
    size_t channels;
    bool is_mono;
    size_t picks[6]; /* counting from 1, and ending with 0; none stands for all */
} remixes[] = {
    {"remix", 3},
    {"remix select=1,3-5", 5, false, {1, 3, 4, 5}},
    {"remix select=' 4-2, 2 '", 4, false, {4, 3, 2, 2}},
    {"remix select=1,1", 1, false, {1, 1}},
    {"remix mono=true", 2, true},
    {"remix mono=true select=2,7,7", 7, true, {2, 7, 7}},
    {"remix mono=true", FFTFLOW_MAX_CHANNELS, true},
};

static values remixed(values in, int row, size_t parts)
{
    const size_t *picks = remixes[row].picks;
    size_t count = picks[0] ? 0 : remixes[row].channels;

    while (picks[0] && picks[count])
        count++;

    const bool is_mono = remixes[row].is_mono;
    const values out = silence(in.frames, parts * (is_mono ? 1 : count));
    for (size_t frame = 0; frame < in.frames; frame++) {
        for (size_t i = 0; i < count * parts; i++) {
            const size_t from = picks[0] ? (picks[i / parts] - 1) * parts + i % parts : i;

            out.data[frame * out.width + (is_mono ? i % parts : i)] +=
                in.data[frame * in.width + from] / (is_mono ? (double)count : 1);
        }
    }
    return out;
}

START_TEST(picks_channels_or_takes_their_mean)
{
    const int row = _i / 4;
    const size_t parts = _i & 2 ? 2 : 1;
    const size_t channels = remixes[row].channels;
    const values in = noise(channels > 100 ? 50 : 3000, parts * channels, 1);
    const values expected = remixed(in, row, parts);
    fftflow_chain_settings settings = settings_for(channels, _i & 1 ? FFTFLOW_F64 : FFTFLOW_F32);

    settings.input.iq = parts == 2;
    settings.slot_frames = 700;

    fftflow_chain *chain = chain_of_text(&settings, remixes[row].graph);
    const values out = run_in_pieces(chain, in, 333, true);
    ck_assert_close(out, expected, remixes[row].is_mono ? tolerance(settings.precision) : 0);
    fftflow_chain_free(chain);
    free(in.data), free(expected.data), free(out.data);
}
END_TEST

static const char *const bad_lists[] = {"0", "1,,2", "1-", "-1", "1.5", "a", "1,", "1-4097", ""};

START_TEST(refuses_a_list_that_is_not_of_channels)
{
    fftflow_stage *stage = stage_of("remix", "");

    ck_assert_fails(fftflow_stage_set_text(stage, "select", bad_lists[_i], NULL),
                    FFTFLOW_ERROR_INVALID, "select");
    fftflow_stage_free(stage);
}
END_TEST

START_TEST(refuses_a_channel_that_the_input_lacks)
{
    const fftflow_stream in = settings_for(2, FFTFLOW_F32).input;
    fftflow_stage *stage = stage_of("remix", "select 1-3");
    fftflow_stream out;

    ck_assert_fails(fftflow_stage_describe(stage, &in, &out), FFTFLOW_ERROR_DATA,
                    "select names channel 3, but the input has 2 channels");
    fftflow_stage_free(stage);
}
END_TEST

static const struct {
    const char *graph;
    uint64_t mask;
} kept_masks[] = {
    {"resample down=2 ! denoise ! convolve taps=1", 0x60f},
    {"remix select=1,3,6", 0x405},
    {"remix select=2,1", 0},
    {"remix mono=true", 0},
    {"channelize bands=2", 0},
};

START_TEST(keeps_the_speakers_that_a_mask_can_name)
{
    fftflow_stream in = settings_for(6, FFTFLOW_F32).input;
    fftflow_graph *graph = graph_of(kept_masks[_i].graph);
    fftflow_stream out;

    in.channel_mask = 0x60f;
    ck_assert_ok(fftflow_graph_describe(graph, &in, &out));
    ck_assert_uint_eq(out.channel_mask, kept_masks[_i].mask);
    fftflow_graph_free(graph);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("remix");

    add_test(suite, picks_channels_or_takes_their_mean, 4 * COUNT(remixes));
    add_test(suite, refuses_a_list_that_is_not_of_channels, COUNT(bad_lists));
    add_test(suite, refuses_a_channel_that_the_input_lacks, 1);
    add_test(suite, keeps_the_speakers_that_a_mask_can_name, COUNT(kept_masks));
    return suite;
}
