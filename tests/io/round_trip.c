/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is written comes back, in every container and sample format. */
#include <string.h>

#include "files.h"

#define FRAMES 20011
#define CHANNELS 3

static const struct {
    const char *name;
    fftflow_format format;
} cases[] = {
    {"a.wav", FFTFLOW_U8},   {"a.wav", FFTFLOW_S16},  {"a.WAV", FFTFLOW_S24},
    {"a.wav", FFTFLOW_S32},  {"a.wav", FFTFLOW_F32},  {"a.wav", FFTFLOW_F64},
    {"a.flac", FFTFLOW_S8},  {"a.flac", FFTFLOW_S16}, {"a.flac", FFTFLOW_S24},
    {"a.aiff", FFTFLOW_S16}, {"a.aiff", FFTFLOW_F32}, {"a.caf", FFTFLOW_F64},
    {"a.w64", FFTFLOW_S24},  {"a.au", FFTFLOW_S32},   {"a.npy", FFTFLOW_U8},
    {"a.npy", FFTFLOW_S8},   {"a.npy", FFTFLOW_S16},  {"a.npy", FFTFLOW_S32},
    {"a.npy", FFTFLOW_F32},  {"a.npy", FFTFLOW_F64},
};

static const char *write_case(int index, const void *data, uint64_t frames)
{
    const fftflow_write_settings settings = {
        .stream = {.format = cases[index].format, .channels = CHANNELS, .rate = 44100},
        .format_is_required = true,
    };

    return write_frames(cases[index].name, &settings, data, frames);
}

START_TEST(samples_come_back_unchanged)
{
    const void *data = noise(cases[_i].format, (size_t)FRAMES * CHANNELS);
    const contents file = read_file(write_case(_i, data, FRAMES), NULL);

    ck_assert_int_eq(file.info.stream.format, cases[_i].format);
    ck_assert_uint_eq(file.info.stream.channels, CHANNELS);
    ck_assert_double_eq(file.info.stream.rate, 44100);
    ck_assert_uint_eq(file.info.frames, FRAMES);
    ck_assert_uint_eq(file.frames, FRAMES);
    ck_assert(!memcmp(file.data, data, FRAMES * fftflow_stream_frame_size(&file.info.stream)));
    ck_assert_str_eq(warnings, "");
}
END_TEST

START_TEST(a_file_loads_as_an_exact_array)
{
    const char *path = write_case(_i, noise(cases[_i].format, (size_t)FRAMES * CHANNELS), FRAMES);
    const contents file = read_file(path, NULL);
    const fftflow_array_info *array = load_array(path);
    size_t wrong = 0;

    ck_assert_str_eq(array->name, path);
    ck_assert_double_eq(array->rate, 44100);
    ck_assert(array->shape[0] == FRAMES && array->shape[1] == CHANNELS && array->shape[2] == 0);
    for (size_t i = 0; i < (size_t)FRAMES * CHANNELS; i++)
        wrong += element(array, i) != sample(&file, i);
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

START_TEST(seeking_finds_the_frame)
{
    const char *data = noise(cases[_i].format, (size_t)FRAMES * CHANNELS);
    const uint64_t places[] = {12345, 0, FRAMES - 2, 7};
    fftflow_reader *reader = NULL;
    double frames[2 * CHANNELS];
    uint64_t got = 0;

    ck_assert_ok(fftflow_reader_open(write_case(_i, data, FRAMES), NULL, &reader));

    const size_t size = fftflow_stream_frame_size(&fftflow_reader_get_info(reader)->stream);
    for (int i = 0; i < COUNT(places); i++) {
        ck_assert_ok(fftflow_reader_seek(reader, places[i]));
        ck_assert_ok(fftflow_reader_read(reader, frames, 2, &got));
        ck_assert_mem_eq(frames, data + places[i] * size, 2 * size);
        ck_assert_ok(fftflow_reader_seek(reader, FRAMES));
        ck_assert_int_eq(fftflow_reader_read(reader, frames, 2, &got), FFTFLOW_END);
    }
    ck_assert_fails(fftflow_reader_seek(reader, FRAMES + 1), FFTFLOW_ERROR_INVALID, "past the end");
    fftflow_reader_close(reader);
}
END_TEST

START_TEST(no_frames_make_a_valid_file)
{
    const char *path = write_case(_i, "", 0);

    ck_assert_uint_eq(read_file(path, NULL).frames, 0);
    ck_assert_uint_eq(load_array(path)->shape[0], 0);
}
END_TEST

START_TEST(a_spectrum_keeps_what_the_inverse_needs)
{
    const double values[] = {0.1, 1.0 / 3, 1, 0.7, 0.25, 1e-300};
    const fftflow_array_info window = {.data = values, .format = FFTFLOW_F64, .shape = {6}};
    fftflow_write_settings settings = {
        .stream = {.kind = FFTFLOW_SPECTRUM,
                   .format = FFTFLOW_F32,
                   .channels = 2,
                   .rate = 0.3,
                   .window = FFTFLOW_WINDOW_CUSTOM,
                   .bins = 4,
                   .fft_size = 6,
                   .hop = 2},
        .channel_mask = 3,
    };
    const void *data = noise(FFTFLOW_F32, 80);
    const char *path = test_temp_path("s.npy");
    fftflow_writer *writer = NULL;
    fftflow_reader *reader = NULL;

    ck_assert_ok(fftflow_array_new(&window, &settings.stream.custom_window));
    ck_assert_ok(fftflow_writer_open(path, &settings, &writer));
    fftflow_array_unref(settings.stream.custom_window);
    ck_assert_ok(fftflow_writer_write(writer, data, 5));
    ck_assert_ok(fftflow_writer_commit(writer, 9));
    fftflow_writer_close(writer);

    ck_assert_ok(fftflow_reader_open(path, NULL, &reader));
    const fftflow_file_info *info = fftflow_reader_get_info(reader);
    const fftflow_stream *stream = &info->stream;
    ck_assert(info->frames == 5 && info->signal_frames == 9 && info->channel_mask == 3);
    ck_assert(stream->kind == FFTFLOW_SPECTRUM && stream->channels == 2 && stream->rate == 0.3);
    ck_assert(stream->bins == 4 && stream->fft_size == 6 && stream->hop == 2);
    ck_assert_mem_eq(fftflow_array_get_info(stream->custom_window)->data, values, sizeof values);
    fftflow_reader_close(reader);
    ck_assert_mem_eq(read_file(path, NULL).data, data, 80 * sizeof(float));
}
END_TEST

#define REFUSES(call) ck_assert_int_eq(call, FFTFLOW_ERROR_INVALID)

START_TEST(null_is_an_error_and_no_crash)
{
    const fftflow_write_settings settings = {{.channels = 1, .rate = 8000}};
    float data[1] = {1};
    const char *path = write_frames("a.wav", &settings, data, 1);
    fftflow_reader *reader = NULL;
    fftflow_writer *writer = NULL;
    fftflow_metadata *metadata = NULL;
    fftflow_array *array = NULL;
    uint64_t frames = 0;

    REFUSES(fftflow_reader_open(NULL, NULL, &reader));
    REFUSES(fftflow_reader_open(path, NULL, NULL));
    REFUSES(fftflow_writer_open(NULL, &settings, &writer));
    REFUSES(fftflow_writer_open(path, NULL, &writer));
    REFUSES(fftflow_writer_open(path, &settings, NULL));
    REFUSES(fftflow_array_load(NULL, NULL, &array));
    REFUSES(fftflow_array_load(path, NULL, NULL));
    REFUSES(fftflow_filter_load(NULL, NULL, &array));
    REFUSES(fftflow_filter_load(path, NULL, NULL));
    ck_assert_ok(fftflow_reader_open(path, NULL, &reader));
    ck_assert_ok(fftflow_writer_open(path, &settings, &writer));
    ck_assert_ok(fftflow_array_load(path, NULL, &array));
    REFUSES(fftflow_array_save(NULL, array));
    REFUSES(fftflow_array_save(path, NULL));
    REFUSES(fftflow_reader_read(NULL, data, 1, &frames));
    REFUSES(fftflow_reader_read(reader, NULL, 1, &frames));
    REFUSES(fftflow_reader_read(reader, data, 1, NULL));
    REFUSES(fftflow_reader_seek(NULL, 0));
    REFUSES(fftflow_reader_get_metadata(NULL, &metadata));
    REFUSES(fftflow_reader_get_metadata(reader, NULL));
    REFUSES(fftflow_writer_write(NULL, data, 1));
    REFUSES(fftflow_writer_write(writer, NULL, 1));
    REFUSES(fftflow_writer_commit(NULL, 0));
    ck_assert(!fftflow_reader_get_info(NULL) && !fftflow_writer_get_stream(NULL) &&
              !fftflow_metadata_ref(NULL));
    fftflow_metadata_unref(NULL);
    fftflow_reader_close(NULL);
    fftflow_writer_close(NULL);
    fftflow_reader_close(reader);
    fftflow_writer_close(writer);
    fftflow_array_unref(array);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("round trip");

    add_test(suite, samples_come_back_unchanged, COUNT(cases));
    add_test(suite, a_file_loads_as_an_exact_array, COUNT(cases));
    add_test(suite, seeking_finds_the_frame, COUNT(cases));
    add_test(suite, no_frames_make_a_valid_file, COUNT(cases));
    add_test(suite, a_spectrum_keeps_what_the_inverse_needs, 1);
    add_test(suite, null_is_an_error_and_no_crash, 1);
    return suite;
}
