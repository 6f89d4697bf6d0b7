/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Averaged spectra as .npy and as tables. */
#include <jansson.h>
#include <string.h>

#include "files.h"

/* (rows, channels, bins) */
static const float powers[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 0.1F};

static fftflow_stream psd_stream(uint64_t average)
{
    return (fftflow_stream){.kind = FFTFLOW_SPECTRUM,
                            .format = FFTFLOW_F32,
                            .channels = 2,
                            .rate = 100,
                            .values = FFTFLOW_VALUES_POWER,
                            .bins = 3,
                            .fft_size = 4,
                            .hop = 2,
                            .average = average};
}

static const char *write_after(const char *table, const char *name, fftflow_stream stream,
                               uint64_t rows)
{
    fftflow_reader *reader = NULL;

    if (table)
        ck_assert_ok(fftflow_reader_open(make_text("in.csv", table), NULL, &reader));

    const char *path = write_frames(
        name, &(fftflow_write_settings){stream, .metadata_from = reader}, powers, rows);
    fftflow_reader_close(reader);
    return path;
}

START_TEST(an_array_reads_back)
{
    fftflow_stream stream = psd_stream(_i ? 5 : FFTFLOW_UNKNOWN);

    stream.scaling = _i ? FFTFLOW_SCALING_SPECTRUM : FFTFLOW_SCALING_DENSITY;

    const contents file = read_file(write_after(NULL, "a.npy", stream, 1 + (uint64_t)_i), NULL);
    const fftflow_stream *back = &file.info.stream;
    ck_assert(back->kind == FFTFLOW_SPECTRUM && back->average == stream.average);
    ck_assert(back->scaling == stream.scaling && back->hop == 2 && back->rate == 100);
    ck_assert(back->channels == 2 && back->bins == 3 && file.frames == 1 + (uint64_t)_i);
    ck_assert_mem_eq(file.data, powers, file.frames * 6 * sizeof(float));
}
END_TEST

START_TEST(the_description_names_the_axes)
{
    const char *kind, *unit, *time, *frequency, *hertz, *name;
    double start, period, step;
    int version;

    write_after("t,x,\xb5V\n0,1,2\n0.01,3,4\n", "a.npy", psd_stream(5), 2);

    json_t *root = json_load_file(test_temp_path("a.npy.json"), 0, NULL);
    ck_assert_int_eq(json_unpack(root, "{si ss ss s[{ss sF sF} {} {ss ss sF}] s[sn]}", "version",
                                 &version, "kind", &kind, "unit", &unit, "axes", "name", &time,
                                 "first", &start, "step", &period, "name", &frequency, "unit",
                                 &hertz, "step", &step, "channel_names", &name),
                     0);
    /* The first release refuses version 2, and would take version 1 for an STFT. */
    ck_assert(version == 2 && !strcmp(kind, "psd") && !strcmp(unit, "1/Hz"));
    ck_assert(!strcmp(time, "time") && start == 0.06 && period == 0.1);
    ck_assert(!strcmp(frequency, "frequency") && !strcmp(hertz, "Hz") && step == 25);
    ck_assert_str_eq(name, "x");
    json_decref(root);
    write_after(NULL, "a.npy", psd_stream(0), 2);
    ck_assert_contains(file_bytes(test_temp_path("a.npy.json"), NULL), "\"version\": 1");
}
END_TEST

START_TEST(a_table_has_a_line_for_each_bin)
{
    const char *const input = "Time (ms),x,y\n1000,1,2\n1010,3,4\n";
    fftflow_stream iq = psd_stream(FFTFLOW_UNKNOWN);

    ck_assert_str_eq(file_bytes(write_after(input, "a.csv", psd_stream(FFTFLOW_UNKNOWN), 1), NULL),
                     "Frequency (Hz),x,y\n0,1,4\n25,2,5\n50,3,6\n");
    ck_assert_str_eq(file_bytes(write_after(input, "a.csv", psd_stream(5), 2), NULL),
                     "Time (ms),Frequency (Hz),x,y\n1060,0,1,4\n1060,25,2,5\n1060,50,3,6\n"
                     "1160,0,7,10\n1160,25,8,11\n1160,50,9,0.1\n");
    ck_assert_contains(file_bytes(write_after(NULL, "a.tsv", psd_stream(5), 2), NULL),
                       "Time (s)\tFrequency (Hz)\tch1\tch2\n0.06\t0\t1\t4\n");
    iq.iq = true;
    iq.bins = 4;
    ck_assert_str_eq(file_bytes(write_after(NULL, "a.csv", iq, 1), NULL),
                     "Frequency (Hz),ch1,ch2\n-50,3,7\n-25,4,8\n0,1,5\n25,2,6\n");
}
END_TEST

static const struct {
    fftflow_values values;
    fftflow_scaling scaling;
    uint64_t reference;
    const char *headings;
} units[] = {
    {FFTFLOW_VALUES_POWER, FFTFLOW_SCALING_DENSITY, 0, ",x (g^2/Hz),y ((m/s)^2/Hz)\n"},
    {FFTFLOW_VALUES_POWER, FFTFLOW_SCALING_SPECTRUM, 0, ",x (g^2),y ((m/s)^2)\n"},
    {FFTFLOW_VALUES_DB, FFTFLOW_SCALING_DENSITY, 0, ",x (dB re 1 g^2/Hz),y (dB re 1 (m/s)^2/Hz)\n"},
    {FFTFLOW_VALUES_CROSS, FFTFLOW_SCALING_DENSITY, 1, ",x (g^2/Hz),y (g (m/s)/Hz)\n"},
    {FFTFLOW_VALUES_COHERENCE, FFTFLOW_SCALING_DENSITY, 0, ",x to x,x to y,y to x,y to y\n"},
    {FFTFLOW_VALUES_TRANSFER, FFTFLOW_SCALING_DENSITY, 1, ",x,y\n"},
};

START_TEST(a_heading_has_the_unit_of_its_values)
{
    const char *const input = "t,x (g),y [m/s]\n0,1,2\n0.01,3,4\n";
    fftflow_stream stream = psd_stream(FFTFLOW_UNKNOWN);

    stream.values = units[_i].values;
    stream.scaling = units[_i].scaling;
    stream.reference = units[_i].reference;
    ck_assert_contains(file_bytes(write_after(input, "a.csv", stream, 1), NULL),
                       units[_i].headings);
    stream.reference = stream.values == FFTFLOW_VALUES_COHERENCE ? 1 : stream.reference;
    ck_assert_contains(
        file_bytes(write_after("t,m (a),m (b)\n0,1,2\n0.01,3,4\n", "a.csv", stream, 1), NULL),
        ",m (a),m (b)\n");
}
END_TEST

START_TEST(a_centre_frequency_is_kept)
{
    fftflow_stream stream = psd_stream(FFTFLOW_UNKNOWN);
    const fftflow_stream signal = {
        .format = FFTFLOW_F32, .channels = 1, .rate = 100, .iq = true, .centre_frequency = -3e5};

    stream.iq = true;
    stream.bins = 4;
    stream.centre_frequency = 1090e6;
    ck_assert_contains(file_bytes(write_after(NULL, "a.csv", stream, 1), NULL),
                       "\n1089999950,3,7\n");
    ck_assert_double_eq(
        read_file(write_after(NULL, "a.npy", stream, 1), NULL).info.stream.centre_frequency,
        1090e6);
    ck_assert_double_eq(
        read_file(write_after(NULL, "b.npy", signal, 1), NULL).info.stream.centre_frequency, -3e5);
}
END_TEST

static const struct {
    fftflow_values values;
    uint64_t reference, fft_size;
    const char *kind, *shape, *table;
} pairs[] = {
    {FFTFLOW_VALUES_COHERENCE, 0, 4, "\"csd\"", "(1, 2, 2, 3)",
     "Frequency (Hz),x to x,x to y,y to x,y to y\n0,1,4,7,10\n25,2,5,8,11\n50,3,6,9,0.1\n"},
    {FFTFLOW_VALUES_TRANSFER, 2, 4, "\"csd\"", "(1, 2, 3)",
     "Frequency (Hz),x,y\n0,1+2j,7+8j\n25,3+4j,9+10j\n50,5+6j,11+0.1j\n"},
    {FFTFLOW_VALUES_CORRELATION, 1, 3, "\"correlation\"", "(1, 2, 3)",
     "Lag (s),x,y\n-0.01,1,4\n0,2,5\n0.01,3,6\n"},
};

START_TEST(pairs_of_channels_are_written_by_their_axes)
{
    const char *const input = "t,x,y\n0,1,2\n0.01,3,4\n";
    fftflow_stream stream = psd_stream(FFTFLOW_UNKNOWN);

    stream.values = pairs[_i].values;
    stream.reference = pairs[_i].reference;
    stream.fft_size = pairs[_i].fft_size;
    stream.hop = 1;
    ck_assert_str_eq(file_bytes(write_after(input, "a.csv", stream, 1), NULL), pairs[_i].table);

    const char *path = write_after(input, "a.npy", stream, 1);
    const contents file = read_file(path, NULL);
    const char *header = file_bytes(path, NULL);
    ck_assert_contains(header + 10, pairs[_i].shape);
    ck_assert_contains(file_bytes(test_temp_path("a.npy.json"), NULL), pairs[_i].kind);
    ck_assert(file.info.stream.values == stream.values && file.frames == 1);
    ck_assert(file.info.stream.reference == stream.reference && file.info.stream.channels == 2);
    ck_assert_mem_eq(file.data, powers, fftflow_stream_frame_size(&stream));
}
END_TEST

/* The first release would take its frames to be centred. */
START_TEST(an_unpadded_spectrum_is_of_version_2)
{
    fftflow_stream stream = psd_stream(0);

    stream.unpadded = true;
    ck_assert(read_file(write_after(NULL, "a.npy", stream, 2), NULL).info.stream.unpadded);
    ck_assert_contains(file_bytes(test_temp_path("a.npy.json"), NULL), "\"version\": 2");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("psd");

    add_test(suite, an_array_reads_back, 2);
    add_test(suite, the_description_names_the_axes, 1);
    add_test(suite, a_table_has_a_line_for_each_bin, 1);
    add_test(suite, a_heading_has_the_unit_of_its_values, COUNT(units));
    add_test(suite, a_centre_frequency_is_kept, 1);
    add_test(suite, pairs_of_channels_are_written_by_their_axes, COUNT(pairs));
    add_test(suite, an_unpadded_spectrum_is_of_version_2, 1);
    return suite;
}
