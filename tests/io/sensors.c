/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Raw samples, SigMF and .npy. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "files.h"

static const struct {
    const char *name;
    size_t size;
    const char *bytes; /* 0.5 and -1 */
} raws[] = {
    {"u8", 2, "\xc0\0"},
    {"s8", 2, "\x40\x80"},
    {"s16le", 4, "\0\x40\0\x80"},
    {"s16be", 4, "\x40\0\x80\0"},
    {"s24le", 6, "\0\0\x40\0\0\x80"},
    {"s24be", 6, "\x40\0\0\x80\0\0"},
    {"s32le", 8, "\0\0\0\x40\0\0\0\x80"},
    {"s32be", 8, "\x40\0\0\0\x80\0\0\0"},
    {"f32le", 8, "\0\0\0\x3f\0\0\x80\xbf"},
    {"f32be", 8, "\x3f\0\0\0\xbf\x80\0\0"},
    {"f64le", 16, "\0\0\0\0\0\0\xe0\x3f\0\0\0\0\0\0\xf0\xbf"},
    {"f64be", 16, "\x3f\xe0\0\0\0\0\0\0\xbf\xf0\0\0\0\0\0\0"},
    {"cu8", 2, "\xc0\0"},
    {"cs8", 2, "\x40\x80"},
    {"cs16", 4, "\0\x40\0\x80"},
    {"cf32", 8, "\0\0\0\x3f\0\0\x80\xbf"},
};

START_TEST(raw_samples_go_in_and_out)
{
    const char *format = raws[_i].name;
    char name[32];
    size_t size = 0;

    snprintf(name, sizeof name, "a.%s", format);

    const char *path = make_file(name, raws[_i].bytes, raws[_i].size);
    const contents files[] = {
        read_file(path, &(fftflow_read_settings){.rate = 2.5e9}),
        read_file(through_pipe(path, 1), &(fftflow_read_settings){format, 2.5e9}),
    };
    for (int i = 0; i < COUNT(files); i++) {
        const fftflow_write_settings settings = {files[i].info.stream, .raw = i ? format : NULL};

        ck_assert(sample(&files[i], 0) == 0.5 && sample(&files[i], 1) == -1);
        ck_assert(files[i].info.stream.iq == (*format == 'c'));
        ck_assert_str_eq(files[i].info.raw, format);
        ck_assert_mem_eq(
            file_bytes(write_frames(i ? "out" : name, &settings, files[i].data, files[i].frames),
                       &size),
            raws[_i].bytes, raws[_i].size);
        ck_assert_uint_eq(size, raws[_i].size);
    }
}
END_TEST

START_TEST(raw_input_says_what_it_lacks)
{
    const char *path = make_file("a.pcm", "\0\0\0\x3f\0\0\x80\xbf\1", 9);
    const fftflow_read_settings settings = {"s16le", 100, 2};

    ck_assert_fails(try_reading(path, NULL), FFTFLOW_ERROR_DATA, "--raw");
    ck_assert_fails(try_reading(path, &(fftflow_read_settings){"s16le"}), FFTFLOW_ERROR_DATA,
                    "--rate");
    ck_assert_fails(try_reading(path, &(fftflow_read_settings){"s17", 1}), FFTFLOW_ERROR_INVALID,
                    "s17");
    ck_assert_uint_eq(read_file(_i ? through_pipe(path, 2) : path, &settings).frames, 2);
    ck_assert_contains(warnings, "only 1 of its 4 bytes");
    ck_assert_double_eq(element(load_array(path), 1), -1);
}
END_TEST

/* Each stops within a frame. A reader that waited for more would wait for ever. */
static const struct {
    const char *raw;
    size_t size;
    const char *start, *rest;
} slow_inputs[] = {
    {"u8", 11, "aabbccddeef", "f"},
    {NULL, 55,
     "RIFF\xff\xff\xff\xffWAVEfmt \x10\0\0\0\1\0\2\0\1\0\0\0\2\0\0\0\2\0\x08\0data\xff\xff\xff\xff"
     "aabbccddeef",
     "f"},
    {NULL, 27, "x,y\n1,1\n2,2\n3,3\n4,4\n5,5\n6,6", "\n"},
};

START_TEST(a_slow_pipe_gives_what_it_has)
{
    const fftflow_read_settings settings = {slow_inputs[_i].raw, 1, 2};
    fftflow_reader *reader = NULL;
    double frames[200];
    uint64_t got = 0;
    int ends[2];

    ck_assert_int_eq(pipe(ends), 0);
    ck_assert_int_eq(dup2(ends[0], STDIN_FILENO), STDIN_FILENO);
    ck_assert_int_gt(write(ends[1], slow_inputs[_i].start, slow_inputs[_i].size), 0);
    ck_assert_ok(fftflow_reader_open("-", &settings, &reader));
    ck_assert_ok(fftflow_reader_read(reader, frames, 100, &got));
    ck_assert_uint_eq(got, 5);
    ck_assert_int_eq(write(ends[1], slow_inputs[_i].rest, 1), 1);
    ck_assert_ok(fftflow_reader_read(reader, frames, 100, &got));
    ck_assert_uint_eq(got, 1);
    ck_assert_mem_eq(frames,
                     (char *)frames +
                         fftflow_stream_frame_size(&fftflow_reader_get_info(reader)->stream) / 2,
                     1);
    ck_assert_fails(fftflow_reader_seek(reader, 0), FFTFLOW_ERROR_INVALID, "pipe");
    close(ends[1]);
    ck_assert_int_eq(fftflow_reader_read(reader, frames, 100, &got), FFTFLOW_END);
    fftflow_reader_close(reader);
}
END_TEST

START_TEST(sigmf_carries_its_metadata_through)
{
    const char *meta = make_text(
        "a.sigmf-meta", "{\"global\": {\"core:datatype\": \"cu16_be\", \"core:sample_rate\": 0.25, "
                        "\"core:sha512\": \"00\", \"core:author\": \"me\"},"
                        "\"captures\": [{\"core:sample_start\": 0, \"core:header_bytes\": 1, "
                        "\"core:frequency\": 1090000000}]}");
    fftflow_reader *reader = NULL;

    make_file("a.sigmf-data", "!\xc0\0\0\0", 5);

    contents file = read_file(meta, NULL);
    ck_assert(file.frames == 1 && file.info.stream.iq && file.info.stream.rate == 0.25);
    ck_assert(sample(&file, 0) == 0.5 && sample(&file, 1) == -1);
    ck_assert_ok(fftflow_reader_open(meta, NULL, &reader));

    const fftflow_write_settings settings = {file.info.stream, .metadata_from = reader};
    file = read_file(write_frames("b.sigmf-data", &settings, file.data, 1), NULL);
    fftflow_reader_close(reader);
    ck_assert(file.frames == 1 && file.info.stream.rate == 0.25 && sample(&file, 1) == -1);

    const char *text = file_bytes(test_temp_path("b.sigmf-meta"), NULL);
    ck_assert_contains(text, "\"ci16_le\"");
    ck_assert_contains(text, "\"core:author\": \"me\"");
    ck_assert_contains(text, "1090000000");
    ck_assert(!strstr(text, "sha512") && !strstr(text, "header_bytes"));
}
END_TEST

#define TEN_DEEP "[[[[[[[[[["

static const char *const bad_sigmf[][2] = {
    {"{\n\"global\": }", "line 2"},
    {"[]", "not an object"},
    {"{\"global\": {\"core:datatype\": \"ri16\"}}", "core:datatype"},
    {"{\"global\": {\"core:datatype\": \"ru8\", \"core:num_channels\": 1e12}}",
     "core:num_channels"},
    {"{\"global\": {\"core:datatype\": \"ru8\", \"core:dataset\": \"../x\"}}", "core:dataset"},
    {"{\"global\": {\"core:datatype\": \"ru8\"}}", "--rate"},
    {TEN_DEEP TEN_DEEP TEN_DEEP TEN_DEEP TEN_DEEP TEN_DEEP TEN_DEEP, "more than 64 deep"},
};

START_TEST(bad_sigmf_is_refused)
{
    make_text("a.sigmf-meta", bad_sigmf[_i][0]);
    ck_assert_fails(try_reading(make_text("a.sigmf-data", "ab"), NULL), FFTFLOW_ERROR_DATA,
                    bad_sigmf[_i][1]);
}
END_TEST

static void run_numpy(const char *code)
{
    run_program(
        "for p in python3 /usr/bin/python3; do $p -c 'import numpy' 2>/dev/null && cd %s && "
        "exec $p -c \"import numpy as np\n%s\"; done; exit 127",
        test_temp_path(""), code);
}

START_TEST(numpy_arrays_are_read_in_either_order_and_byte_order)
{
    static const struct {
        const char *code;
        double scale, offset;
    } types[] = {{"u1", 0x1p-7, -1}, {"i1", 0x1p-7}, {"i2", 0x1p-15}, {"u2", 0x1p-15, -1},
                 {"i4", 0x1p-31},    {"i8", 1},      {"f2", 1},       {"f4", 1},
                 {"f8", 1},          {"c8", 1},      {"c16", 1}};
    char name[32];

    run_numpy(
        "for t in 'u1 i1 i2 u2 i4 i8 f2 f4 f8 c8 c16'.split():\n"
        "  a = (np.arange(30000) % 101).reshape(5000, 2, 3)\n"
        "  for i in range(4): np.save(f'{t}-{i}', a.astype('<>'[i % 2] + t, order='CF'[i // 2]))");
    for (int i = 0; i < 4 * COUNT(types); i++) {
        snprintf(name, sizeof name, "%s-%d.npy", types[i / 4].code, i % 4);

        const char *path = test_temp_path(name);
        const fftflow_array_info *array = load_array(i % 3 ? path : through_pipe(path, 4096));
        size_t wrong = 0;

        ck_assert(array->shape[0] == 5000 && array->shape[1] == 2 && array->shape[2] == 3);
        ck_assert(array->is_complex == (*name == 'c'));
        for (size_t n = 0; n < 30000; n++)
            wrong += element(array, n << array->is_complex) !=
                     (double)(n % 101) * types[i / 4].scale + types[i / 4].offset;
        ck_assert_msg(wrong == 0, "%s is misread", name);
    }
}
END_TEST

START_TEST(an_array_with_a_channel_in_each_row_is_transposed)
{
    run_numpy("a = np.arange(200.).reshape(2, 100)\nnp.save('C', a)\nnp.save('F', a.copy('F'))");

    const char *path = test_temp_path(_i ? "F.npy" : "C.npy");
    const contents file =
        read_file(through_pipe(path, 64), &(fftflow_read_settings){.rate = 1, .transpose = true});
    ck_assert(file.frames == 100 && file.info.stream.channels == 2);
    for (size_t n = 0; n < 100; n++)
        ck_assert(sample(&file, 2 * n) == n && sample(&file, 2 * n + 1) == 100 + n);
    ck_assert_str_eq(warnings, "");
    ck_assert_uint_eq(read_file(path, &(fftflow_read_settings){.rate = 1}).frames, 2);
    ck_assert_contains(warnings, "--transpose");
}
END_TEST

START_TEST(numpy_reads_saved_arrays)
{
    const char *const names[] = {"0.npy", "0.csv", "1.npy", "1.csv", "2.npy", "2.csv"};
    fftflow_array_info infos[] = {
        {.format = FFTFLOW_F32, .shape = {24}},
        {.format = FFTFLOW_F64, .shape = {4, 6}, .is_complex = true},
        {.format = FFTFLOW_F64, .shape = {4, 2, 3}, .rate = 8000},
    };

    for (int i = 0; i < COUNT(names); i++) {
        fftflow_array_info *info = &infos[i / 2];
        fftflow_array *array = NULL;

        info->data = noise(info->format, 48);
        ck_assert_ok(fftflow_array_new(info, &array));
        ck_assert_ok(fftflow_array_save(test_temp_path(names[i]), array));
        fftflow_array_unref(array);
        ck_assert_float_eq((float)element(load_array(test_temp_path(names[i])), 23),
                           (float)element(info, 23));
    }
    ck_assert_double_eq(load_array(test_temp_path("2.npy"))->rate, 8000);
    run_numpy(
        "for i, shape in enumerate([(24,), (4, 6), (4, 2, 3)]):\n"
        "  a = np.load(f'{i}.npy')\n"
        "  assert a.shape == shape and a.all()\n"
        "  assert (np.loadtxt(f'{i}.csv', a.dtype, delimiter=',').reshape(shape) == a).all()");
}
END_TEST

static const char *const bad_npy[][2] = {
    {"'descr': '<f4', 'fortran_order': False, 'shape': (99999999999999999999, 2)",
     "impossible size"},
    {"'descr': '<f4', 'fortran_order': False, 'shape': (2, 48000)", "transposing"},
    {"'descr': '<f4', 'fortran_order': False, 'shape': (1, 1, 1, 1)", "3 dimensions"},
    {"'descr': '<f4', 'fortran_order': False, 'shape': (1, 2, 3)", ".npy.json"},
    {"'descr': '<f4', 'fortran_order': False, 'shape': (-1,)", "damaged"},
    {"'descr': '<f4', 'fortran_order': True, 'shape': (9, 2)", "cut short"},
    {"'descr': '|O', 'fortran_order': False, 'shape': (1,)", "'|O'"},
    {"'descr': [('a', '<f4')], 'fortran_order': False, 'shape': (1,)", "records"},
};

START_TEST(a_bad_npy_is_refused)
{
    char bytes[256] = "\x93NUMPY\1\0\xf6";

    snprintf(bytes + 10, sizeof bytes - 10, "{%s}", bad_npy[_i][0]);
    ck_assert_fails(
        try_reading(make_file("a.npy", bytes, sizeof bytes), &(fftflow_read_settings){.rate = 1}),
        FFTFLOW_ERROR_DATA, bad_npy[_i][1]);
}
END_TEST

START_TEST(a_description_that_does_not_fit_is_noticed)
{
    const fftflow_write_settings spectrum = {
        {.kind = FFTFLOW_SPECTRUM, .channels = 1, .rate = 8, .bins = 2, .fft_size = 2, .hop = 1}};
    const fftflow_write_settings signal = {{.channels = 1, .rate = 8}};
    const void *data = noise(FFTFLOW_F32, 64);
    const char *path = write_frames("a.npy", &spectrum, data, 3);
    char *text = (char *)file_bytes(test_temp_path("a.npy.json"), NULL);

    ck_assert_int_eq(rename(write_frames("b.npy", &spectrum, data, 4), path), 0);
    ck_assert_fails(try_reading(path, NULL), FFTFLOW_ERROR_DATA, "(4, 1, 2), but the .json");
    ck_assert_int_eq(rename(write_frames("b.npy", &signal, data, 4), path), 0);
    ck_assert_fails(try_reading(path, NULL), FFTFLOW_ERROR_DATA, "--rate");
    ck_assert_contains(warnings, "is ignored");
    *strchr(strstr(text, "\"version\""), '1') = '3';
    make_text("a.npy.json", text);
    ck_assert_fails(try_reading(path, NULL), FFTFLOW_ERROR_DATA, "version 3");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("sensors");

    add_test(suite, raw_samples_go_in_and_out, COUNT(raws));
    add_test(suite, raw_input_says_what_it_lacks, 2);
    add_test(suite, a_slow_pipe_gives_what_it_has, COUNT(slow_inputs));
    add_test(suite, sigmf_carries_its_metadata_through, 1);
    add_test(suite, bad_sigmf_is_refused, COUNT(bad_sigmf));
    add_test(suite, numpy_arrays_are_read_in_either_order_and_byte_order, 1);
    add_test(suite, an_array_with_a_channel_in_each_row_is_transposed, 2);
    add_test(suite, numpy_reads_saved_arrays, 1);
    add_test(suite, a_bad_npy_is_refused, COUNT(bad_npy));
    add_test(suite, a_description_that_does_not_fit_is_noticed, 1);
    return suite;
}
