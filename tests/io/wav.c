/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* WAV in the wild, and the other sound files. */
#include <math.h>
#include <sndfile.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "files.h"
#include "io/bytes/endian.h"
#include "io/encoder.h"

#define HEADER_SIZE 44
#define TAGS "LIST\x10\0\0\0INFOINAM\4\0\0\0abc"
#define GIB ((uint64_t)1 << 30)

/* libvorbis 1.3.7 leaks one table for each 5.1 encoder. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:vorbis_encode_setup_init\n";
}

typedef struct wav {
    unsigned width, bits; /* of its one channel */
    uint32_t claimed_size;
    const void *data;
    size_t size;
    bool has_tags;
} wav;

static const char *make_wav(wav file)
{
    static const char start[] = "RIFF....WAVEfmt \x10\0\0\0\1\0\1\0\x40\x1f\0\0........data";
    uint8_t *bytes = memcpy(lasting(HEADER_SIZE + file.size + sizeof TAGS), start, sizeof start);
    const size_t tags_size = file.has_tags ? sizeof TAGS : 0;

    ffl_put_le(bytes + 4, file.claimed_size ? file.claimed_size + 36 + tags_size : 0, 4);
    ffl_put_le(ffl_put_le(bytes + 32, file.width, 2), file.bits, 2);
    ffl_put_le(bytes + 40, file.claimed_size, 4);
    memcpy(mempcpy(bytes + HEADER_SIZE, file.data, file.size), TAGS, tags_size);
    return make_file("in.wav", bytes, HEADER_SIZE + file.size + tags_size);
}

static const uint32_t sizes[] = {3003,       0,          0xffffffff, 0x7fffffff,
                                 0x7fff0000, 0x7ffff000, 0x7fffefff, 0x80000000};

START_TEST(a_placeholder_runs_to_the_end_less_any_chunk)
{
    char *data = noise(FFTFLOW_S24, 1001);

    memcpy(data + 300, TAGS, sizeof TAGS); /* samples that look like a chunk */
    for (int has_tags = 0; has_tags < 2; has_tags++) {
        const char *path = make_wav((wav){3, 24, sizes[_i], data, 3003, has_tags});
        const contents files[] = {read_file(path, NULL), read_file(through_pipe(path, 7), NULL)};

        ck_assert_uint_eq(files[0].info.frames, 1001);
        for (int i = 0; i < COUNT(files); i++) {
            ck_assert_uint_eq(files[i].frames, 1001);
            ck_assert(memcmp(files[i].data, data, 3003) == 0);
        }
    }
    ck_assert_str_eq(warnings, "");
}
END_TEST

START_TEST(a_stated_length_is_honoured_or_its_lack_told)
{
    const void *data = noise(FFTFLOW_S16, 100);
    const char *path = make_wav((wav){2, 16, 40, data, 200});

    ck_assert_uint_eq(read_file(_i ? through_pipe(path, 9) : path, NULL).frames, 20);
    ck_assert_contains(warnings,
                       _i ? "more bytes after the samples" : "160 bytes after the samples");
    path = make_wav((wav){2, 16, 1000, data, 199});
    ck_assert_uint_eq(read_file(_i ? through_pipe(path, 9) : path, NULL).frames, 99);
    ck_assert_contains(warnings, "gives 500 frames, but it holds 99");
}
END_TEST

START_TEST(a_size_that_cannot_count_past_4_gib_is_no_limit)
{
    const char *path = make_wav((wav){2, 16, _i ? 0xffffffff : 1000, "", 0});
    fftflow_reader *reader = NULL;

    ck_assert_int_eq(truncate(path, (off_t)(HEADER_SIZE + 4 * GIB + 1000)), 0);
    ck_assert_ok(fftflow_reader_open(path, NULL, &reader));
    ck_assert_uint_eq(fftflow_reader_get_info(reader)->frames, 2 * GIB + 500);
    fftflow_reader_close(reader);
}
END_TEST

START_TEST(output_past_4_gib_is_rf64)
{
    const fftflow_write_settings settings = {{.format = FFTFLOW_F32, .channels = 1, .rate = 8000}};
    const char *path = test_temp_path("big.wav");
    fftflow_writer *writer = NULL;
    fftflow_reader *reader = NULL;
    SF_INFO info = {0};
    float last = 0.25F;
    uint64_t got = 0;

    /* A hole stands for the first 4 GiB. */
    ck_assert_ok(fftflow_writer_open(path, &settings, &writer));
    ck_assert_ok(ffl_output_truncate(writer->output, writer->output->size + (int64_t)(4 * GIB)));
    writer->frames = (int64_t)GIB;
    ck_assert_ok(fftflow_writer_write(writer, &last, 1));
    ck_assert_ok(fftflow_writer_commit(writer, 0));
    fftflow_writer_close(writer);

    sf_close(sf_open(path, SFM_READ, &info));
    ck_assert_int_eq(info.format, SF_FORMAT_RF64 | SF_FORMAT_FLOAT);
    ck_assert_int_eq(info.frames, GIB + 1);
    last = 0;
    ck_assert_ok(fftflow_reader_open(path, NULL, &reader));
    ck_assert_uint_eq(fftflow_reader_get_info(reader)->frames, GIB + 1);
    ck_assert_ok(fftflow_reader_seek(reader, GIB));
    ck_assert_ok(fftflow_reader_read(reader, &last, 1, &got));
    ck_assert_float_eq(last, 0.25F);
    fftflow_reader_close(reader);
}
END_TEST

START_TEST(bits_24_in_4_bytes_are_found_at_either_end)
{
    const uint32_t stored[][2] = {
        {0xffff9d, 0x7fffff}, {0xffffff9d, 0x7fffff}, {0xffff9d00, 0x7fffff00}};
    const contents file = read_file(make_wav((wav){4, 24, 8, stored[_i], 8}), NULL);

    ck_assert_double_eq(sample(&file, 0), -99 * 0x1p-23);
    ck_assert_double_eq(sample(&file, 1), 1 - 0x1p-23);
}
END_TEST

START_TEST(a_header_that_makes_no_sense_is_refused)
{
    const char *bytes = file_bytes(make_wav((wav){2, 16, 4, "abcd", 4}), NULL);

    for (size_t size = 12; size < HEADER_SIZE; size++)
        ck_assert_fails(try_reading(make_file("cut.wav", bytes, size), NULL), FFTFLOW_ERROR_DATA,
                        "cut.wav: the WAV file is cut short");
    ck_assert_fails(try_reading(make_wav((wav){4, 16, 4, "abcd", 4}), NULL), FFTFLOW_ERROR_DATA,
                    "contradicts");
    ck_assert_fails(try_reading(make_wav((wav){4, 24, 4, "abcd", 4}), NULL), FFTFLOW_ERROR_DATA,
                    "use all 32");
    ck_assert_fails(try_reading(make_wav((wav){0, 0, 4, "abcd", 4}), NULL), FFTFLOW_ERROR_DATA,
                    "0-bit");
    ck_assert_fails(try_reading(make_text("page.wav", "<html>404</html>"), NULL),
                    FFTFLOW_ERROR_DATA, "page.wav: cannot be read as sound");
    ck_assert_fails(try_reading(make_file("x", "\xff\xfb\x90\0\0\0\0\0", 8), NULL),
                    FFTFLOW_ERROR_DATA, "--raw");
}
END_TEST

static const char *convert(const char *from, const char *name)
{
    const contents file = read_file(from, NULL);
    fftflow_write_settings settings = {file.info.stream, .channel_mask = file.info.channel_mask};
    fftflow_reader *reader = NULL;

    ck_assert_ok(fftflow_reader_open(from, NULL, &reader));
    settings.metadata_from = reader;

    const char *path = write_frames(name, &settings, file.data, file.frames);
    fftflow_reader_close(reader);
    return path;
}

START_TEST(broadcast_metadata_and_tags_are_kept)
{
    const char *path = test_temp_path("in.wav");
    SF_INFO info = {.samplerate = 8000, .channels = 1, .format = SF_FORMAT_WAV | SF_FORMAT_ULAW};
    SF_BROADCAST_INFO broadcast = {.description = "take 3", .time_reference_low = 12345};
    SNDFILE *file = sf_open(path, SFM_WRITE, &info);

    sf_command(file, SFC_SET_BROADCAST_INFO, &broadcast, sizeof broadcast);
    sf_write_short(file, noise(FFTFLOW_S16, 10), 10);
    sf_set_string(file, SF_STR_TITLE, "after the samples");
    sf_close(file);

    file = sf_open(convert(convert(path, "a.wav"), "b.wav"), SFM_READ, &info);
    broadcast = (SF_BROADCAST_INFO){0};
    sf_command(file, SFC_GET_BROADCAST_INFO, &broadcast, sizeof broadcast);
    ck_assert_str_eq(broadcast.description, "take 3");
    ck_assert_uint_eq(broadcast.time_reference_low, 12345);
    sf_close(file);
    file = sf_open(convert(convert(path, "c.flac"), "d.wav"), SFM_READ, &info);
    ck_assert_pstr_eq(sf_get_string(file, SF_STR_TITLE), "after the samples");
    ck_assert_int_eq(info.frames, 10);
    sf_close(file);
}
END_TEST

/* FFmpeg names the channels by its own tables, and each is known by its level. */
START_TEST(vorbis_keeps_its_speakers)
{
    static const struct {
        const char *name;
        size_t channels;
        uint64_t mask;
    } layouts[] = {{"5.1", 6, 0x3f}, {"7.1", 8, 0x63f}, {"6.1", 7, 0x70f}};
    const double levels[8] = {0, 0.2, 0.4, 0, 0.6, 0.8};
    const size_t channels = layouts[_i].channels;
    const char *ogg = test_temp_path("in.ogg");

    run_program("ffmpeg -v error -f lavfi -i "
                "'aevalsrc=0|0.2*sin(3e3*t)|0.4*sin(4e3*t)|0|0.6*sin(5e3*t)|%s:c=%s:d=0.2' -c:a "
                "libvorbis -q:a 8 %s",
                channels > 6 ? "0.8*sin(6e3*t)|0" : "0.8*sin(6e3*t)", layouts[_i].name, ogg);

    const contents files[] = {read_file(convert(ogg, "a.wav"), NULL),
                              read_file(through_pipe(convert(ogg, "b.ogg"), 999), NULL)};
    for (int f = 0; f < COUNT(files); f++) {
        ck_assert_uint_eq(files[f].info.channel_mask, layouts[_i].mask);
        for (size_t channel = 0; channel < channels; channel++) {
            double power = 0;
            for (size_t i = 2000; i < 6000; i++)
                power += pow(sample(&files[f], i * channels + channel), 2) / 4000;
            ck_assert_double_eq_tol(sqrt(2 * power), levels[channel], 0.09);
        }
    }
}
END_TEST

START_TEST(the_centre_is_second_in_vorbis)
{
    const fftflow_write_settings settings = {{.format = FFTFLOW_F32, .channels = 6, .rate = 48000}};
    float(*frames)[6] = lasting(sizeof(float[4000][6]));

    for (int i = 0; i < 4000; i++)
        frames[i][2] = sinf(0.1F * (float)i);

    const char *path = write_frames("a.ogg", &settings, frames, 4000);
    const contents ours = read_file(path, NULL);
    SNDFILE *file = sf_open(path, SFM_READ, &(SF_INFO){0});
    ck_assert_int_eq(sf_readf_float(file, frames[0], 4000), 4000);
    sf_close(file);
    ck_assert_float_eq_tol(frames[2000][1], sinf(200), 0.2);
    ck_assert_double_eq(sample(&ours, 2000 * 6 + 2), frames[2000][1]);
    ck_assert_uint_eq(ours.info.channel_mask, 0x3f);
}
END_TEST

START_TEST(libsndfile_reads_what_is_written)
{
    const fftflow_format format = FFTFLOW_S16 + _i;
    const fftflow_write_settings settings = {{.format = format, .channels = 3, .rate = 8000},
                                             .channel_mask = 0xb};
    const char *path = write_frames("a.wav", &settings, noise(format, 15), 5);
    const contents ours = read_file(path, NULL);
    SF_INFO info = {0};
    SNDFILE *file = sf_open(path, SFM_READ, &info);
    double theirs[16];
    int map[3];

    ck_assert_int_eq(sf_read_double(file, theirs, 15), 15);
    ck_assert_int_eq(info.frames, 5);
    for (size_t i = 0; i < 15; i++)
        ck_assert_double_eq(theirs[i], sample(&ours, i));
    ck_assert(sf_command(file, SFC_GET_CHANNEL_MAP_INFO, map, sizeof map) &&
              map[2] == SF_CHANNEL_MAP_LFE);
    sf_close(file);
}
END_TEST

START_TEST(a_container_says_what_it_cannot_hold)
{
    fftflow_write_settings settings = {{.format = FFTFLOW_F32, .channels = 4096, .rate = 99.6}};
    fftflow_writer *writer = NULL;

    ck_assert_double_eq(
        read_file(write_frames("a.wav", &settings, lasting(16384), 1), NULL).info.stream.rate, 100);
    ck_assert_contains(warnings, "99.6 Hz is rounded to 100 Hz");
    ck_assert_fails(fftflow_writer_open(test_temp_path("a.flac"), &settings, &writer),
                    FFTFLOW_ERROR_INVALID, "4096 channels");
    ck_assert_fails(fftflow_writer_open(test_temp_path("a.xyz"), &settings, &writer),
                    FFTFLOW_ERROR_INVALID, "what kind of file");
    settings.stream.channels = 2;
    ck_assert_ok(fftflow_writer_open(test_temp_path("a.flac"), &settings, &writer));
    ck_assert_int_eq(fftflow_writer_get_stream(writer)->format, FFTFLOW_S24);
    fftflow_writer_close(writer);
    settings.format_is_required = true;
    ck_assert_fails(fftflow_writer_open(test_temp_path("a.flac"), &settings, &writer),
                    FFTFLOW_ERROR_INVALID, "cannot hold f32");
    settings.stream.rate = 5e9;
    ck_assert_fails(fftflow_writer_open(test_temp_path("b.wav"), &settings, &writer),
                    FFTFLOW_ERROR_INVALID, "rate");
    ck_assert_int_eq(count_files(), 1);
}
END_TEST

static const char *const compressed[] = {"a.flac", "a.aiff", "a.ogg", "a.w64",
                                         "a.au",   "a.mp3",  "a.opus"};

START_TEST(every_kind_tells_of_being_cut_short)
{
    const fftflow_write_settings settings = {{.format = FFTFLOW_F32, .channels = 1, .rate = 48000}};
    size_t size = 0;
    const char *path = write_frames(compressed[_i], &settings, noise(FFTFLOW_F32, 96000), 96000);
    const char *bytes = file_bytes(path, &size);

    ck_assert_uint_eq(read_file(path, NULL).frames, 96000);
    ck_assert_str_eq(warnings, "");

    const uint64_t frames = read_file(make_file(compressed[_i], bytes, size * 2 / 3), NULL).frames;
    ck_assert(frames > 20000 && frames < 70000);
    ck_assert_contains(warnings, "cut short");
}
END_TEST

START_TEST(no_value_upsets_an_encoder)
{
    const fftflow_write_settings settings = {{.format = FFTFLOW_F32, .channels = 1, .rate = 48000}};
    const void *any_bits = noise(FFTFLOW_S32, 20000);

    ck_assert_uint_eq(
        read_file(write_frames(compressed[_i], &settings, any_bits, 20000), NULL).frames, 20000);
}
END_TEST

START_TEST(only_sox_pads_a_pipe)
{
    const char *path = make_wav((wav){1, 8, _i ? 0x7ffff000 : 0xffffffff, "abc", 4});

    ck_assert_uint_eq(read_file(path, NULL).frames, _i ? 3 : 4);
    ck_assert_uint_eq(read_file(through_pipe(path, 1), NULL).frames, _i ? 3 : 4);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("wav");

    add_test(suite, a_placeholder_runs_to_the_end_less_any_chunk, COUNT(sizes));
    add_test(suite, a_stated_length_is_honoured_or_its_lack_told, 2);
    add_test(suite, a_size_that_cannot_count_past_4_gib_is_no_limit, 2);
    add_test(suite, output_past_4_gib_is_rf64, 1);
    add_test(suite, bits_24_in_4_bytes_are_found_at_either_end, 3);
    add_test(suite, a_header_that_makes_no_sense_is_refused, 1);
    add_test(suite, broadcast_metadata_and_tags_are_kept, 1);
    add_test(suite, vorbis_keeps_its_speakers, 3);
    add_test(suite, the_centre_is_second_in_vorbis, 1);
    add_test(suite, libsndfile_reads_what_is_written, 5);
    add_test(suite, a_container_says_what_it_cannot_hold, 1);
    add_test(suite, every_kind_tells_of_being_cut_short, COUNT(compressed));
    add_test(suite, no_value_upsets_an_encoder, COUNT(compressed));
    add_test(suite, only_sox_pads_a_pipe, 2);
    return suite;
}
