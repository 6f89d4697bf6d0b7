/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every sample of a sound file is read, or a warning says that it was not. */
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/module_path.h"
#include "files.h"
#include "io/bytes/endian.h"

#define RATE 48000
#define FRAMES 24000

static const char *write_tone(const char *name, double hertz, uint64_t bitrate)
{
    const fftflow_write_settings settings = {{.format = FFTFLOW_F32, .channels = 1, .rate = RATE},
                                             .bitrate = bitrate};
    fftflow_write_settings whole = settings;
    float *floats = lasting(FRAMES * sizeof *floats);
    int16_t *ints = lasting(FRAMES * sizeof *ints);
    const bool is_lossy = strstr(name, ".mp3") || strstr(name, ".ogg") || strstr(name, ".opus");

    for (int i = 0; i < FRAMES; i++) {
        floats[i] = (float)(0.5 * sin(2 * M_PI * hertz * i / RATE));
        ints[i] = (int16_t)lrintf(32768 * floats[i]);
    }
    whole.stream.format = FFTFLOW_S16;
    return is_lossy ? write_frames(name, &settings, floats, FRAMES)
                    : write_frames(name, &whole, ints, FRAMES);
}

static const char *join(const char *name, const char *first, const void *rest, size_t rest_size)
{
    size_t size = 0;
    const char *bytes = file_bytes(first, &size);
    char *both = lasting(size + rest_size);

    memcpy(mempcpy(both, bytes, size), rest, rest_size);
    return make_file(name, both, size + rest_size);
}

static const char *join_files(const char *name, const char *first, const char *second)
{
    size_t size = 0;
    const char *bytes = file_bytes(second, &size);

    return join(name, first, bytes, size);
}

static const char *named(const char *stem, const char *extension)
{
    char *name = lasting(64);

    snprintf(name, 64, "%s.%s", stem, extension);
    return name;
}

/* The amplitude of one frequency over a tenth of a second. */
static double level(const contents *file, size_t first, size_t channel, double hertz)
{
    const double rate = file->info.stream.rate;
    const size_t count = (size_t)rate / 10;
    double re = 0;
    double im = 0;

    ck_assert_uint_le(first + count, file->frames);
    for (size_t i = 0; i < count; i++) {
        const double value = sample(file, (first + i) * file->info.stream.channels + channel);
        re += value * cos(2 * M_PI * hertz * (double)i / rate);
        im += value * sin(2 * M_PI * hertz * (double)i / rate);
    }
    return 2 * hypot(re, im) / (double)count;
}

static void hide_module(void)
{
    setenv("FFTFLOW_MODULE_DIR", test_temp_path(""), 1);
}

static void need_module(void)
{
    char path[PATH_MAX];

    if (ffl_find_module("libav", path) != FFTFLOW_OK)
        test_skip("the FFmpeg module is not built");
}

static void assert_seeks(const char *path, const contents *file, double tolerance)
{
    const uint64_t places[] = {file->frames * 3 / 4, 5, file->frames / 2 - 1};
    fftflow_reader *reader = NULL;
    double data[64];
    uint64_t got = 0;

    ck_assert_ok(fftflow_reader_open(path, NULL, &reader));
    for (int i = 0; i < COUNT(places); i++) {
        const size_t channels = file->info.stream.channels;

        ck_assert_ok(fftflow_reader_seek(reader, places[i]));
        ck_assert_ok(fftflow_reader_read(reader, data, 2, &got));
        ck_assert_uint_eq(got, 2);
        for (size_t at = 0; at < 2 * channels; at++)
            ck_assert(fabs(sample(&(contents){file->info, 2, data}, at) -
                           sample(file, places[i] * channels + at)) <= tolerance);
    }
    ck_assert_ok(fftflow_reader_seek(reader, file->frames));
    ck_assert_int_eq(fftflow_reader_read(reader, data, 2, &got), FFTFLOW_END);
    ck_assert_fails(fftflow_reader_seek(reader, file->frames + 1), FFTFLOW_ERROR_INVALID,
                    "past the end");
    fftflow_reader_close(reader);
}

static const char *const chainable[] = {"ogg", "opus", "mp3", "flac"};

START_TEST(joined_streams_are_read_whole)
{
    const char *type = chainable[_i];
    const char *path = join_files(named("both", type), write_tone(named("a", type), 300, 0),
                                  write_tone(named("b", type), 900, 0));

    hide_module();

    const contents file = read_file(path, NULL);
    ck_assert_uint_eq(file.frames, 2 * (uint64_t)FRAMES);
    ck_assert_uint_eq(file.info.frames, file.frames);
    ck_assert_double_eq_tol(level(&file, 9000, 0, 300), 0.5, 0.05);
    ck_assert_double_eq_tol(level(&file, FRAMES + 9000, 0, 900), 0.5, 0.05);
    ck_assert_uint_eq(read_file(through_pipe(path, 999), NULL).frames, file.frames);
    assert_seeks(path, &file, strcmp(type, "opus") == 0 ? 0.02 : 1e-6);
    ck_assert_str_eq(warnings, "");
}
END_TEST

START_TEST(joined_streams_of_two_rates_are_refused)
{
    const char *type = chainable[_i];
    const fftflow_write_settings other = {{.format = FFTFLOW_F32, .channels = 2, .rate = 16000}};
    const char *path = join_files(named("both", type), write_tone(named("a", type), 300, 0),
                                  write_frames(named("b", type), &other, lasting(80000), 8000));

    ck_assert_fails(try_reading(path, NULL), FFTFLOW_ERROR_DATA, "joins unlike streams");
}
END_TEST

static const char *const every_type[] = {"ogg", "opus", "mp3", "flac", "wav", "rf64", "aiff",
                                         "caf", "w64",  "au",  "npy",  "sph", "avr"};

START_TEST(bytes_after_the_samples_are_reported)
{
    const char *type = every_type[_i];
    const bool reads_joins = _i < COUNT(chainable) || strstr("aiff caf w64 au", type);
    const char *path = write_tone(named("a", type), 300, 0);
    const fftflow_read_settings settings = {.rate = RATE};

    ck_assert_uint_eq(read_file(path, &settings).frames, FRAMES);
    ck_assert_uint_eq(read_file(through_pipe(path, 999), &settings).frames, FRAMES);
    ck_assert_str_eq(warnings, "");
    path = reads_joins ? join(named("b", type), path, noise(FFTFLOW_S32, 25), 100)
                       : join_files(named("b", type), path, path);
    for (int is_piped = 0; is_piped < 2; is_piped++) {
        ck_assert_uint_eq(read_file(is_piped ? through_pipe(path, 999) : path, &settings).frames,
                          FRAMES);
        ck_assert_contains(warnings, "not read");
        *warnings = '\0';
    }
}
END_TEST

static const char *const short_types[] = {"flac", "iff", "ogg", "mp3", "aiff", "caf", "w64", "au"};

START_TEST(bytes_after_a_very_short_file_are_reported)
{
    const fftflow_write_settings settings = {{.format = FFTFLOW_S16, .channels = 1, .rate = 8000}};
    const char *name = named("a", short_types[_i]);
    const char *path = write_frames(name, &settings, noise(FFTFLOW_S16, 300), 300);

    ck_assert_uint_eq(read_file(path, NULL).frames, 300);
    ck_assert_str_eq(warnings, "");
    ck_assert_uint_eq(read_file(join(name, path, noise(FFTFLOW_S32, 25), 100), NULL).frames, 300);
    ck_assert_contains(warnings, "not read");
}
END_TEST

START_TEST(a_chunk_after_the_samples_of_iff_is_no_sample)
{
    static const char chunk[] = "ANNO\0\0\0\6a note";
    const char *path = join("b.iff", write_tone("a.iff", 300, 0), chunk, sizeof chunk - 1);

    ck_assert_uint_eq(read_file(path, NULL).frames, FRAMES);
    ck_assert_str_eq(warnings, "");
}
END_TEST

START_TEST(a_short_tta_after_a_long_one_is_reported)
{
    const char *paths[] = {test_temp_path("a.tta"), test_temp_path("b.tta")};

    need_module();
    run_program("ffmpeg -v error -i %s %s -t 0.01 %s", write_tone("a.wav", 300, 0), paths[0],
                paths[1]);
    ck_assert_uint_eq(read_file(paths[0], NULL).frames, FRAMES);
    ck_assert_str_eq(warnings, "");
    ck_assert_uint_eq(read_file(join_files("c.tta", paths[0], paths[1]), NULL).frames, FRAMES);
    ck_assert_contains(warnings, "not read");
}
END_TEST

static const char *const open_ended[] = {"mat", "voc", "paf", "pvf", "sf"};

START_TEST(a_second_header_is_not_taken_for_samples)
{
    const char *path = write_tone(named("a", open_ended[_i]), 300, 0);
    const contents one = read_file(path, NULL);

    ck_assert_uint_eq(one.frames, FRAMES);
    ck_assert_str_eq(warnings, "");

    const contents both = read_file(join_files(named("b", open_ended[_i]), path, path), NULL);
    ck_assert_uint_eq(both.frames, FRAMES);
    ck_assert_mem_eq(both.data, one.data, FRAMES * sizeof(int16_t));
    ck_assert_contains(warnings, "not read");

    const fftflow_write_settings other = {{.format = FFTFLOW_S16, .channels = 2, .rate = 8000}};
    const char *unlike = write_frames(named("c", open_ended[_i]), &other, lasting(400), 100);
    *warnings = '\0';
    ck_assert_uint_eq(read_file(join_files(named("d", open_ended[_i]), path, unlike), NULL).frames,
                      FRAMES);
    ck_assert_contains(warnings, "not read");
}
END_TEST

/* As a program writes it where it cannot go back to give the length. */
static const char *write_piped(const char *wav, const char *type)
{
    const char *path = test_temp_path(named("piped", type));

    run_program("ffmpeg -v error -i %s -seekable 0 -f %s %s", wav, type, path);
    return path;
}

static const char *const pipeable[] = {"aiff", "au", "w64", "caf"};

START_TEST(joined_files_with_no_length_are_read_whole)
{
    const char *wav = write_tone("a.wav", 300, 0);
    const char *path = write_piped(wav, pipeable[_i]);
    const size_t size = FRAMES * sizeof(int16_t);

    need_module();

    const contents both = read_file(join_files("both", path, path), NULL);
    ck_assert_uint_eq(both.frames, 2 * (size_t)FRAMES);
    ck_assert_mem_eq(both.data, read_file(wav, NULL).data, size);
    ck_assert_mem_eq((const char *)both.data + size, both.data, size);
    ck_assert_str_eq(warnings, "");
}
END_TEST

/* A type, and the codec of the file with a length. The second makes AIFF-C. */
static const char *const mixable[][2] = {{"aiff", "pcm_s16be"},
                                         {"aiff", "pcm_s16le"},
                                         {"au", "pcm_s16be"},
                                         {"w64", "pcm_s16le"},
                                         {"caf", "pcm_s16le"}};

START_TEST(joined_files_with_and_without_a_length_are_read_whole)
{
    static const char *const orders[] = {"ps", "sp", "ss", "pssp"};
    const char *type = mixable[_i][0];
    const char *wavs[] = {write_tone("p.wav", 300, 0), write_tone("s.wav", 900, 0)};
    const char *parts[] = {write_piped(wavs[0], type), test_temp_path("sized")};
    const size_t size = FRAMES * sizeof(int16_t);

    need_module();
    run_program("ffmpeg -v error -i %s -metadata title=another -write_id3v2 1 -c:a %s -f %s %s",
                wavs[1], mixable[_i][1], type, parts[1]);
    for (int i = 0; i < COUNT(orders); i++) {
        const char *order = orders[i];
        const char *path = parts[*order == 's'];

        for (const char *at = order + 1; *at; at++)
            path = join_files("all", path, parts[*at == 's']);

        const contents all = read_file(path, NULL);
        ck_assert_uint_eq(all.frames, strlen(order) * FRAMES);
        for (size_t at = 0; order[at]; at++)
            ck_assert_mem_eq((const char *)all.data + at * size,
                             read_file(wavs[order[at] == 's'], NULL).data, size);
        ck_assert_str_eq(warnings, "");
    }

    const char *both = join_files("all", parts[0], parts[1]);
    ck_assert_uint_eq(read_file(join("all", both, noise(FFTFLOW_S32, 25), 100), NULL).frames,
                      2 * (size_t)FRAMES);
    ck_assert_contains(warnings, "not read");
}
END_TEST

START_TEST(a_header_that_is_repeated_gives_no_samples)
{
    const char *wav = write_tone("a.wav", 300, 0);
    size_t size = 0;
    const char *piped = write_piped(wav, "w64");
    const char *bytes = file_bytes(piped, &size);
    const size_t header_size = size - FRAMES * sizeof(int16_t);
    const char *twice = join_files("b.w64", make_file("header", bytes, header_size), piped);
    const contents file = read_file(join("c.w64", twice, bytes, header_size), NULL);

    ck_assert_uint_eq(file.frames, FRAMES);
    ck_assert_mem_eq(file.data, read_file(wav, NULL).data, FRAMES * sizeof(int16_t));
    ck_assert_str_eq(warnings, "");
}
END_TEST

/* As SoX writes to a pipe: twice a header of no samples, those, and a header with their size. */
START_TEST(caf_with_false_sizes_is_read_whole)
{
    const char *wav = write_tone("a.wav", 300, 0);
    const size_t size = FRAMES * sizeof(int16_t);
    size_t file_size = 0;
    char *bytes = (char *)file_bytes(write_piped(wav, "caf"), &file_size);
    const size_t header_size = file_size - size;
    char *field = bytes + header_size - 12;

    memset(field, 0, 8);
    field[7] = 4;

    const char *path = join("b.caf", make_file("header", bytes, header_size), bytes, file_size);
    for (int i = 0; i < 8; i++)
        field[i] = (char)((size + 4) >> 8 * (7 - i));
    path = join("c.caf", path, bytes, header_size);

    const contents both = read_file(join_files("both", path, path), NULL);
    ck_assert_uint_eq(read_file(path, NULL).frames, FRAMES);
    ck_assert_uint_eq(both.frames, 2 * (size_t)FRAMES);
    ck_assert_mem_eq(both.data, read_file(wav, NULL).data, size);
    ck_assert_mem_eq((const char *)both.data + size, both.data, size);
    ck_assert_str_eq(warnings, "");
}
END_TEST

START_TEST(joined_wav_with_no_length_gets_a_warning)
{
    static const size_t pieces[] = {0, 999, 3};
    const char *one = write_piped(write_tone("a.wav", 300, 0), "wav");

    ck_assert_uint_eq(read_file(one, NULL).frames, FRAMES);
    ck_assert_str_eq(warnings, "");

    const char *both = join_files("both.wav", one, one);
    read_file(_i ? through_pipe(both, pieces[_i]) : both, NULL);
    ck_assert_contains(warnings, "a second header near frame 2400");
}
END_TEST

START_TEST(a_tag_after_the_samples_is_no_loss)
{
    const char tag[128] = "TAGa title";
    const char *type = every_type[_i];

    ck_assert_uint_eq(
        read_file(join(named("b", type), write_tone(named("a", type), 300, 0), tag, sizeof tag),
                  NULL)
            .frames,
        FRAMES);
    ck_assert_str_eq(warnings, "");
}
END_TEST

static const char *const with_a_length[] = {"wav",  "aiff", "caf", "w64", "au",  "flac", "ogg",
                                            "opus", "mp3",  "sph", "avr", "iff", "voc",  "mat"};

START_TEST(a_file_that_is_cut_short_is_reported)
{
    const char *name = named("a", with_a_length[_i]);
    size_t size = 0;
    const char *bytes = file_bytes(write_tone(name, 300, 0), &size);

    ck_assert_uint_eq(read_file(test_temp_path(name), NULL).frames, FRAMES);
    ck_assert_str_eq(warnings, "");
    try_reading(make_file(name, bytes, size - 200), NULL);
    ck_assert_contains(warnings, "cut short");
}
END_TEST

START_TEST(voc_in_many_blocks_is_not_misread)
{
    const char *wav = write_tone("a.wav", 300, 0);
    const char *path = test_temp_path("a.voc");

    need_module();
    run_program("ffmpeg -v error -i %s -c:a pcm_s16le %s", wav, path);

    const contents file = read_file(path, NULL);
    ck_assert_uint_eq(file.frames, FRAMES);
    ck_assert_mem_eq(file.data, read_file(wav, NULL).data, FRAMES * sizeof(int16_t));
    ck_assert_str_eq(warnings, "");
    ck_assert_uint_eq(read_file(join_files("b.voc", path, path), NULL).frames, 2 * (size_t)FRAMES);
    ck_assert_str_eq(warnings, "");
    ck_assert_uint_eq(read_file(join_files("c.voc", path, wav), NULL).frames, FRAMES);
    ck_assert_contains(warnings, "not read");
}
END_TEST

START_TEST(damage_is_reported)
{
    const char *name = named("a", chainable[_i]);
    size_t size = 0;
    const char *clean = file_bytes(write_tone(name, 300, 0), &size);
    char *bytes = memcpy(lasting(size), clean, size);

    memset(bytes + size - 400, 0x55, 300);
    try_reading(make_file(name, bytes, size), NULL);
    ck_assert_msg(strstr(warnings, "damaged") || strstr(warnings, "cut short"), "%s", warnings);
}
END_TEST

/* A loud start makes an estimate from the first frame too short, and a quiet one too long. */
START_TEST(mp3_with_no_index_has_its_true_length)
{
    const char *path = test_temp_path(_i == 2 ? "a.wav" : "a.mp3");
    const char *reference = test_temp_path("a.f32");
    size_t size = 0;

    run_program("ffmpeg -v error -f lavfi -i 'aevalsrc=(random(0)-0.5)*%s(t\\,0.2):d=1' -c:a "
                "libmp3lame -q:a 2 %s %s && "
                "ffmpeg -v error -i %s -f f32le %s",
                _i == 1 ? "gt" : "lt", _i == 2 ? "" : "-write_xing 0 -id3v2_version 0", path, path,
                reference);
    hide_module();

    const float *theirs = (const float *)file_bytes(reference, &size);
    const contents file = read_file(path, NULL);
    double worst = 0;
    ck_assert_uint_eq(file.frames, size / sizeof(float));
    ck_assert_uint_eq(file.info.frames, file.frames);
    for (size_t i = 0; i < file.frames; i++)
        worst = fmax(worst, fabs(sample(&file, i) - theirs[i]));
    ck_assert_double_lt(worst, 1e-4);
    ck_assert_uint_eq(read_file(through_pipe(path, 100), NULL).frames, file.frames);
    ck_assert_str_eq(warnings, "");
}
END_TEST

/* The start stays in its place, with the padding taken off, as far as the file goes. */
START_TEST(mp3_that_is_cut_short_or_damaged_is_read_without_a_print)
{
    const char *path = write_tone("a.mp3", 300, 128000);
    const contents whole = read_file(path, NULL);
    const char *log = make_text("log", "");
    const int saved = dup(STDERR_FILENO);
    const int fd = open(log, O_WRONLY);
    size_t size = 0;
    const char *clean = file_bytes(path, &size);
    char *bytes = memcpy(lasting(size), clean, size);

    if (_i == 1)
        memcpy(bytes + size / 2, noise(FFTFLOW_S32, 200), 800);
    if (_i == 2)
        bytes[10 * 384 + 2] ^= 0x0c; /* one header gives another rate */
    dup2(fd, STDERR_FILENO);

    const contents file = read_file(make_file("b.mp3", bytes, _i ? size : size / 2 + 9), NULL);
    dup2(saved, STDERR_FILENO);
    close(saved);
    close(fd);
    ck_assert_str_eq(file_bytes(log, NULL), "");
    ck_assert_contains(warnings, _i ? "damaged" : "its header gives 24000 frames");
    ck_assert(file.info.is_incomplete && file.info.frames == file.frames);
    ck_assert_uint_gt(file.frames, _i ? FRAMES - 4 * 1152 : FRAMES / 2 - 3 * 1152);
    ck_assert_mem_eq(file.data, whole.data, 8000 * sizeof(float));
}
END_TEST

START_TEST(mp3_is_found_by_its_frames_and_among_tags)
{
    static const char between[128 + 20] = "TAGa title";
    static const char tag[] = "ID3\3\0\0\0\0\0\4\0\0\0\0\0\0\0";
    static const char *const names[] = {"a.mp3", "a", "a.dat", "a.aac"};
    const char *one = write_tone("one.mp3", 300, 0);
    const char *path = join("b", one, between, 128);

    path = join_files("d", join("c", path, tag, 14), one);
    path = _i % 2 ? join(names[_i], path, between + 128, 20)
                  : join_files(names[_i], make_file("e", tag, sizeof tag), path);
    hide_module();
    ck_assert_uint_eq(read_file(path, NULL).frames, 2 * (uint64_t)FRAMES);
    ck_assert_str_eq(warnings, "");
}
END_TEST

START_TEST(common_files_never_load_the_module)
{
    char maps[4096];

    for (int i = 0; i < COUNT(every_type); i++)
        read_file(write_tone(named("a", every_type[i]), 300, 0), NULL);

    FILE *file = fopen("/proc/self/maps", "r");
    ck_assert_ptr_nonnull(file);
    while (fgets(maps, sizeof maps, file))
        ck_assert_ptr_null(strstr(maps, "libav"));
    fclose(file);
}
END_TEST

START_TEST(wav_in_many_chunks_is_read_whole)
{
    static const char bytes[] =
        "RIFF\x54\0\0\0WAVEfmt \x10\0\0\0\1\0\1\0\x40\x1f\0\0\x40\x1f\0\0\1\0\x08\0"
        "kiwi\2\0\0\0..data\5\0\0\0abcde\0"
        "kiwi\2\0\0\0..data\6\0\0\0fghijk";
    const char *path = make_file("a.wav", bytes, sizeof bytes - 1);
    const contents file = read_file(_i ? through_pipe(path, 3) : path, NULL);

    ck_assert_uint_eq(file.frames, 11);
    ck_assert_mem_eq(file.data, "abcdefghijk", 11);
    assert_seeks(path, &file, 0);
    ck_assert_str_eq(warnings, "");
    ck_assert_uint_eq(read_file(make_file("a.wav", bytes, sizeof bytes - 3), NULL).frames, 9);
    ck_assert_contains(warnings, "cut short");
}
END_TEST

static const struct {
    const char *name, *options;
    uint64_t mask;
    bool needs_module;
} six_channels[] = {
    {"a.opus", "-mapping_family 255", 0, false},
    {"a.flac", "-af channelmap=channel_layout=6.0", 0x707, false},
    {"a.m4a", "", 0x3f, true},
    {"a.m4a", "-c:a alac -sample_fmt s32p", 0x3f, true},
    {"a.mkv", "-f lavfi -i color=s=16x16:d=1 -c:v rawvideo -c:a pcm_s16le", 0, true},
    {"a.oga", "-c:a flac", 0x60f, true},
};

START_TEST(each_channel_keeps_its_place)
{
    const char *path = test_temp_path(six_channels[_i].name);

    six_channels[_i].needs_module ? need_module() : hide_module();
    run_program("ffmpeg -v error -f lavfi -i "
                "'aevalsrc=sin(2*PI*300*t)/2|sin(2*PI*600*t)/2|sin(2*PI*900*t)/2|"
                "sin(2*PI*1200*t)/2|sin(2*PI*1500*t)/2|sin(2*PI*1800*t)/2:s=16000:d=0.5' %s %s",
                six_channels[_i].options, path);

    const contents file = read_file(path, NULL);
    ck_assert_uint_eq(file.info.channel_mask, six_channels[_i].mask);
    ck_assert(file.frames >= 8000 && file.frames <= 8192);
    for (size_t channel = 0; channel < 6; channel++) {
        if (channel != 3) /* AAC keeps only its bass */
            ck_assert_double_eq_tol(level(&file, 3000, channel, 300.0 * (double)(channel + 1)), 0.5,
                                    0.06);
    }
    ck_assert_uint_eq(read_file(through_pipe(path, 999), NULL).frames, file.frames);
    ck_assert_uint_eq(load_array(path)->shape[0], file.frames);
    if (six_channels[_i].needs_module)
        assert_seeks(path, &file, 0);
    ck_assert_str_eq(warnings, "");
}
END_TEST

static const char *const modular[][2] = {
    {"a.m4a", "-movflags faststart"}, {"a.webm", ""}, {"a.aac", ""}, {"a.wma", ""}};

START_TEST(the_module_tells_of_a_short_file_and_is_named_where_it_is_missing)
{
    const char *path = test_temp_path(modular[_i][0]);
    size_t size = 0;

    need_module();
    run_program("ffmpeg -v error -f lavfi -i anoisesrc=r=48000:d=1.5:seed=1 %s %s", modular[_i][1],
                path);
    ck_assert_uint_gt(read_file(path, NULL).frames, 68000);
    ck_assert_str_eq(warnings, "");

    const char *bytes = file_bytes(path, &size);
    ck_assert_uint_lt(read_file(make_file(modular[_i][0], bytes, size / 2 + 3), NULL).frames,
                      50000);
    ck_assert_contains(warnings, "cut short");
    hide_module();
    ck_assert_fails(try_reading(path, NULL), FFTFLOW_ERROR_DATA, "needs fftflow's FFmpeg module");
    ck_assert_ptr_null(strstr(fftflow_last_error(), "--raw"));
}
END_TEST

START_TEST(a_playlist_is_never_followed)
{
    static const char *const lists[] = {
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\na.mp3\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile a.mp3\n"};
    static const char *const names[] = {"list.m3u8", "list.m4a", "list.mov", "list.ts", "list.aac"};

    write_tone("a.mp3", 300, 0);
    for (int i = 0; i < COUNT(names); i++)
        ck_assert_int_eq(try_reading(make_text(names[i], lists[_i]), NULL), FFTFLOW_ERROR_DATA);
}
END_TEST

static const char *const foreign[][3] = {
    {"a.csv", "\x1f\x8b\x08", "gzip files are not read: unpack"},
    {"a.dat", "\x89HDF\r\n\x1a\n", "HDF5"},
    {"a.sofa", "\x89HDF\r\n\x1a\n", "SOFA"},
    {"a.tdms", "TDSm\x0e", "TDMS"},
    {"IU.ANMO.00.BHZ", "000001D ANMO 00BHZIU", "miniSEED"},
    {"a.SGY", "C 1 CLIENT", "SEG-Y"},
    {"a", "\xc3\x40\xf1\x40", "SEG-Y"},
    {"a.mat", "MATLAB 5.0 MAT-file", "scipy.io.loadmat"},
    {"a.mat", "MATLAB 7.3 MAT-file", "h5py"},
    {"a.npz", "PK\3\4", "unzip"},
};

START_TEST(a_kind_that_is_not_read_is_named)
{
    char bytes[300] = "";

    memcpy(bytes, foreign[_i][1], strlen(foreign[_i][1]));
    ck_assert_fails(try_reading(make_file(foreign[_i][0], bytes, sizeof bytes), NULL),
                    FFTFLOW_ERROR_DATA, foreign[_i][2]);
    ck_assert_ptr_null(strstr(fftflow_last_error(), "--raw"));
}
END_TEST

START_TEST(a_table_may_start_like_a_signature)
{
    const char *path = make_text("a.csv", _i ? "PAR1,PAR2\n1,2\n3,5\n" : "MAC a,b\n1,2\n3,5\n");

    ck_assert_uint_eq(read_file(path, &(fftflow_read_settings){.rate = 1}).frames, 2);
}
END_TEST

START_TEST(a_header_that_is_read_as_raw_gets_a_warning)
{
    const char *path = write_tone("a.wav", 300, 0);

    read_file(_i ? through_pipe(path, 999) : path, &(fftflow_read_settings){"s16le", RATE});
    ck_assert_contains(warnings, "has a header, that of WAV");
}
END_TEST

START_TEST(a_lossy_file_has_the_bit_rate_asked_for)
{
    const char *name = named("a", chainable[_i]);
    fftflow_write_settings settings = {{.format = FFTFLOW_F32, .channels = 2, .rate = RATE}};
    const uint64_t rates[] = {64000, 150000, 192000};
    fftflow_writer *writer = NULL;
    size_t size = 0;

    for (int i = 0; i < COUNT(rates); i++) {
        settings.bitrate = rates[i];

        const char *bytes = file_bytes(
            write_frames(name, &settings, noise(FFTFLOW_F32, 2 * (size_t)RATE), RATE), &size);
        /* Vorbis goes by quality, and its first header has the rate that it expects. */
        const double found =
            _i == 0 ? ffl_get_le32((const uint8_t *)bytes + 48) : 8.0 * (double)size;
        ck_assert_double_eq_tol(found / (double)rates[i], 1, 0.15);
    }
    ck_assert_str_eq(warnings, "");
    settings.bitrate = 128;
    ck_assert_fails(fftflow_writer_open(test_temp_path(name), &settings, &writer),
                    FFTFLOW_ERROR_INVALID, "takes a bit rate from");
    write_tone("a.flac", 300, 64000);
    ck_assert_contains(warnings, "--bitrate has no effect");
}
END_TEST

START_TEST(files_from_other_programs)
{
    static const struct {
        const char *name;
        uint64_t frames;
    } files[] = {
        {"faults/vbr-no-xing.mp3", 222336}, {"faults/vbr-no-xing-quiet-start.mp3", 222336},
        {"faults/chained.ogg", 16000},      {"faults/many-data-chunks.wav", 12},
        {"faults/b-format.amb", 500},       {"faults/voice-memo.m4a", 2048},
    };
    const contents microphones = read_file(test_data_path("faults/six-microphones.opus"), NULL);

    for (size_t channel = 0; channel < 6; channel++)
        ck_assert_double_gt(level(&microphones, 2400, channel, 300.0 * (double)(channel + 1)),
                            0.05);
    need_module();
    for (int i = 0; i < COUNT(files); i++)
        ck_assert_uint_eq(read_file(test_data_path(files[i].name), NULL).frames, files[i].frames);
    ck_assert_str_eq(warnings, "");
    read_file(test_data_path("faults/stale-length.wav"), NULL);
    ck_assert_contains(warnings, "40 bytes");
}
END_TEST

START_TEST(what_follows_mp3_in_wav_is_reported)
{
    uint8_t header[] = "RIFF....WAVEfmt \x10\0\0\0\x55\0\1\0\x80\xbb\0\0\0\0\0\0\1\0\0\0data....";
    const char *mp3 = write_tone("a.mp3", 300, 0);
    size_t size = 0;

    file_bytes(mp3, &size);
    ffl_put_le(header + 4, 36 + size, 4);
    ffl_put_le(header + 40, size, 4);

    const char *path = join_files("a.wav", make_file("header", header, 44), mp3);
    ck_assert_uint_eq(read_file(path, NULL).frames, FRAMES);
    ck_assert_str_eq(warnings, "");
    path = join_files("b.wav", path, path);
    ck_assert(read_file(_i ? through_pipe(path, 999) : path, NULL).info.is_incomplete);
    ck_assert_contains(warnings, "were not read");
}
END_TEST

START_TEST(flac_tells_a_cut_from_damage)
{
    const fftflow_write_settings settings = {{.format = FFTFLOW_S16, .channels = 1, .rate = RATE}};
    size_t size = 0;
    const char *clean =
        file_bytes(write_frames("a.flac", &settings, noise(FFTFLOW_S16, RATE), RATE), &size);
    char *bytes = memcpy(lasting(size), clean, size);

    memset(bytes + 22, 0, 4); /* its length, which a pipe leaves out */
    ck_assert_uint_eq(read_file(make_file("b.flac", bytes, size), NULL).frames, RATE);
    ck_assert_str_eq(warnings, "");
    ck_assert_uint_lt(read_file(make_file("b.flac", bytes, size - 99), NULL).frames, RATE);
    ck_assert_contains(warnings, "cut short");
    *warnings = '\0';
    memset((char *)memcpy(bytes, clean, size) + size / 3, 0, 99);
    read_file(make_file("b.flac", bytes, size), NULL);
    ck_assert_contains(warnings, "is damaged after frame");
}
END_TEST

/* 100 frames at 8 kHz, as a live stream: its segment and cluster have no size. */
static const char *make_matroska(const char *name, char channels)
{
    char start[] = "\x1a\x45\xdf\xa3\x8b\x42\x82\x88matroska\x18\x53\x80\x67\xff"
                   "\x15\x49\xa9\x66\x87\x2a\xd7\xb1\x83\x0f\x42\x40"
                   "\x16\x54\xae\x6b\xa6\xae\xa4\xd7\x81\1\x83\x81\2\x86\x8d"
                   "A_PCM/INT/LIT\xe1\x8d\xb5\x84\x45\xfa\0\0\x62\x64\x81\x10\x9f\x81#"
                   "\x1f\x43\xb6\x75\xff\xe7\x81\0\xa3..\x81\0\0\x80";
    const size_t size = 200 * (size_t)channels;

    *(char *)memchr(start, '#', sizeof start) = channels;
    start[sizeof start - 7] = (char)(0x40 | (size + 4) >> 8);
    start[sizeof start - 6] = (char)(size + 4);
    return join(name, make_file(name, start, sizeof start - 1), noise(FFTFLOW_S16, size / 2), size);
}

START_TEST(joined_matroska_files_are_read_each_by_its_header)
{
    const char *mono = make_matroska("a.mka", 1);
    const char *both = join_files("b.mka", mono, mono);

    need_module();

    const contents file = read_file(both, NULL);
    ck_assert_uint_eq(file.frames, 200);
    ck_assert_mem_eq((const char *)file.data + 200, noise(FFTFLOW_S16, 100), 200);
    assert_seeks(both, &file, 0);
    ck_assert_str_eq(warnings, "");
    ck_assert_fails(try_reading(join_files("d.mka", mono, make_matroska("c.mka", 2)), NULL),
                    FFTFLOW_ERROR_DATA, "joins unlike streams");
    ck_assert(read_file(join("e.mka", mono, "something else", 14), NULL).info.is_incomplete);
}
END_TEST

static const char *const videos[][2] = {
    {"a.webm", "webm"}, {"a.avi", "avi"}, {"a.ts", "mpegts"}, {"a.mpg", "mpeg"}, {"a.flv", "flv"}};

START_TEST(bytes_after_a_video_are_reported)
{
    const char *path = test_temp_path(videos[_i][0]);

    need_module();
    run_program("ffmpeg -v error -f lavfi -i sine=r=48000:d=0.3 -f %s %s", videos[_i][1], path);

    const uint64_t frames = read_file(path, NULL).frames;
    ck_assert_str_eq(warnings, "");
    ck_assert_uint_eq(read_file(join_files("twice", path, path), NULL).frames, 2 * frames);
    ck_assert_str_eq(warnings, "");
    ck_assert(read_file(join(videos[_i][0], path, "something else", 14), NULL).info.is_incomplete);
}
END_TEST

START_TEST(avi_with_no_length_is_not_called_short)
{
    const char *path = test_temp_path("a.avi");
    const char *sized = test_temp_path("b.avi");

    need_module();
    run_program("ffmpeg -v error -f lavfi -i testsrc=d=1:s=64x64 -f lavfi -i sine=r=48000:d=1 "
                "-c:a ac3 -seekable 0 %s",
                path);
    run_program("ffmpeg -v error -i %s -c copy %s", path, sized);

    const uint64_t frames = read_file(path, NULL).frames;
    ck_assert_uint_ge(frames, RATE);
    ck_assert_uint_eq(read_file(join_files("c.avi", sized, path), NULL).frames, 2 * frames);
    ck_assert_str_eq(warnings, "");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("compressed");

    add_test(suite, joined_streams_are_read_whole, COUNT(chainable));
    add_test(suite, joined_streams_of_two_rates_are_refused, COUNT(chainable));
    add_test(suite, bytes_after_the_samples_are_reported, COUNT(every_type));
    add_test(suite, bytes_after_a_very_short_file_are_reported, COUNT(short_types));
    add_test(suite, a_chunk_after_the_samples_of_iff_is_no_sample, 1);
    add_test(suite, a_short_tta_after_a_long_one_is_reported, 1);
    add_test(suite, a_tag_after_the_samples_is_no_loss, 10);
    add_test(suite, a_second_header_is_not_taken_for_samples, COUNT(open_ended));
    add_test(suite, joined_files_with_no_length_are_read_whole, COUNT(pipeable));
    add_test(suite, joined_files_with_and_without_a_length_are_read_whole, COUNT(mixable));
    add_test(suite, a_header_that_is_repeated_gives_no_samples, 1);
    add_test(suite, caf_with_false_sizes_is_read_whole, 1);
    add_test(suite, joined_wav_with_no_length_gets_a_warning, 3);
    add_test(suite, a_file_that_is_cut_short_is_reported, COUNT(with_a_length));
    add_test(suite, voc_in_many_blocks_is_not_misread, 1);
    add_test(suite, damage_is_reported, COUNT(chainable));
    add_test(suite, mp3_with_no_index_has_its_true_length, 3);
    add_test(suite, mp3_that_is_cut_short_or_damaged_is_read_without_a_print, 3);
    add_test(suite, mp3_is_found_by_its_frames_and_among_tags, 4);
    add_test(suite, common_files_never_load_the_module, 1);
    add_test(suite, wav_in_many_chunks_is_read_whole, 2);
    add_test(suite, each_channel_keeps_its_place, COUNT(six_channels));
    add_test(suite, the_module_tells_of_a_short_file_and_is_named_where_it_is_missing,
             COUNT(modular));
    add_test(suite, a_playlist_is_never_followed, 2);
    add_test(suite, a_kind_that_is_not_read_is_named, COUNT(foreign));
    add_test(suite, a_table_may_start_like_a_signature, 2);
    add_test(suite, a_header_that_is_read_as_raw_gets_a_warning, 2);
    add_test(suite, a_lossy_file_has_the_bit_rate_asked_for, 3);
    add_test(suite, files_from_other_programs, 1);
    add_test(suite, what_follows_mp3_in_wav_is_reported, 2);
    add_test(suite, flac_tells_a_cut_from_damage, 1);
    add_test(suite, joined_matroska_files_are_read_each_by_its_header, 1);
    add_test(suite, bytes_after_a_video_are_reported, COUNT(videos));
    add_test(suite, avi_with_no_length_is_not_called_short, 1);
    return suite;
}
