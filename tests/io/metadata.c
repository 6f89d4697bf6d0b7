/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a file says about itself survives, stays true, or is reported as lost. */
#include <sndfile.h>
#include <stdio.h>
#include <string.h>

#include "files.h"
#include "io/bytes/endian.h"
#include "io/formats/json.h"

#define FRAMES 2000
#define ID3                                                                                        \
    "ID3\4\0\0\0\0\0\x37TXXX\0\0\0\x19\0\0\0replaygain_track_gain\0-"                              \
    "3TCOM\0\0\0\x0a\0\0\0Anonymous"

static char notices[4096];

static void hear_all(void *user, fftflow_level level, const char *message)
{
    const size_t used = strlen(notices);

    (void)user;
    snprintf(notices + used, sizeof notices - used, "%s: %s\n",
             level == FFTFLOW_WARNING ? "warning" : "note", message);
}

/* Writes silence with the metadata of `from`, after its reader is gone. Zeros in `change` keep, and
 * its centre frequency is added. */
static const char *convert(const char *from, const char *name, fftflow_write_settings change)
{
    const char *path = test_temp_path(name);
    fftflow_write_settings settings = change;
    fftflow_metadata *metadata = NULL;
    fftflow_reader *reader = NULL;
    fftflow_writer *writer = NULL;

    ck_assert_ok(fftflow_reader_open(from, NULL, &reader));
    ck_assert_ok(fftflow_reader_get_metadata(reader, &metadata));
    settings.stream = fftflow_reader_get_info(reader)->stream;
    fftflow_reader_close(reader);
    if (change.stream.rate)
        settings.stream.rate = change.stream.rate;
    if (change.stream.channels)
        settings.stream.channels = change.stream.channels;
    settings.stream.centre_frequency += change.stream.centre_frequency;
    settings.stream.is_detuned = change.stream.is_detuned;
    settings.metadata = metadata;
    settings.listener.notify = hear_all;
    ck_assert_ok(fftflow_writer_open(path, &settings, &writer));
    fftflow_metadata_unref(metadata);
    ck_assert_ok(fftflow_writer_write(writer, lasting(64 * (size_t)FRAMES), FRAMES));
    ck_assert_ok(fftflow_writer_commit(writer, 0));
    fftflow_writer_close(writer);
    return path;
}

static const fftflow_write_settings same;
static const fftflow_write_settings to_16k = {.stream.rate = 16000};

/* Stereo at 48 kHz, with one chunk after its samples. */
static const char *make_wav(const char *id, const void *body, size_t size)
{
    static const char start[] =
        "RIFF....WAVEfmt \x10\0\0\0\1\0\2\0\x80\xbb\0\0\0\xee\2\0\4\0\x10\0data\4\0\0\0....";
    const size_t total = sizeof start - 1 + 8 + size + size % 2;
    uint8_t *bytes = lasting(total);

    memcpy(ffl_put_le(mempcpy(mempcpy(bytes, start, sizeof start - 1), id, 4), size, 4), body,
           size);
    ffl_put_le(bytes + 4, total - 8, 4);
    return make_file("in.wav", bytes, total);
}

static const char *make_text_wav(const char *id, const char *text)
{
    return make_wav(id, text, strlen(text));
}

/* What follows `text` in the file, or NULL. */
static const uint8_t *after(const char *path, const char *text)
{
    size_t size = 0;
    const char *bytes = file_bytes(path, &size);
    const uint8_t *found = memmem(bytes, size, text, strlen(text));

    return found ? found + strlen(text) : NULL;
}

START_TEST(iq_comes_back_as_iq_or_with_a_warning)
{
    static const char *const names[] = {"a.wav", "a.flac", "a.aiff"};
    const fftflow_write_settings settings = {
        {.format = FFTFLOW_S16, .channels = 2, .rate = 8000, .iq = true}};
    const void *data = noise(FFTFLOW_S16, 400);
    const char *path = write_frames(names[_i], &settings, data, 100);
    const contents file =
        read_file(through_pipe(path, 99), &(fftflow_read_settings){.iq = _i == 2});

    ck_assert(file.info.stream.iq && file.info.stream.channels == 2 && file.frames == 100);
    ck_assert_uint_eq(file.info.channel_mask, 0);
    ck_assert_mem_eq(file.data, data, 800);
    ck_assert_int_eq(strstr(warnings, "read it with --iq") != NULL, _i == 2);
    path = convert(path, "three.wav", (fftflow_write_settings){.stream.channels = 3});
    if (_i == 2)
        ck_assert_fails(try_reading(path, &(fftflow_read_settings){.iq = true}), FFTFLOW_ERROR_DATA,
                        "in pairs");
}
END_TEST

static bool is_b_format(const char *path)
{
    SNDFILE *file = sf_open(path, SFM_READ, &(SF_INFO){0});
    const int kind = sf_command(file, SFC_WAVEX_GET_AMBISONIC, NULL, 0);

    sf_close(file);
    return kind == SF_AMBISONIC_B_FORMAT;
}

START_TEST(b_format_is_kept_while_the_channels_are)
{
    const char *amb =
        convert(make_wav("JUNK", "", 0), "a.amb", (fftflow_write_settings){.stream.channels = 4});

    ck_assert(is_b_format(amb) && is_b_format(convert(amb, "b.wav", same)));
    ck_assert_str_eq(notices, "");
    ck_assert(!is_b_format(convert(
        amb, "c.wav", (fftflow_write_settings){.channel_origins = (uint64_t[]){1, 3, 2, 4}})));
    ck_assert_contains(notices, "for other channels");
    convert(amb, "d.flac", same);
    ck_assert_contains(notices, "only .amb and .wav");
}
END_TEST

START_TEST(a_chunk_is_kept_or_named)
{
    static const char *const ids[] = {"guan", "chna", "axml", "auxi", "abcd"};
    const char *path = make_text_wav(ids[_i], "its text");
    const bool is_known = _i < 4;

    ck_assert_int_eq(after(convert(path, "a.wav", same), "its text") != NULL, is_known);
    ck_assert_int_eq(*notices == '\0', is_known);
    *notices = '\0';
    convert(path, "a.flac", same);
    ck_assert_contains(notices, ids[_i]);
}
END_TEST

START_TEST(what_describes_channels_goes_with_them)
{
    const fftflow_write_settings swap = {.channel_origins = (uint64_t[]){2, 1}};
    const fftflow_write_settings mono = {.stream.channels = 1, .channel_origins = (uint64_t[]){0}};
    const char *table = make_text("a.csv", "time,left,right\n0,1,2\n1,3,5\n");
    const char *ixml = "<TAKE>3</TAKE><TRACK_LIST>boom</TRACK_LIST>";

    ck_assert(after(convert(table, "b.csv", swap), "time,right,left\n"));
    ck_assert(!after(convert(table, "c.csv", mono), "left"));
    ck_assert(!after(convert(make_text_wav("chna", "tracks"), "a.wav", swap), "tracks"));
    ck_assert_contains(notices, "chna and axml");

    const char *path = convert(make_text_wav("iXML", ixml), "b.wav", mono);
    ck_assert(after(path, "<TAKE>3") && !after(path, "boom"));
}
END_TEST

START_TEST(bext_loses_its_loudness_and_keeps_its_time)
{
    uint8_t bext[602] = "take 3";

    ffl_put_le(bext + 338, UINT64_C(48000) * 86000 * 3, 8);
    bext[346] = 2;
    memset(bext + 412, 0xf7, 10);

    const uint8_t *kept =
        after(convert(make_wav("bext", bext, sizeof bext), "a.wav", to_16k), "bext") + 4;
    ck_assert_str_eq((const char *)kept, "take 3");
    ck_assert_uint_eq(ffl_get_le64(kept + 338), UINT64_C(16000) * 86000 * 3);
    for (size_t i = 0; i < 5; i++)
        ck_assert_uint_eq(ffl_get_le16(kept + 412 + 2 * i), 0x7fff);
}
END_TEST

START_TEST(cues_and_loops_keep_their_times)
{
    const char *path = test_temp_path("in.wav");
    SF_INFO info = {.samplerate = 48000, .channels = 1, .format = SF_FORMAT_WAV | SF_FORMAT_PCM_16};
    SF_CUES cues = {2, {{.indx = 1, .sample_offset = 300}, {.indx = 2, .sample_offset = 3002}}};
    SF_INSTRUMENT sampler = {.loop_count = 1, .loops = {{SF_LOOP_FORWARD, 600, 4800}}};
    SNDFILE *file = sf_open(path, SFM_WRITE, &info);

    ck_assert(sf_command(file, SFC_SET_CUE, &cues, sizeof cues));
    ck_assert(sf_command(file, SFC_SET_INSTRUMENT, &sampler, sizeof sampler));
    sf_write_short(file, lasting(12000), 6000);
    sf_close(file);

    file = sf_open(convert(path, "a.wav", to_16k), SFM_READ, &info);
    ck_assert(sf_command(file, SFC_GET_CUE, &cues, sizeof cues));
    ck_assert(sf_command(file, SFC_GET_INSTRUMENT, &sampler, sizeof sampler));
    sf_close(file);
    ck_assert(cues.cue_points[0].sample_offset == 100 && cues.cue_points[1].sample_offset == 1001);
    ck_assert(sampler.loops[0].start == 200 && sampler.loops[0].end == 1600);
}
END_TEST

START_TEST(text_in_chunks_follows_the_rate_and_loses_its_loudness)
{
    const char *ixml = "<FILE_SAMPLE_RATE>48000</FILE_SAMPLE_RATE><LOUDNESS>-23</LOUDNESS><NOTE>x";
    const char *path = convert(make_text_wav("iXML", ixml), "a.wav", to_16k);

    ck_assert(after(path, "<FILE_SAMPLE_RATE>16000<") && after(path, "<NOTE>x") &&
              !after(path, "-23"));
    path = make_text_wav("guan", "GUANO|Version: 1.0\nSamplerate: 48000\nTE: 1\n");
    ck_assert(after(convert(path, "b.wav", (fftflow_write_settings){.stream.rate = 192000}),
                    "Samplerate: 192000\nTE: 1\n"));
}
END_TEST

START_TEST(id3_passes_between_wav_and_mp3_without_its_gain)
{
    const char *mp3 = convert(make_wav("id3 ", ID3, sizeof ID3 - 1), "a.mp3", same);
    const char *paths[] = {mp3, convert(mp3, "b.mp3", same), convert(mp3, "c.wav", same)};

    for (int i = 0; i < COUNT(paths); i++) {
        ck_assert(after(paths[i], "Anonymous") && !after(paths[i], "replaygain"));
        ck_assert_uint_eq(read_file(paths[i], NULL).frames, FRAMES);
    }
    ck_assert_str_eq(notices, "");
    ck_assert_str_eq(warnings, "");
}
END_TEST

START_TEST(the_title_of_an_mp3_passes_to_other_formats)
{
    const char *in = test_temp_path("in.mp3");
    const char tag[128] = "TAGCaf\xe9";

    run_program(
        "ffmpeg -v error -f lavfi -i sine=d=0.1 -id3v2_version %d -metadata title=Caf\xc3\xa9 "
        "-metadata track=7 %s",
        _i ? _i + 2 : 0, in);
    if (_i == 0)
        run_program("cat %s >> %s", make_file("tag", tag, sizeof tag), in);

    const char *out = convert(in, "out.flac", same);
    ck_assert(after(out, "TITLE=Caf\xc3\xa9") && (_i == 0 || after(out, "TRACKNUMBER=7")));
}
END_TEST

START_TEST(flac_keeps_its_tags_its_picture_and_its_speakers)
{
    const char *in = test_temp_path("in.flac");
    const char *report = test_temp_path("report");

    run_program("ffmpeg -v error -f lavfi -i sine=r=48000:d=0.1 -f lavfi -i color=s=16x16:d=0.04 "
                "-map 0 -map 1 "
                "-c:v png -disposition:v attached_pic -ac 3 -metadata title=A -metadata composer=B "
                "-metadata LOOPSTART=300 -metadata REPLAYGAIN_TRACK_PEAK=0.5 %s",
                in);

    const char *out = convert(
        in, "out.flac", (fftflow_write_settings){.stream.rate = 16000, .channel_mask = 0x103});
    ck_assert_str_eq(notices, "");
    run_program("ffmpeg -hide_banner -xerror -i %s -f null - 2>%s", out, report);
    ck_assert(after(report, "TITLE           : A") && after(report, "COMPOSER        : B"));
    ck_assert(after(report, "LOOPSTART       : 100") && !after(report, "REPLAYGAIN"));
    ck_assert(after(report, "16x16") && after(report, "3.0(back)"));
    ck_assert_uint_eq(read_file(out, NULL).info.channel_mask, 0x103);
    ck_assert_uint_eq(read_file(out, NULL).frames, FRAMES);
    convert(in, "out.ogg", same);
    ck_assert_contains(notices,
                       "not kept from the input: the picture or cue sheet, the tag composer");
}
END_TEST

static const char *const containers[] = {"a.flac", "a.aiff", "a.caf",  "a.ogg", "a.opus", "a.mp3",
                                         "a.w64",  "a.au",   "a.nist", "a.sf",  "a.mat",  "a.paf",
                                         "a.pvf",  "a.voc",  "a.avr",  "a.htk", "a.iff"};

START_TEST(a_rate_comes_back_or_the_writer_tells)
{
    static const double rates[] = {7, 8000, 11025, 44100, 96000, 250000, 20000001};
    fftflow_write_settings settings = {{.format = FFTFLOW_S16, .channels = 1}};
    fftflow_writer *writer = NULL;

    for (int i = 0; i < 2 * COUNT(rates); i++) {
        settings.stream.rate = rates[i / 2];
        settings.stream.format = i % 2 ? FFTFLOW_U8 : FFTFLOW_S16;
        if (fftflow_writer_open(test_temp_path(containers[_i]), &settings, &writer) != FFTFLOW_OK) {
            ck_assert_contains(fftflow_last_error(), " Hz");
            continue;
        }
        fftflow_writer_close(writer);
        *warnings = '\0';

        const double rate =
            read_file(write_frames(containers[_i], &settings, lasting(8000), FRAMES), NULL)
                .info.stream.rate;
        ck_assert_msg((rate == rates[i / 2]) == !*warnings, "%g Hz reads as %g: %s", rates[i / 2],
                      rate, warnings);
    }
}
END_TEST

START_TEST(a_writer_that_needs_another_rate_says_how_to_get_it)
{
    const fftflow_write_settings settings = {{.channels = 1, .rate = _i ? 96000 : 44100}};
    static const char *const names[] = {"a.opus", "a.mp3", "a.iff"};
    fftflow_writer *writer = NULL;

    ck_assert_fails(fftflow_writer_open(test_temp_path(names[_i]), &settings, &writer),
                    FFTFLOW_ERROR_INVALID, "fftflow run \"resample to=48000\" IN OUT");
}
END_TEST

START_TEST(a_tag_of_any_length_is_kept_or_named_and_the_file_opens)
{
    static const size_t lengths[] = {10, 2000, 7990, 8200, 70000};

    for (int i = 0; i < COUNT(lengths); i++) {
        uint8_t *list = lasting(12 + lengths[i]);

        memset(ffl_put_le(mempcpy(list, "INFOICMT", 8), lengths[i], 4), 'x', lengths[i]);
        *notices = '\0';

        const char *path = convert(make_wav("LIST", list, 12 + lengths[i]), containers[_i], same);
        const bool is_named = strstr(notices, "the tag comment") != NULL;
        ck_assert_uint_eq(read_file(path, NULL).frames, FRAMES);
        ck_assert_msg(is_named !=
                          (after(convert(path, "back.wav", same), (char *)list + 12) != NULL),
                      "%zu bytes: %s", lengths[i], notices);
    }
    ck_assert_str_eq(warnings, "");
}
END_TEST

static const char *make_sigmf(const char *global)
{
    char *text = lasting(1024);

    snprintf(text, 1024,
             "{\"global\": {%s \"core:datatype\": \"cf32_le\", \"core:sample_rate\": 48000},"
             "\"captures\": [{\"core:sample_start\": 0}, {\"core:sample_start\": 30000000003}],"
             "\"annotations\": [{\"core:sample_start\": 4, \"core:sample_count\": 301,"
             "\"core:label\": \"burst\"}, {\"core:sample_start\": 600, \"core:sample_count\": 1}]}",
             global);
    make_file("in.sigmf-data", lasting(8), 8);
    return make_text("in.sigmf-meta", text);
}

START_TEST(sigmf_positions_follow_the_rate)
{
    json_t *root = json_load_file(convert(make_sigmf(""), "out.sigmf-meta", to_16k), 0, NULL);
    json_int_t got[6];
    const json_int_t wanted[] = {16000, 10000000001, 1, 101, 200, 1};

    ck_assert_int_eq(json_unpack(root, "{s{sI} s[{}{sI}] s[{sIsI}{sIsI}]}", "global",
                                 "core:sample_rate", &got[0], "captures", "core:sample_start",
                                 &got[1], "annotations", "core:sample_start", &got[2],
                                 "core:sample_count", &got[3], "core:sample_start", &got[4],
                                 "core:sample_count", &got[5]),
                     0);
    json_decref(root);
    ck_assert_mem_eq(got, wanted, sizeof wanted);
}
END_TEST

START_TEST(a_centre_frequency_follows_a_shift)
{
    const fftflow_write_settings shifted = {.stream.centre_frequency = 300e3};
    const fftflow_write_settings bands = {.stream.is_detuned = true};
    const char *in = make_text(
        "in.sigmf-meta",
        "{\"global\": {\"core:datatype\": \"cf32_le\", \"core:sample_rate\": 2e6}, \"captures\": "
        "[{\"core:frequency\": 1e8}, {\"core:frequency\": 2e8}], "
        "\"annotations\": [{\"core:freq_lower_edge\": 100200000}]}");
    uint8_t auxi[68] = {0xe8, 7};

    make_file("in.sigmf-data", lasting(8), 8);

    const char *out = convert(in, "out.sigmf-meta", shifted);
    ck_assert_double_eq(read_file(out, NULL).info.stream.centre_frequency, 100.3e6);
    ck_assert(after(out, "200300000") && after(out, "100200000"));
    ck_assert(!after(convert(in, "bands.sigmf-meta", bands), "core:freq"));
    ck_assert_str_eq(notices, "");
    convert(in, "out.npy", same);
    ck_assert_contains(notices, "out.npy: the input's captures have different frequencies");
    ffl_put_le(auxi + 32, 7000000, 4);
    out = convert(make_wav("auxi", auxi, sizeof auxi), "a.wav", shifted);
    ck_assert_uint_eq(ffl_get_le32(after(out, "auxi") + 4 + 32), 7300000);
    ck_assert_uint_eq(ffl_get_le32(after(convert(out, "b.wav", bands), "auxi") + 4 + 32), 0);
    out = convert(make_wav("JUNK", "", 0), "b.sigmf-meta", shifted);
    ck_assert_double_eq(read_file(out, NULL).info.stream.centre_frequency, 300e3);
}
END_TEST

START_TEST(sigmf_tells_what_it_lacks)
{
    read_file(make_sigmf("\"core:extensions\": [{\"name\": \"antenna\", \"optional\": true}],"),
              NULL);
    ck_assert_str_eq(warnings, "");
    read_file(make_sigmf("\"core:extensions\": [{\"name\": \"packed\", \"optional\": false}],"),
              NULL);
    ck_assert_contains(warnings, "requires the SigMF extension \"packed\"");
    ck_assert_fails(try_reading(make_sigmf("\"core:metadata_only\": true,"), NULL),
                    FFTFLOW_ERROR_DATA, "metadata only");
}
END_TEST

/* One frame at 8 kHz. The chunk comes first, where FFmpeg puts a layout, or else last. */
static const char *make_aiff(char channels, const char *id, const void *body, size_t size,
                             bool is_first)
{
    char sound[26 + 16 + 16] = "COMM\0\0\0\x12\0#\0\0\0\1\0\x10\x40\x0b\xfa\0\0\0\0\0\0\0SSND";
    const size_t sound_size = 26 + 16 + 2 * (size_t)channels;
    const size_t chunk_size = 8 + size + size % 2;
    char *bytes = lasting(12 + sound_size + chunk_size);
    char *chunk = bytes + 12 + (is_first ? 0 : sound_size);

    sound[9] = channels;
    sound[33] = (char)(8 + 2 * channels);
    memcpy(bytes, "FORM\0\0\0\0AIFF", 13);
    bytes[7] = (char)(4 + sound_size + chunk_size);
    memcpy(bytes + 12 + (is_first ? chunk_size : 0), sound, sound_size);
    memcpy(chunk, id, 4);
    chunk[7] = (char)size;
    memcpy(chunk + 8, body, size);
    return make_file("in.aiff", bytes, 12 + sound_size + chunk_size);
}

START_TEST(the_id3_tag_of_an_aiff_is_kept_or_named)
{
    const char *path = make_aiff(1, "ID3 ", ID3, sizeof ID3 - 1, false);

    ck_assert(after(convert(path, "a.wav", same), "Anonymous"));
    ck_assert_str_eq(notices, "");
    convert(path, "a.flac", same);
    ck_assert_contains(notices, "the ID3 tag");
}
END_TEST

static const struct {
    char channels;
    char layout[72];
    uint64_t mask;
    bool is_told;
} layouts[] = {
    {3, "\0\x85\0\3", 0x00b},
    {4, "\0\x73\0\4", 0x107},
    {7, "\0\1\0\0\0\0\6\x37", 0x637},
    {3, {[11] = 3, [15] = 1, [35] = 2, [55] = 9}, 0x103},
    {3, {[11] = 3, [15] = 2, [35] = 1, [55] = 9}, 0, true},
    {8, "\0\x80\0\x08", 0, true},
    {4, "\0\x93\0\4"},
};

START_TEST(a_layout_is_read_or_gets_a_notice)
{
    const char *path = make_aiff(layouts[_i].channels, "CHAN", layouts[_i].layout,
                                 layouts[_i].layout[11] ? 72 : 12, true);
    fftflow_reader *reader = NULL;

    ck_assert_ok(
        fftflow_reader_open(path, &(fftflow_read_settings){.listener.notify = hear_all}, &reader));
    ck_assert_uint_eq(fftflow_reader_get_info(reader)->channel_mask, layouts[_i].mask);
    ck_assert_int_eq(strstr(notices, "not understood") != NULL, layouts[_i].is_told);
    fftflow_reader_close(reader);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("metadata");

    add_test(suite, iq_comes_back_as_iq_or_with_a_warning, 3);
    add_test(suite, b_format_is_kept_while_the_channels_are, 1);
    add_test(suite, a_chunk_is_kept_or_named, 5);
    add_test(suite, what_describes_channels_goes_with_them, 1);
    add_test(suite, bext_loses_its_loudness_and_keeps_its_time, 1);
    add_test(suite, cues_and_loops_keep_their_times, 1);
    add_test(suite, text_in_chunks_follows_the_rate_and_loses_its_loudness, 1);
    add_test(suite, id3_passes_between_wav_and_mp3_without_its_gain, 1);
    add_test(suite, the_title_of_an_mp3_passes_to_other_formats, 3);
    add_test(suite, flac_keeps_its_tags_its_picture_and_its_speakers, 1);
    add_test(suite, a_rate_comes_back_or_the_writer_tells, COUNT(containers));
    add_test(suite, a_writer_that_needs_another_rate_says_how_to_get_it, 3);
    add_test(suite, a_tag_of_any_length_is_kept_or_named_and_the_file_opens, 8);
    add_test(suite, sigmf_positions_follow_the_rate, 1);
    add_test(suite, a_centre_frequency_follows_a_shift, 1);
    add_test(suite, sigmf_tells_what_it_lacks, 1);
    add_test(suite, the_id3_tag_of_an_aiff_is_kept_or_named, 1);
    add_test(suite, a_layout_is_read_or_gets_a_notice, COUNT(layouts));
    return suite;
}
