/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs the programs of samples/c, and checks what they write. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/chains.h"

#define FRAMES ((size_t)100 * 128)

static const char *save(const char *name, values signal, const char *raw)
{
    const char *path = test_temp_path(name);
    const fftflow_write_settings settings = {
        .stream = {.format = FFTFLOW_F32, .channels = signal.width, .rate = RATE},
        .format_is_required = true,
        .raw = raw};
    float *samples = calloc(signal.frames * signal.width, sizeof *samples);
    fftflow_writer *writer = NULL;

    ck_assert_ptr_nonnull(samples);
    for (size_t i = 0; i < signal.frames * signal.width; i++)
        samples[i] = (float)signal.data[i];
    ck_assert_ok(fftflow_writer_open(path, &settings, &writer));
    ck_assert_ok(fftflow_writer_write(writer, samples, signal.frames));
    ck_assert_ok(fftflow_writer_commit(writer, 0));
    fftflow_writer_close(writer);
    free(samples);
    return path;
}

static void assert_file_holds(const char *path, const fftflow_read_settings *settings,
                              values expected)
{
    fftflow_array *array = NULL;

    ck_assert_ok(fftflow_array_load(path, settings, &array));

    const fftflow_array_info *info = fftflow_array_get_info(array);
    const values found = silence(info->shape[0], info->shape[1]);
    for (size_t i = 0; i < found.frames * found.width; i++)
        found.data[i] = info->format == FFTFLOW_F32 ? ((const float *)info->data)[i]
                                                    : ((const double *)info->data)[i];
    ck_assert_close(found, expected, tolerance(FFTFLOW_F32));
    free(found.data);
    fftflow_array_unref(array);
}

/* Gives the exit status. `words` ends with NULL. */
static int run_program(const char *const *words, const char *input, const char *output)
{
    posix_spawn_file_actions_t files;
    pid_t child = 0;
    int status = 0;

    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, input, O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, output, O_WRONLY | O_CREAT, 0600);
    ck_assert_int_eq(posix_spawn(&child, words[0], &files, NULL, (char *const *)words, environ), 0);
    posix_spawn_file_actions_destroy(&files);
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

START_TEST(the_callback_filters_with_no_delay)
{
    const values in = noise(FRAMES, 2, 1);
    const values taps = noise(5000, 4, 2);
    const values expected = convolved(in, taps, 2);
    const char *const words[] = {getenv("CALLBACK_SAMPLE"), save("hall.wav", taps, NULL), NULL};
    const fftflow_read_settings raw = {"f32le", RATE, 2};
    const char *out = test_temp_path("wet.raw");

    ck_assert_int_eq(run_program(words, save("dry.raw", in, "f32le"), out), 0);
    assert_file_holds(out, &raw, part_of(expected, 0, FRAMES));
    free(in.data), free(taps.data), free(expected.data);
}
END_TEST

START_TEST(send_and_receive_filter_a_file)
{
    const values in = noise(4 * FRAMES + 1, 3, 1);
    const values taps = noise(300, 3, 2);
    const values expected = convolved(in, taps, 0);
    const char *out = test_temp_path("out.wav");
    const char *const words[] = {getenv("SEND_RECEIVE_SAMPLE"), save("hall.wav", taps, NULL),
                                 save("in.wav", in, NULL), out, NULL};

    ck_assert_int_eq(run_program(words, "/dev/null", "/dev/null"), 0);
    assert_file_holds(out, NULL, expected);
    free(in.data), free(taps.data), free(expected.data);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("samples");

    add_test(suite, the_callback_filters_with_no_delay, 1);
    add_test(suite, send_and_receive_filter_a_file, 1);
    return suite;
}
