/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A graph's text form, its stages' settings, and how it fits itself to an input. */
#include <stdio.h>

#include "chains.h"

#define TEXT_SIZE 2048

static const fftflow_stream stereo = {.format = FFTFLOW_S16, .channels = 2, .rate = RATE};

static const char *printed(const fftflow_graph *graph)
{
    static char text[TEXT_SIZE];

    ck_assert_uint_lt(fftflow_graph_print(graph, text, sizeof text), sizeof text);
    return text;
}

static const char *const spellings[][2] = {
    {"", ""},
    {" \t\n", ""},
    {"stft", "stft"},
    {"stft!istft", "stft ! istft"},
    {"stft hop=160   fft-size=400\n ! istft ", "stft fft-size=400 hop=160 ! istft"},
    {"stft fft-size = 4e2", "stft fft-size=400"},
    {"stft window='kaiser' kaiser-beta=\"8.25\"", "stft window=kaiser kaiser-beta=8.25"},
    {"stft window=hann", "stft"},
    {"convolve taps='1, -0.5' remove-delay=auto", "convolve taps=1,-0.5 remove-delay=auto"},
    {"remix select=1,3-5,2 mono=YES", "remix select=1,3-5,2 mono=true"},
    {"remix select=3-1", "remix select=3,2,1"},
    {"resample to=16e3!psd average=8", "resample to=16000 ! psd average=8"},
};

START_TEST(prints_what_it_parsed)
{
    fftflow_graph *graph = graph_of(spellings[_i][0]);
    fftflow_graph *again = graph_of(printed(graph));

    ck_assert_str_eq(printed(graph), spellings[_i][1]);
    ck_assert_str_eq(printed(again), spellings[_i][1]);
    fftflow_graph_free(graph);
    fftflow_graph_free(again);
}
END_TEST

START_TEST(prints_as_snprintf_does)
{
    fftflow_graph *graph = graph_of("stft ! istft");
    char text[8] = "xxxxxxx";

    ck_assert_uint_eq(fftflow_graph_print(graph, NULL, 0), 12);
    ck_assert_uint_eq(fftflow_graph_print(graph, text, 5), 12);
    ck_assert_mem_eq(text, "stft\0xx", 8);
    fftflow_graph_free(graph);
}
END_TEST

static const char *const file_names[] = {"plain.txt", "two words!.txt", "it's.txt",
                                         "a \"b\" 'c'.txt", "größe=1.txt"};

START_TEST(quotes_a_file_name_so_that_it_is_found_again)
{
    const char *path = test_temp_path(file_names[_i]);
    FILE *file = fopen(path, "w");
    fftflow_graph *graph = graph_of("convolve ! stft");
    char name[TEXT_SIZE];

    ck_assert(file && fputs("0.5\n0.25\n", file) >= 0 && fclose(file) == 0);
    ck_assert_ok(fftflow_stage_set_text(fftflow_graph_get_stage(graph, 0), "ir", path, NULL));

    fftflow_graph *again = graph_of(printed(graph));
    ck_assert_uint_eq(fftflow_graph_get_stage_count(again), 2);
    ck_assert_ok(
        fftflow_stage_get_text(fftflow_graph_get_stage(again, 0), "ir", name, sizeof name, NULL));
    ck_assert_str_eq(name, path);
    fftflow_graph_free(graph);
    fftflow_graph_free(again);
}
END_TEST

/* The text, the marks under it, and the cause. */
static const char *const faults[][3] = {
    {"resampel to=8000", "^^^^^^^^", "did you mean \"resample\"?"},
    {"STFT", "^^^^", "did you mean \"stft\"?"},
    {"stft ! xyzzy", "       ^^^^^", "try convolve, "},
    {"stft fftsize=64", "     ^^^^^^^", "did you mean \"fft-size\"?"},
    {"stft fft_size=64", "     ^^^^^^^^", "did you mean \"fft-size\"?"},
    {"stft --hop=64", "     ^^^^^", "did you mean \"hop\"?"},
    {"stft window=han", "            ^^^", "window must be hann, "},
    {"stft hop=ten", "         ^^^", "a number, not \"ten\""},
    {"stft hop=-4 ! istft", "         ^^", "hop must be"},
    {"stft hop", "     ^^^", "hop needs a value"},
    {"stft hop= window=hann", "     ^^^", "hop needs a value"},
    {"stft hop=8 hop=9", "           ^^^", "hop is set twice"},
    {"stft istft", "     ^^^^^", "needs a \"!\" before it"},
    {"stft ! ! istft", "       ^", "the name of a stage is missing"},
    {"stft !", "      ^", "the name of a stage is missing"},
    {"convolve ir='hall.wav", "            ^", "never closed"},
    {"remix select=0", "             ^", "select"},
    {"remix mono", "      ^^^^", "mono=true"},
};

START_TEST(points_at_the_word_that_is_wrong)
{
    fftflow_graph *graph = NULL;
    char lines[TEXT_SIZE];

    ck_assert_fails(fftflow_graph_parse(faults[_i][0], NULL, &graph), FFTFLOW_ERROR_INVALID,
                    faults[_i][2]);
    ck_assert_ptr_null(graph);
    snprintf(lines, sizeof lines, "\n  %s\n  %s", faults[_i][0], faults[_i][1]);
    ck_assert_pstr_eq(strchr(fftflow_last_error(), '\n'), lines);
}
END_TEST

START_TEST(names_a_file_that_is_missing)
{
    fftflow_graph *graph = NULL;

    ck_assert_fails(fftflow_graph_parse("convolve ir=no-such.wav", NULL, &graph), FFTFLOW_ERROR_IO,
                    "no-such.wav");
}
END_TEST

START_TEST(parses_or_refuses_any_mix_of_its_own_words)
{
    static const char *const words[] = {"stft", "remix", "mel",  "hop", "select", "mono", "!",  "!",
                                        " ",    " ",     " ",    "=",   "=",      "'",    "\"", "1",
                                        "-",    ",",     "true", "é",   "\n",     "\x80"};
    unsigned seed = 1;
    int parsed = 0;

    for (int round = 0; round < 20000; round++) {
        char text[TEXT_SIZE] = "";
        fftflow_graph *graph = NULL;
        size_t length = 0;

        for (int left = rand_r(&seed) % (round % 100 ? 8 : 200); left > 0; left--)
            length += (size_t)sprintf(text + length, "%s", words[rand_r(&seed) % COUNT(words)]);

        const fftflow_status status = fftflow_graph_parse(text, NULL, &graph);
        if (status != FFTFLOW_OK &&
            (status != FFTFLOW_ERROR_INVALID || !strchr(fftflow_last_error(), '^')))
            ck_abort_msg("\"%s\" gave %d: %s", text, status, fftflow_last_error());
        parsed += fftflow_graph_get_stage_count(graph) > 0;
        fftflow_graph_free(graph);
    }
    ck_assert_int_gt(parsed, 100);
}
END_TEST

START_TEST(lists_types_whose_settings_read_back)
{
    const fftflow_stage_info *type = NULL;
    uint64_t count = 0;

    for (; (type = fftflow_stage_type(count)); count++) {
        fftflow_stage *stage = stage_of(type->name, "");
        const fftflow_param *param = NULL;

        ck_assert_ptr_eq(fftflow_stage_get_info(stage), type);
        ck_assert(*type->summary && *type->description && type->takes && type->gives);
        for (uint64_t i = 0; (param = fftflow_stage_param(type->name, i)); i++) {
            char text[TEXT_SIZE];
            double number = 0;

            ck_assert_ok(fftflow_stage_get_text(stage, param->name, text, sizeof text, NULL));
            if (!*text)
                continue;
            ck_assert_ok(fftflow_stage_set_text(stage, param->name, text, NULL));
            ck_assert_ok(fftflow_stage_get_number(stage, param->name, &number));
            ck_assert_double_eq(number, param->initial);
        }
        fftflow_stage_free(stage);
    }
    ck_assert_uint_ge(count, 10);
}
END_TEST

START_TEST(reads_back_an_array_and_every_digit_of_a_number)
{
    fftflow_stage *stage = stage_of("convolve", "taps 1,2,3");
    fftflow_array *taps = NULL;
    char text[TEXT_SIZE];
    double number = 0;
    size_t length = 0;

    ck_assert_ok(fftflow_stage_get_array(stage, "taps", &taps));
    ck_assert_uint_eq(fftflow_array_get_info(taps)->shape[0], 3);
    ck_assert_ok(fftflow_stage_get_array(stage, "ir", &taps));
    ck_assert_ptr_null(taps);
    ck_assert_ok(fftflow_stage_set_number(stage, "gain", 0.1 + 0.2));
    ck_assert_ok(fftflow_stage_get_text(stage, "gain", text, sizeof text, &length));
    ck_assert_str_eq(text, "0.30000000000000004");
    ck_assert_uint_eq(length, 19);
    ck_assert_fails(fftflow_stage_get_number(stage, "taps", &number), FFTFLOW_ERROR_INVALID,
                    "takes an array");
    ck_assert_fails(fftflow_stage_get_array(stage, "gain", &taps), FFTFLOW_ERROR_INVALID,
                    "does not take an array");
    fftflow_stage_free(stage);
}
END_TEST

START_TEST(keeps_its_own_copies_of_stages)
{
    fftflow_stage *stage = stage_of("stft", "hop 8");
    fftflow_graph *graph = NULL;
    fftflow_graph *copy = NULL;

    ck_assert_ok(fftflow_graph_new(&stage, 1, &graph));
    ck_assert_ok(fftflow_stage_set_number(stage, "hop", 9));
    ck_assert_ok(fftflow_graph_copy(graph, &copy));
    ck_assert_ok(fftflow_graph_append(copy, stage));
    ck_assert_ok(fftflow_stage_set_number(fftflow_graph_get_stage(copy, 0), "hop", 7));
    fftflow_stage_free(stage);
    ck_assert_str_eq(printed(graph), "stft hop=8");
    ck_assert_str_eq(printed(copy), "stft hop=7 ! stft hop=9");
    ck_assert_ptr_null(fftflow_graph_get_stage(copy, 2));
    fftflow_graph_free(graph);
    fftflow_graph_free(copy);
}
END_TEST

static const char *const implied[][2] = {
    {"mask points=0,0,24000,-20", "stft ! mask points=0,0,24000,-20 ! istft"},
    {"denoise fft-size=256", "stft fft-size=256 ! denoise ! istft"},
    {"resample down=3 ! mel mel=20", "resample down=3 ! stft ! mel mel=20"},
};

START_TEST(adds_the_transforms_that_a_spectral_stage_needs)
{
    const fftflow_chain_settings settings = settings_for(2, FFTFLOW_F64);
    const values in = noise(9000, 2, 1);
    const values fitted = run_once(chain_of_text(&settings, implied[_i][0]), in);
    const values spelt_out = run_once(chain_of_text(&settings, implied[_i][1]), in);

    ck_assert_close(fitted, spelt_out, 0);
    free(in.data), free(fitted.data), free(spelt_out.data);
}
END_TEST

START_TEST(counts_only_the_graphs_own_stages_in_an_update)
{
    const fftflow_chain_settings settings = settings_for(1, FFTFLOW_F64);
    fftflow_chain *chain = chain_of_text(&settings, "mask points=0,0 ! convolve taps=1");
    fftflow_stage *quieter = stage_of("convolve", "taps 1 gain -20");
    const values in = noise(5000, 1, 1);

    ck_assert_fails(fftflow_chain_update(chain, 0, quieter), FFTFLOW_ERROR_INVALID, "no convolve");
    ck_assert_ok(fftflow_chain_update(chain, 1, quieter));
    ck_assert_ok(fftflow_chain_reset(chain));

    const values out = run_once(chain, in);
    for (size_t i = 0; i < in.frames; i++)
        in.data[i] *= 0.1;
    ck_assert_close(out, in, 1e-12);
    fftflow_stage_free(quieter);
    free(in.data), free(out.data);
}
END_TEST

START_TEST(describes_its_output_with_no_device)
{
    fftflow_graph *graph = graph_of(
        "remix mono=true ! resample to=16000 ! stft fft-size=400 hop=160 ! mel mel=80 values=db");
    fftflow_graph *backwards = graph_of("stft ! resample to=8000");
    fftflow_stream out;

    ck_assert_ok(fftflow_graph_describe(graph, &stereo, &out));
    ck_assert(out.kind == FFTFLOW_SPECTRUM && out.mel && out.values == FFTFLOW_VALUES_DB);
    ck_assert(out.format == FFTFLOW_F32 && out.channels == 1 && out.bins == 80 && out.hop == 160);
    ck_assert_double_eq(out.rate, 16000);
    ck_assert_fails(fftflow_graph_describe(backwards, &stereo, &out), FFTFLOW_ERROR_DATA,
                    "resample takes a signal");
    fftflow_graph_free(graph);
    fftflow_graph_free(backwards);
}
END_TEST

static const struct {
    const char *graph;
    uint64_t origins[3];
} traces[] = {
    {"psd", {1, 2, 99}},
    {"remix select=2,1,2 ! resample down=2 ! remix select=2-3 ! stft", {1, 2, 99}},
    {"remix select=2 mono=true", {2, 99, 99}},
    {"remix mono=true ! remix select=1,1", {0, 0, 99}},
};

START_TEST(traces_channels_to_the_input)
{
    fftflow_graph *graph = graph_of(traces[_i].graph);
    uint64_t origins[] = {99, 99, 99};

    ck_assert_ok(fftflow_graph_trace_channels(graph, &stereo, origins));
    ck_assert_mem_eq(origins, traces[_i].origins, sizeof origins);
    fftflow_graph_free(graph);
}
END_TEST

START_TEST(explains_each_link_and_what_was_added)
{
    const fftflow_chain_settings settings = {.input = stereo};
    fftflow_chain *chain = chain_of_text(&settings, "resample to=16000 ! mel mel=40");
    char text[TEXT_SIZE];
    const size_t length = fftflow_chain_explain(chain, text, sizeof text);

    ck_assert_uint_eq(length, strlen(text));
    ck_assert_contains(text, "input: s16\n  -> signal (channel 2), at 48000 Hz\nresample to=16000");
    ck_assert_contains(text, "-> signal (channel 2), at 16000 Hz\nstft");
    ck_assert_contains(text, "(channel 2, frequency 1025), complex, at 31.25 frames a second");
    ck_assert_contains(text, "-> power (channel 2, band 40), at 31.25 frames a second");
    fftflow_chain_free(chain);
}
END_TEST

static const char *const not_for_callbacks[][2] = {
    {"resample down=2 ! resample to=48000", "resample cannot run in a callback"},
    {"psd", "psd cannot run in a callback"},
    {"mel", "mel cannot run in a callback"},
    {"stft", "end the graph with istft"},
};

START_TEST(names_the_stage_that_cannot_run_in_a_callback)
{
    const fftflow_chain_settings settings = {.input = stereo, .pace = FFTFLOW_PACE_CALLBACK};
    fftflow_graph *graph = graph_of(not_for_callbacks[_i][0]);
    fftflow_chain *chain = NULL;

    ck_assert_fails(fftflow_chain_new_from_graph(&settings, graph, &chain), FFTFLOW_ERROR_INVALID,
                    not_for_callbacks[_i][1]);
    fftflow_graph_free(graph);
}
END_TEST

START_TEST(refuses_a_graph_that_no_memory_holds)
{
    const fftflow_chain_settings settings = settings_for(FFTFLOW_MAX_CHANNELS, FFTFLOW_F64);
    fftflow_graph *graph = graph_of("resample to=96000 ! psd fft-size=16777216");
    fftflow_chain *chain = NULL;

    ck_assert_fails(fftflow_chain_new_from_graph(&settings, graph, &chain), FFTFLOW_ERROR_MEMORY,
                    "needs");
    fftflow_graph_free(graph);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("graph");

    add_test(suite, prints_what_it_parsed, COUNT(spellings));
    add_test(suite, prints_as_snprintf_does, 1);
    add_test(suite, quotes_a_file_name_so_that_it_is_found_again, COUNT(file_names));
    add_test(suite, points_at_the_word_that_is_wrong, COUNT(faults));
    add_test(suite, names_a_file_that_is_missing, 1);
    add_test(suite, parses_or_refuses_any_mix_of_its_own_words, 1);
    add_test(suite, lists_types_whose_settings_read_back, 1);
    add_test(suite, reads_back_an_array_and_every_digit_of_a_number, 1);
    add_test(suite, keeps_its_own_copies_of_stages, 1);
    add_test(suite, adds_the_transforms_that_a_spectral_stage_needs, COUNT(implied));
    add_test(suite, counts_only_the_graphs_own_stages_in_an_update, 1);
    add_test(suite, describes_its_output_with_no_device, 1);
    add_test(suite, traces_channels_to_the_input, COUNT(traces));
    add_test(suite, explains_each_link_and_what_was_added, 1);
    add_test(suite, names_the_stage_that_cannot_run_in_a_callback, COUNT(not_for_callbacks));
    add_test(suite, refuses_a_graph_that_no_memory_holds, 1);
    return suite;
}
