/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdio.h>

#include "lib/chains.h"

#define TEXT_SIZE 1024

static const char *write_text(const char *name, const char *text)
{
    const char *path = test_temp_path(name);
    FILE *file = fopen(path, "wb");

    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
    return path;
}

static const char *write_taps(const char *name, values taps, double rate)
{
    const fftflow_write_settings settings = {
        .stream = {.format = FFTFLOW_F64, .channels = taps.width, .rate = rate}};
    const char *path = test_temp_path(name);
    fftflow_writer *writer = NULL;

    ck_assert_ok(fftflow_writer_open(path, &settings, &writer));
    ck_assert_ok(fftflow_writer_write(writer, taps.data, taps.frames));
    ck_assert_ok(fftflow_writer_commit(writer, 0));
    fftflow_writer_close(writer);
    return path;
}

static fftflow_stage *stage_with(const char *name, const char *text, const char *settings)
{
    fftflow_stage *stage = stage_of("convolve", settings);

    ck_assert_ok(fftflow_stage_set_text(stage, name, text, NULL));
    return stage;
}

static fftflow_stage *routed(const char *routes, const char *settings)
{
    return stage_with("routes", write_text("routes.txt", routes), settings);
}

/* One crossover, as people type and save it. */
static const char *const crossovers[] = {
    "1 1 low.wav\n2 1 low.wav delay=3\n2 3 the high#1.wav channel=2 gain=-6 delay=600\n",
    "\xef\xbb\xbf# Tweeter\r\n\t2\t3\t\"the high#1.wav\"  Delay=600 gain=-6.0 channel=2 # hot\r\n"
    "\r\n  1 1 ./low.wav # gain=3\r\n2 1 'low.wav' delay=+3",
};

START_TEST(is_the_sum_over_its_lines)
{
    const values in = noise(2500, 2, 1);
    const values low = noise(900, 1, 2);
    const values high = noise(500, 2, 3);
    const values matrix = silence(1100, 6);
    fftflow_chain_settings settings = settings_for(2, _i & 1 ? FFTFLOW_F64 : FFTFLOW_F32);

    for (size_t i = 0; i < low.frames; i++)
        matrix.data[6 * i] = matrix.data[6 * (i + 3) + 3] = low.data[i];
    for (size_t i = 0; i < high.frames; i++)
        matrix.data[6 * (i + 600) + 5] = pow(10, -6.0 / 20) * high.data[2 * i + 1];
    write_taps("low.wav", low, RATE);
    write_taps("the high#1.wav", high, RATE);
    settings.pace = _i & 2 ? FFTFLOW_PACE_LIVE : FFTFLOW_PACE_BULK;

    fftflow_stage *stage = routed(crossovers[_i / 4], _i & 2 ? "block-size 32" : "");
    const values out = run_once(chain_of(&settings, stage, NULL), in);
    const values expected = convolved(in, matrix, 3);
    ck_assert_close(out, expected, tolerance(settings.precision));
    free(expected.data), free(out.data), free(matrix.data), free(high.data), free(low.data),
        free(in.data);
}

/* Both files are a delay of 1 ms, which a tone shows at any rate. */
START_TEST(takes_a_file_at_its_own_rate_for_each_channel)
{
    const values in = silence(4000, 2);
    const values left = silence(49, 1);
    const values right = silence(300, 1);
    const fftflow_chain_settings settings = settings_for(2, FFTFLOW_F64);
    char list[TEXT_SIZE];

    for (size_t i = 0; i < in.frames; i++)
        in.data[2 * i] = sin(0.1 * (double)i), in.data[2 * i + 1] = cos(0.2 * (double)i);
    left.data[48] = right.data[96] = 1;
    snprintf(list, sizeof list, "%s,%s", write_taps("left.wav", left, RATE),
             write_taps("right.wav", right, 2 * RATE));

    fftflow_stage *stage = _i ? routed("1 1 left.wav delay=70\n2 2 right.wav delay=70", "")
                              : stage_with("ir-each", list, "");
    const values out = run_once(chain_of(&settings, stage, NULL), in);
    ck_assert_close(part_of(out, _i ? 1118 : 1048, 2000), part_of(in, 1000, 2000), 1e-4);
    free(out.data), free(right.data), free(left.data), free(in.data);
}

START_TEST(changes_while_playing_with_no_step)
{
    const values in = silence(6000, 1);
    fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    values out = {0};

    for (size_t i = 0; i < in.frames; i++)
        in.data[i] = 1;
    write_text("one.txt", "1\n");
    settings.pace = FFTFLOW_PACE_LIVE;

    fftflow_chain *chain = chain_of(&settings, routed("1 1 one.txt", "outputs 2"), NULL);
    fftflow_stage *next = routed("1 2 one.txt delay=5", "");
    send_frames(chain, in, 0, 1024, 256, true, &out);
    ck_assert_ok(fftflow_chain_update(chain, 0, next));
    send_frames(chain, in, 1024, in.frames, 256, true, &out);
    ck_assert_uint_gt(out.frames, 4000);
    for (size_t i = 0; i < out.frames; i++) {
        const double share = fmin(1, fmax(0, ((double)i - 1023) / 2401));

        ck_assert_double_eq_tol(out.data[2 * i], 1 - share, 1e-5);
        ck_assert_double_eq_tol(out.data[2 * i + 1], share, 1e-5);
    }
    fftflow_stage_free(next);
    fftflow_chain_free(chain);
    free(out.data), free(in.data);
}

static const struct {
    const char *line;
    const char *message;
} bad_lines[] = {
    {"0 1 one.txt", "the input must be a whole number from 1 to 4096, not \"0\""},
    {"1 one.txt", "the output must be a whole number"},
    {"1 2 # one.txt", "a route needs an input, an output and a file"},
    {"1 2 absent.wav", "absent.wav: cannot open"},
    {"1 2 -", "not standard input"},
    {"1 2 \"one.txt", "no closing quote"},
    {"1 2 two.txt", "two.txt has 2 channels, and a path takes one"},
    {"1 2 two.txt channel=3", "two.txt has 2 channels, so no channel 3"},
    {"1 2 one.txt gian=3", "no option \"gian\"; did you mean \"gain\"?"},
    {"1 2 one.txt gain = 3", "with no spaces"},
    {"1 2 one.txt gain=-1,5", "gain must be a number from -200 to 200, not \"-1,5\""},
    {"1 2 one.txt gain=nan", "gain must be a number"},
    {"1 2 one.txt gain=1 gain=2", "gain is given twice"},
    {"1 2 one.txt delay=1.5", "delay must be a whole number"},
    {"1 2 one.txt delay=16777216", "the limit is 16777216"},
    {"1 1 one.txt", "input 1 goes to output 1 already, on line 2"},
    {"3 1 one.txt", "there is no input 3, as the input has 2 channels"},
    {"1 5 one.txt", "there is no output 5, as outputs is 4"},
};

START_TEST(gives_the_line_of_an_error)
{
    const fftflow_stream in = settings_for(2, FFTFLOW_F32).input;
    fftflow_stage *stage = stage_of("convolve", "outputs 4");
    fftflow_stream out;
    char text[TEXT_SIZE];

    write_text("one.txt", "1\n");
    write_text("two.txt", "0.5,0.1\n0.25,0.7\n-0.5,0.2\n");
    snprintf(text, sizeof text, "# A comment\n1 1 one.txt\n%s\n", bad_lines[_i].line);

    fftflow_status status =
        fftflow_stage_set_text(stage, "routes", write_text("routes.txt", text), NULL);
    if (status == FFTFLOW_OK)
        status = fftflow_stage_describe(stage, &in, &out);
    ck_assert_int_lt(status, FFTFLOW_OK);
    ck_assert_contains(fftflow_last_error(), "routes.txt: line 3: ");
    ck_assert_contains(fftflow_last_error(), bad_lines[_i].message);
    fftflow_stage_free(stage);
}

START_TEST(refuses_what_does_not_fit_and_tells_of_an_input_left_out)
{
    const values taps = noise(100, 1, 1);
    const char *one = write_taps("one.wav", taps, RATE);
    fftflow_array *array = array_of(taps, 0);
    fftflow_chain_settings settings = settings_for(2, FFTFLOW_F32);
    fftflow_stage *stage = stage_with("ir-each", one, "");
    fftflow_stream out;
    heard log = {0};

    ck_assert_fails(fftflow_stage_describe(stage, &settings.input, &out), FFTFLOW_ERROR_DATA,
                    "ir-each names 1 file, but the input has 2 channels");
    ck_assert_fails(fftflow_stage_set_text(stage, "ir-each", ",b.wav", NULL), FFTFLOW_ERROR_INVALID,
                    "file 1 has no name");
    ck_assert_fails(fftflow_stage_set_text(stage, "routes", one, NULL), FFTFLOW_ERROR_DATA,
                    "give it as ir");
    ck_assert_fails(fftflow_stage_set_text(stage, "routes", write_text("empty.txt", "#\n"), NULL),
                    FFTFLOW_ERROR_DATA, "there are no routes");
    ck_assert_ok(fftflow_stage_set_array(stage, "ir-each", array));
    ck_assert_fails(fftflow_stage_describe(stage, &settings.input, &out), FFTFLOW_ERROR_INVALID,
                    "give arrays as ir");
    ck_assert_ok(fftflow_stage_set_array(stage, "ir", array));
    ck_assert_fails(fftflow_stage_describe(stage, &settings.input, &out), FFTFLOW_ERROR_INVALID,
                    "both ir and ir-each");
    settings.listener = listener_for(&log);
    fftflow_chain_free(chain_of(&settings, routed("1 1 one.wav", ""), NULL));
    ck_assert_contains(log.message, "those after 1 have no route");
    fftflow_stage_free(stage);
    fftflow_array_unref(array);
    free(taps.data);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("routes");

    add_test(suite, is_the_sum_over_its_lines, 4 * COUNT(crossovers));
    add_test(suite, takes_a_file_at_its_own_rate_for_each_channel, 2);
    add_test(suite, changes_while_playing_with_no_step, 1);
    add_test(suite, gives_the_line_of_an_error, COUNT(bad_lines));
    add_test(suite, refuses_what_does_not_fit_and_tells_of_an_input_left_out, 1);
    return suite;
}
