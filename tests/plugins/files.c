/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* fftflowsrc and fftflowsink. */
#include <stdio.h>

#include "rig.h"

START_TEST(each_kind_of_file_comes_back_as_written)
{
    static const struct {
        const char *name, *writing, *reading;
        size_t channels;
        double tolerance;
    } kinds[] = {
        {"a.wav", "", "", 1024, 0},
        {"a.npy", "", "rate=48000", 4096, 0},
        {"a.csv", "", "rate=48000", 9, 1e-7},
        {"a.sigmf-data", "", "", 2, 0},
        {"a.flac", "", "", 2, 1e-6},
        {"a.bin", "raw=s16be", "raw=s16be rate=48000 channels=100", 100, 1e-4},
    };
    const size_t channels = kinds[_i].channels;
    g_autofree double *x = reference_noise(70 * channels, 1);
    const char *path = test_temp_path(kinds[_i].name);
    g_autoptr(Rig) writing = rig_new_pipeline("fftflowsrc location=%s rate=48000 channels=%zu "
                                              "blocksize=1000 ! fftflowsink location=%s %s",
                                              write_signal("in.f32", x, 70, channels, RATE),
                                              channels, path, kinds[_i].writing);

    rig_assert_plays(writing);

    g_autoptr(Rig) rig =
        rig_new_pipeline("fftflowsrc location=%s %s ! fakesink name=out", path, kinds[_i].reading);
    rig_assert_plays(rig);
    rig_assert_values(rig, x, 70 * channels, kinds[_i].tolerance);
}
END_TEST

START_TEST(a_stored_spectrum_inverts_to_its_signal)
{
    const size_t frames = _i ? 5119 : 5120;
    g_autofree double *x = reference_noise(frames * 2, 1);
    const char *path = test_temp_path("s.npy");
    g_autoptr(Rig) writing = rig_new_pipeline(
        "fftflowsrc location=%s ! fftflowstft fft-size=1024 hop=512 ! fftflowsink location=%s",
        write_signal("in.wav", x, frames, 2, RATE), path);
    g_autoptr(Rig) rig = rig_new_pipeline(
        "fftflowsrc location=%s blocksize=20000 ! fftflowistft ! fakesink name=out", path);

    rig_assert_plays(writing);
    rig_assert_plays(rig);
    rig_assert_values(rig, x, frames * 2, F32_ERROR);

    ck_assert(
        gst_element_seek_simple(rig->top, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 64 * GST_MSECOND));
    rig_assert_plays(rig);
    rig_assert_values(rig, x + 3072 * 2, (frames - 3072) * 2, F32_ERROR);
    rig_assert_perfect(rig, 64 * GST_MSECOND, RATE, 2 * sizeof(float));
}
END_TEST

START_TEST(eight_bit_iq_goes_up_as_it_is)
{
    const guint8 samples[] = {128, 192, 64, 0};
    const double y[] = {0, 0.5, -0.5, -1};
    const char *path = test_temp_path("a.cu8");

    ck_assert(g_file_set_contents(path, (const gchar *)samples, 4, NULL));

    g_autoptr(Rig) rig =
        rig_new_pipeline("fftflowsrc location=%s rate=2.5 ! fftflowconvolve name=c taps=1 ! "
                         "audio/x-raw,format=F32LE ! fakesink name=out",
                         path);
    gint64 duration = 0;
    rig_assert_plays(rig);
    rig_assert_values(rig, y, 4, F32_ERROR);
    rig_assert_perfect(rig, 0, 2.5, 2 * sizeof(float));
    ck_assert(gst_structure_has_field(rig_caps(rig), "iq"));
    ck_assert_uint_eq(rig_stat(rig, "c", "bytes-up"), g_str_equal(test_backend(), "cpu") ? 0 : 4);
    ck_assert(gst_element_query_duration(rig->top, GST_FORMAT_TIME, &duration));
    ck_assert_int_eq(duration, 800 * GST_MSECOND);
}
END_TEST

static GstPadProbeReturn count_pinned(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                      gpointer user)
{
    *(guint *)user += gst_memory_is_type(gst_buffer_peek_memory(info->data, 0), "FftflowMemory");
    return GST_PAD_PROBE_OK;
}

START_TEST(the_source_reads_into_pinned_memory)
{
    const size_t frames = 7 * 65536;
    g_autofree double *x = reference_noise(frames * 2, 1);
    g_autoptr(Rig) rig = rig_new_pipeline(
        "fftflowsrc location=%s ! fftflowconvolve name=c taps=1 ! fakesink name=out",
        write_signal("in.wav", x, frames, 2, RATE));
    g_autoptr(GstPad) pad = gst_element_get_static_pad(rig_element(rig, "c"), "sink");
    guint pinned = 0;

    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, count_pinned, &pinned, NULL);
    rig_assert_plays(rig);
    rig_assert_values(rig, x, frames * 2, F32_ERROR);
    ck_assert_uint_eq(pinned, 7);
}
END_TEST

START_TEST(speakers_keep_their_channels)
{
    /* Front left, top front left, top centre: a WAV file has the last two the other way round. */
    const double x[] = {0.125, 0.25, 0.5};
    const char *path = test_temp_path("a.wav");
    g_autoptr(Rig) writing = rig_new_pipeline(
        "filesrc location=%s ! audio/x-raw,format=F32LE,layout=interleaved,rate=48000,channels=3,"
        "channel-mask=(bitmask)0x9001 ! fftflowsink location=%s",
        write_signal("a.f32", x, 1, 3, RATE), path);
    g_autoptr(Rig) rig = rig_new_pipeline("fftflowsrc location=%s ! fakesink name=out", path);
    guint64 mask = 0;

    rig_assert_plays(writing);
    rig_assert_plays(rig);
    rig_assert_values(rig, x, 3, 0);
    ck_assert(gst_structure_get(rig_caps(rig), "channel-mask", GST_TYPE_BITMASK, &mask, NULL));
    ck_assert_uint_eq(mask, 0x9001);

    g_autofree double *stored = read_signal(path, 1, 3);
    ck_assert_double_eq(stored[1], 0.5);
}
END_TEST

START_TEST(the_sink_takes_buffers_that_end_within_a_frame)
{
    /* Read as three channels, the values leave one over. */
    g_autofree double *x = reference_noise(301, 1);
    const char *path = test_temp_path("a.wav");
    g_autoptr(Rig) rig = rig_new_pipeline(
        "filesrc location=%s blocksize=%d ! audio/x-raw,format=F32LE,layout=interleaved,"
        "rate=48000,channels=3 ! fftflowsink location=%s",
        write_signal("a.f32", x, 301, 1, RATE), _i ? 5 : 100, path);

    rig_assert_plays(rig);
    ck_assert_contains(rig_message(rig, GST_MESSAGE_WARNING, 0), "4 bytes are dropped");

    g_autofree double *y = read_signal(path, 100, 3);
    ck_assert_double_eq(reference_error(y, x, 300), 0);
}
END_TEST

START_TEST(a_failure_leaves_the_old_file)
{
    const char *path = write_signal("out.wav", (const double[]){0.5}, 1, 1, RATE);
    const char *table = test_temp_path("bad.csv");
    g_autoptr(GString) rows = g_string_new(NULL);

    for (int i = 0; i < 200000; i++)
        g_string_append(rows, "1,2\n");
    g_string_append(rows, "1,oops\n");
    ck_assert(g_file_set_contents(table, rows->str, -1, NULL));

    g_autoptr(Rig) rig = rig_new_pipeline("fftflowsrc location=%s rate=100 ! fftflowconvolve "
                                          "taps=1 ! fftflowsink name=out location=%s",
                                          table, path);
    ck_assert_contains(rig_play(rig), "200001");
    rig_wait_for_bytes(rig, G_MAXUINT64);
    gst_element_set_state(rig->top, GST_STATE_NULL);

    g_autofree double *old = read_signal(path, 1, 1);
    ck_assert_double_eq(old[0], 0.5);
}
END_TEST

START_TEST(a_message_names_properties_and_not_flags)
{
    g_autoptr(Rig) rig =
        rig_new_pipeline("fftflowsrc location=%s %s ! fakesink name=out",
                         write_signal(_i ? "a.wav" : "a.f32", (const double[]){0.5}, 1, 1, RATE),
                         _i ? "iq=true" : "");

    ck_assert_contains(rig_play(rig), _i ? ": the iq property takes" : "with the rate property");
}
END_TEST

START_TEST(a_bad_location_is_named)
{
    static const char *const cases[][2] = {
        {"fftflowsrc ! fakesink", "location"},
        {"fftflowsrc location=PATH ! fakesink", "absent"},
        {"audiotestsrc num-buffers=1 ! fftflowsink", "location"},
        {"audiotestsrc num-buffers=1 ! fftflowsink location=PATH", "absent"},
    };
    g_autoptr(GString) line = g_string_new(cases[_i][0]);

    g_string_replace(line, "PATH", test_temp_path("absent/a.wav"), 0);

    g_autoptr(Rig) rig = rig_new_pipeline("%s", line->str);
    ck_assert_contains(rig_play(rig), cases[_i][1]);
}
END_TEST

START_TEST(real_files_play_to_their_length)
{
    static const struct {
        const char *name, *properties;
        size_t values;
    } files[] = {
        {"audio/music_trumpet.ogg", "", 235201 * 2},
        {"iq/adsb_1090M_2Msps.cu8", "rate=2000000", 356868 * 2},
        {"iq/sigmf_logo.sigmf-data", "", 288000 * 2},
        {"sensor/seismic_tspair.txt", "", 635},
        {"wav/empty.wav", "", 0},
    };
    const char *path = test_data_path(files[_i].name);
    g_autoptr(Rig) rig = rig_new_pipeline(
        "fftflowsrc location=%s %s ! fftflowstft ! fftflowistft ! fakesink name=out", path,
        files[_i].properties);
    size_t count = 0;

    rig_assert_plays(rig);
    g_free(rig_values(rig, &count));
    ck_assert_uint_eq(count, files[_i].values);
}
END_TEST

START_TEST(a_tables_names_and_times_reach_the_sink)
{
    const char *in = test_temp_path("in.csv");
    const char *out = test_temp_path("out.csv");
    g_autofree gchar *text = NULL;

    ck_assert(g_file_set_contents(in, "time,north,east\n10,1,2\n10.5,3,4\n11,5,6\n", -1, NULL));

    g_autoptr(Rig) rig = rig_new_pipeline("fftflowsrc location=%s %s ! queue ! fftflowconvolve "
                                          "taps=2 precision=f32 ! fftflowsink location=%s",
                                          in, _i ? "columns=east" : "", out);
    rig_assert_plays(rig);
    ck_assert(g_file_get_contents(out, &text, NULL, NULL));
    ck_assert_contains(text, _i ? "time,east\n10" : "time,north,east\n10");
    ck_assert_contains(text, "\n10.5,");
}
END_TEST

/* The text with no white space. The caller frees it. */
static gchar *read_json(const char *path)
{
    g_autofree gchar *text = NULL;

    ck_assert(g_file_get_contents(path, &text, NULL, NULL));

    g_auto(GStrv) words = g_strsplit_set(text, " \n", -1);
    return g_strjoinv("", words);
}

START_TEST(sigmf_metadata_reaches_the_sink_at_the_new_rate)
{
    static const char meta[] =
        "{\"global\": {\"core:datatype\": \"cu8\", \"core:sample_rate\": 1000, "
        "\"core:version\": \"1.0.0\", \"core:author\": \"Listener\"}, "
        "\"captures\": [{\"core:sample_start\": 0, \"core:frequency\": 433920000}], "
        "\"annotations\": [{\"core:sample_start\": 400, \"core:sample_count\": 200}]}";
    static const char *const cases[][5] = {
        {"fftflowconvolve taps=1", "\"cu8\"", "rate\":1000", "start\":400", "count\":200"},
        {"fftflowresample down=4", "\"cf32_le\"", "rate\":250", "start\":100", "count\":50"},
        {"fftflowresample down=2 ! fftflowresample to=100", "\"cf32_le\"", "rate\":100,",
         "start\":40", "count\":20"},
    };
    g_autofree gchar *samples = g_strnfill(2000, 'a');

    ck_assert(g_file_set_contents(test_temp_path("in.sigmf-meta"), meta, -1, NULL));
    ck_assert(g_file_set_contents(test_temp_path("in.sigmf-data"), samples, -1, NULL));

    g_autoptr(Rig) rig = rig_new_pipeline("fftflowsrc location=%s ! %s ! fftflowsink location=%s",
                                          test_temp_path("in.sigmf-data"), cases[_i][0],
                                          test_temp_path("out.sigmf-data"));
    rig_assert_plays(rig);

    g_autofree gchar *text = read_json(test_temp_path("out.sigmf-meta"));
    ck_assert_contains(text, "Listener");
    ck_assert_contains(text, "433920000");
    for (int i = 1; i < COUNT(cases[_i]); i++)
        ck_assert_contains(text, cases[_i][i]);
}
END_TEST

START_TEST(a_centre_frequency_travels_in_the_caps)
{
    g_autofree double *x = reference_noise(200, 1);
    g_autoptr(Rig) rig = rig_new_pipeline(
        "filesrc location=%s ! audio/x-raw,format=F32LE,rate=48000,channels=2,iq=true,"
        "centre-frequency=%s ! fftflowresample down=2 ! fftflowpsd fft-size=8 ! fakesink name=out",
        write_signal("in.f32", x, 100, 2, RATE), _i ? "433.92e6" : "433920000");
    gdouble hertz = 0;

    rig_assert_plays(rig);
    ck_assert(gst_structure_get_double(rig_caps(rig), "centre-frequency", &hertz));
    ck_assert_double_eq(hertz, 433.92e6);
}
END_TEST

START_TEST(the_source_reads_a_table_as_it_is_told)
{
    static const struct {
        const char *text, *properties;
        gint rate, channels;
        double values[4];
    } cases[] = {
        {"t,a,b,c\n0,1,2,3\n0.5,4,5,6\n", "columns=c,a time-column=t", 2, 2, {3, 1, 6, 4}},
        {"a,b,when\n1,2,0\n3,4,0.25\n", "time-column=3", 4, 2, {1, 2, 3, 4}},
        {"time,a\n1,2\n3,4\n", "time-column=none rate=5", 5, 2, {1, 2, 3, 4}},
        {"7,7\n7,7\n1,2\n5,3\n", "skip-rows=2 rate=5", 5, 2, {1, 2, 5, 3}},
        {"1,2\n5,3\n", "transpose=true rate=5", 5, 2, {1, 5, 2, 3}},
    };
    const char *path = test_temp_path("in.csv");
    gint rate = 0, channels = 0;

    ck_assert(g_file_set_contents(path, cases[_i].text, -1, NULL));

    g_autoptr(Rig) rig = rig_new_pipeline("fftflowsrc location=%s %s ! fakesink name=out", path,
                                          cases[_i].properties);
    rig_assert_plays(rig);
    rig_assert_values(rig, cases[_i].values, 4, 0);
    ck_assert(gst_structure_get(rig_caps(rig), "rate", G_TYPE_INT, &rate, "channels", G_TYPE_INT,
                                &channels, NULL));
    ck_assert_int_eq(rate, cases[_i].rate);
    ck_assert_int_eq(channels, cases[_i].channels);
}
END_TEST

START_TEST(the_source_reads_channel_pairs_as_iq)
{
    g_autofree double *x = reference_noise(200, 1);
    g_autoptr(Rig) rig =
        rig_new_pipeline("fftflowsrc location=%s iq=%d ! fftflowpsd fft-size=8 ! fakesink name=out",
                         write_signal("in.wav", x, 100, 2, RATE), _i);

    rig_assert_plays(rig);
    ck_assert_uint_eq(rig->bytes, (_i ? 8 : 2 * 5) * sizeof(float));
}
END_TEST

START_TEST(the_sink_writes_at_the_bitrate_asked_for)
{
    const guint bitrate = _i ? 128000 : 32000;
    g_autofree double *x = reference_noise(RATE, 1);
    const char *out = test_temp_path("out.opus");
    g_autoptr(Rig) rig =
        rig_new_pipeline("fftflowsrc location=%s ! fftflowsink location=%s bitrate=%u",
                         write_signal("in.wav", x, RATE, 1, RATE), out, bitrate);
    g_autofree gchar *data = NULL;
    gsize size = 0;

    rig_assert_plays(rig);
    ck_assert(g_file_get_contents(out, &data, &size, NULL));
    ck_assert_double_eq_tol(8.0 * (double)size, bitrate, 0.4 * bitrate);
}
END_TEST

START_TEST(the_sink_takes_its_type_from_a_property)
{
    g_autofree double *x = reference_noise(100, 1);
    const char *out = test_temp_path("out.data");
    g_autoptr(Rig) rig =
        rig_new_pipeline("fftflowsrc location=%s ! fftflowsink location=%s type=flac",
                         write_signal("in.wav", x, 100, 1, RATE), out);
    g_autofree gchar *text = NULL;

    rig_assert_plays(rig);
    ck_assert(g_file_get_contents(out, &text, NULL, NULL));
    ck_assert_mem_eq(text, "fLaC", 4);
}
END_TEST

START_TEST(a_huge_blocksize_is_an_error)
{
    g_autofree double *x = reference_noise(100, 1);
    g_autoptr(Rig) rig =
        rig_new_pipeline("fftflowsrc location=%s blocksize=%s ! fakesink name=out",
                         write_signal("in.wav", x, 100, 1, RATE), _i ? "4000000000" : "2000000000");

    if (_i) {
        ck_assert_contains(rig_play(rig), "blocksize");
    } else {
        rig_assert_plays(rig);
        rig_assert_values(rig, x, 100, 0);
    }
}
END_TEST

START_TEST(an_input_is_replaced_only_if_all_of_it_was_used)
{
    static const char *const cases[][4] = {
        {"a.wav", "", "", NULL},
        {"a.wav", "", "more than its header gives", "the part that was not read"},
        {"a.wav", "blocksize=80 num-buffers=1", "", "the part that was not read"},
        {"a.csv", "rate=48000 columns=1", "", "the columns or rows"},
    };
    g_autofree double *x = reference_noise(200, 1);
    const char *path = write_signal(cases[_i][0], x, 100, 2, RATE);
    FILE *file = fopen(path, "a");

    ck_assert_ptr_nonnull(file);
    fputs(cases[_i][2], file);
    fclose(file);

    g_autoptr(GMappedFile) old = g_mapped_file_new(path, FALSE, NULL);
    g_autoptr(Rig) rig = rig_new_pipeline(
        "fftflowsrc location=%s %s ! queue ! fftflowconvolve taps=0.5 ! fftflowsink location=%s",
        path, cases[_i][1], path);
    if (cases[_i][3])
        ck_assert_contains(rig_play(rig), cases[_i][3]);
    else
        rig_assert_plays(rig);
    gst_element_set_state(rig->top, GST_STATE_NULL);

    g_autoptr(GMappedFile) now = g_mapped_file_new(path, FALSE, NULL);
    g_autoptr(GBytes) before = g_mapped_file_get_bytes(old);
    g_autoptr(GBytes) after = g_mapped_file_get_bytes(now);
    ck_assert_int_eq(g_bytes_equal(before, after), cases[_i][3] != NULL);
}
END_TEST

START_TEST(each_file_gets_the_precision_that_it_holds)
{
    static const char *const names[] = {"a.f32", "a.npy", "a.csv", "a.s32"};
    const gint16 samples[] = {1, 401};
    const char *in = test_temp_path("in.s16");
    const char *fine = test_temp_path(names[_i]);
    const char *wav = test_temp_path("a.wav");

    ck_assert(g_file_set_contents(in, (const gchar *)samples, sizeof samples, NULL));

    g_autoptr(Rig) rig = rig_new_pipeline(
        "fftflowsrc location=%s rate=48000 ! fftflowconvolve taps=0.25 ! tee name=t "
        "t. ! queue ! fftflowsink location=%s t. ! queue ! fftflowsink location=%s",
        in, wav, fine);
    rig_assert_plays(rig);

    g_autofree double *exact = read_signal(fine, 2, 1);
    g_autofree double *rounded = read_signal(wav, 2, 1);
    ck_assert_double_eq_tol(exact[1] * 32768, g_str_has_suffix(fine, ".npy") ? 100 : 100.25, 1e-3);
    ck_assert_double_eq(rounded[1] * 32768, 100);
}
END_TEST

START_TEST(what_the_source_said_of_other_channels_is_not_kept)
{
    const char *in = test_temp_path(_i ? "in.csv" : "in.sigmf-meta");
    const char *out = test_temp_path(_i ? "out.csv" : "out.sigmf-meta");
    g_autofree gchar *samples = g_strnfill(200, 'a');

    ck_assert(g_file_set_contents(test_temp_path("in.sigmf-data"), samples, -1, NULL));
    ck_assert(g_file_set_contents(
        in,
        _i ? "time,north,east\n0,1,2\n1,3,4\n"
           : "{\"global\": {\"core:datatype\": \"cu8\", \"core:sample_rate\": 1000}, "
             "\"captures\": [{\"core:frequency\": 433920000}]}",
        -1, NULL));

    g_autoptr(Rig) rig = rig_new_pipeline("fftflowsrc location=%s ! fftflowchannelize bands=2 ! "
                                          "fftflowremix select=%s ! fftflowsink location=%s",
                                          in, _i ? "1,2" : "2", out);
    rig_assert_plays(rig);

    g_autofree gchar *text = read_json(out);
    ck_assert_ptr_null(strstr(text, _i ? "east" : "core:frequency"));
}
END_TEST

START_TEST(a_rate_that_the_file_lacks_is_cured_by_an_element)
{
    g_autoptr(Rig) rig = rig_new_pipeline(
        "fftflowsrc location=%s ! fftflowsink location=%s",
        write_signal("in.wav", (const double[]){0.5}, 1, 1, 44100), test_temp_path("out.opus"));

    ck_assert_contains(rig_play(rig), "with `fftflowresample to=48000`");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = rig_suite("files");

    rig_add(suite, each_kind_of_file_comes_back_as_written, 6);
    rig_add(suite, a_stored_spectrum_inverts_to_its_signal, 2);
    rig_add(suite, eight_bit_iq_goes_up_as_it_is, 1);
    rig_add(suite, the_source_reads_into_pinned_memory, 1);
    rig_add(suite, speakers_keep_their_channels, 1);
    rig_add(suite, the_sink_takes_buffers_that_end_within_a_frame, 2);
    rig_add(suite, a_failure_leaves_the_old_file, 1);
    rig_add(suite, a_message_names_properties_and_not_flags, 2);
    rig_add(suite, a_bad_location_is_named, 4);
    rig_add(suite, real_files_play_to_their_length, 5);
    rig_add(suite, a_tables_names_and_times_reach_the_sink, 2);
    rig_add(suite, sigmf_metadata_reaches_the_sink_at_the_new_rate, 3);
    rig_add(suite, a_centre_frequency_travels_in_the_caps, 2);
    rig_add(suite, the_source_reads_a_table_as_it_is_told, 5);
    rig_add(suite, the_source_reads_channel_pairs_as_iq, 2);
    rig_add(suite, the_sink_writes_at_the_bitrate_asked_for, 2);
    rig_add(suite, the_sink_takes_its_type_from_a_property, 1);
    rig_add(suite, a_huge_blocksize_is_an_error, 2);
    rig_add(suite, an_input_is_replaced_only_if_all_of_it_was_used, 4);
    rig_add(suite, each_file_gets_the_precision_that_it_holds, 4);
    rig_add(suite, what_the_source_said_of_other_channels_is_not_kept, 2);
    rig_add(suite, a_rate_that_the_file_lacks_is_cured_by_an_element, 1);
    return suite;
}
