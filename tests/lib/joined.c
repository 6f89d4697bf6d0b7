/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Joined operations on drawn shapes, against the plain ones on the CPU in f64. Spans are cut at
 * random, and slots are short, so that rings wrap. $FFTFLOW_TEST_SEEDS, such as 100-199, asks for
 * other seeds than the usual few, and for shapes of any size.
 */
#include <float.h>
#include <stdio.h>

#include "chains.h"

#define USUAL_SEEDS 32
#define ROW_GAP 3
#define UNTOUCHED 0x7b

enum {
    PAIRS,
    MATRIX,
    SPECTRA,
    FEATURES,
    ROUND_TRIP,
    INVERSE,
    DECIMATION,
    CROSS,
    KINDS
};

static int first_seed;
static int last_seed = USUAL_SEEDS - 1;
static bool is_thorough;

typedef struct job {
    unsigned short state[3];
    fftflow_chain_settings settings;
    fftflow_graph *graph;
    size_t length; /* of the filter or the frame */
    size_t frames;
    char text[256];
} job;

static double chance(job *self)
{
    return erand48(self->state);
}

static size_t draw(job *self, size_t low, size_t high)
{
    return (size_t)lround((double)low * pow((double)high / (double)low, chance(self)));
}

static void set_noise(job *self, uint64_t stage, const char *name, fftflow_array_info info)
{
    const size_t count = info.shape[0] * info.shape[1] * (info.shape[2] ? info.shape[2] : 1);
    const values table = noise(count, info.is_complex ? 2 : 1, (uint64_t)nrand48(self->state));
    fftflow_array *array = NULL;

    info.data = table.data;
    info.format = FFTFLOW_F64;
    ck_assert_ok(fftflow_array_new(&info, &array));
    ck_assert_ok(fftflow_stage_set_array(fftflow_graph_get_stage(self->graph, stage), name, array));
    fftflow_array_unref(array);
    free(table.data);
}

static void draw_convolution(job *self, bool is_matrix, size_t most_samples)
{
    fftflow_stream *input = &self->settings.input;
    fftflow_array_info taps = {.is_complex = input->iq && chance(self) < 0.5};

    input->channels = draw(self, is_matrix && chance(self) < 0.5 ? 10 : 1, is_thorough ? 200 : 12);
    taps.shape[1] = is_matrix || chance(self) < 0.7 ? input->channels : 1;
    taps.shape[2] = is_matrix ? draw(self, input->channels / 2 + 2, is_thorough ? 200 : 12) : 0;
    taps.shape[0] = self->length =
        draw(self, 1, most_samples / 4 / input->channels / (is_matrix ? taps.shape[2] : 1));
    self->frames = draw(self, 2, 12) * (self->length + 500);
    snprintf(self->text, sizeof self->text, "convolve remove-delay=%zu tail=%s gain=3 mix=%g",
             chance(self) < 0.3 ? self->length / 2 : 0, chance(self) < 0.3 ? "cut" : "keep",
             !is_matrix && chance(self) < 0.15 ? 0.5 : 1);
    self->graph = graph_of(self->text);
    set_noise(self, 0, "ir", taps);
}

static size_t smooth_size_from(size_t size)
{
    for (;; size++) {
        size_t rest = size;

        for (size_t factor = 2; factor <= (size < 1000 ? 7 : 5); factor++) {
            while (rest % factor == 0)
                rest /= factor;
        }
        if (rest == 1)
            return size;
    }
}

static void draw_gains(job *self)
{
    const fftflow_stream *input = &self->settings.input;

    set_noise(
        self, 1, "mask",
        (fftflow_array_info){.is_complex = chance(self) < 0.5,
                             .shape = {draw(self, 1, 9), chance(self) < 0.5 ? input->channels : 1,
                                       input->iq ? self->length : self->length / 2 + 1}});
}

static void draw_frames(job *self, int kind, size_t most_samples)
{
    static const char *const value_names[] = {"magnitude", "power", "db", "db"};
    fftflow_stream *input = &self->settings.input;
    const size_t size = smooth_size_from(draw(self, 8, is_thorough ? 65536 : 3000));
    const size_t hop = draw(self, size / 8, kind >= ROUND_TRIP ? size / 2 : size);
    const bool has_gains = kind == ROUND_TRIP && chance(self) < 0.85;
    char rest[64] = "";

    self->length = size;
    self->frames = draw(self, size / 3, 12 * size);
    input->channels =
        draw(self, 1, (size_t)fmin(70, fmax(1, (double)most_samples / (double)self->frames / 4)));
    input->iq &= kind != FEATURES || chance(self) < 0.3;
    if (kind == FEATURES)
        snprintf(rest, sizeof rest, "! mel values=%s mel=%zu",
                 value_names[(int)(3.9 * chance(self))],
                 input->iq || chance(self) < 0.2 ? 0 : draw(self, 1, size < 400 ? size / 4 : 100));
    else if (kind >= ROUND_TRIP)
        snprintf(rest, sizeof rest, "%s ! istft",
                 kind == INVERSE ? "! math operation=conjugate" : (has_gains ? "! mask" : ""));
    snprintf(self->text, sizeof self->text, "stft fft-size=%zu hop=%zu pad=%s %s", size, hop,
             chance(self) < 0.4 ? "reflect" : "zeros", rest);
    self->graph = graph_of(self->text);
    if (has_gains)
        draw_gains(self);
}

static void draw_decimation(job *self, size_t most_samples)
{
    const size_t factor = draw(self, 2, 16);

    self->length = 160 * factor;
    self->frames = draw(self, self->length / 4, (is_thorough ? 100 : 20) * self->length);
    self->settings.input.channels =
        draw(self, 1, (size_t)fmin(70, fmax(1, (double)most_samples / (double)self->frames)));
    snprintf(self->text, sizeof self->text, "resample down=%zu", factor);
    self->graph = graph_of(self->text);
}

static void draw_cross(job *self, size_t most_samples)
{
    const size_t size = smooth_size_from(draw(self, 8, is_thorough ? 16384 : 300));
    const size_t hop = draw(self, size / 8, size);

    self->length = size;
    self->frames = size + draw(self, 4, is_thorough ? 400 : 60) * hop;
    self->settings.input.channels =
        draw(self, 1, (size_t)fmin(70, fmax(1, (double)most_samples / (double)self->frames / 4)));
    snprintf(self->text, sizeof self->text,
             "csd fft-size=%zu hop=%zu reference=%d average=%d detrend=%s", size, hop,
             size > 1000 || chance(self) < 0.3, chance(self) < 0.5 ? 4 : 0,
             chance(self) < 0.6 ? "constant" : "none");
    self->graph = graph_of(self->text);
}

static job draw_job(int seed)
{
    const int kind = seed % KINDS;
    const size_t most_samples = is_thorough ? 1500000 : 20000;
    job self = {.state = {(unsigned short)(seed * seed), 0x5eed, (unsigned short)seed}};
    fftflow_chain_settings *settings = &self.settings;

    *settings =
        settings_for(1, chance(&self) < 0.5 || kind == DECIMATION ? FFTFLOW_F32 : FFTFLOW_F64);
    settings->input.format = settings->output_format = settings->precision;
    settings->input.iq = chance(&self) < 0.4;
    settings->planar_input = chance(&self) < 0.5;
    settings->planar_output = kind != SPECTRA && kind != FEATURES && kind != CROSS &&
                              settings->planar_input == (chance(&self) < 0.8);
    settings->pace = FFTFLOW_PACE_RESIDENT;
    if (kind <= MATRIX)
        draw_convolution(&self, kind == MATRIX, most_samples);
    else if (kind == DECIMATION)
        draw_decimation(&self, most_samples);
    else if (kind == CROSS)
        draw_cross(&self, most_samples);
    else
        draw_frames(&self, kind, most_samples);
    settings->slot_frames = draw(&self, self.frames / 6 + 1, self.frames + 1);
    settings->expected_frames = self.frames;
    /* The CPU has other kernels for a batch. */
    settings->expected_streams = seed / KINDS % 2 ? 1000 : 0;
    return self;
}

/* Frames in memory that any device can address. Planar rows have gaps between them. */
typedef struct memory {
    fftflow_buffer *buffer;
    char *data;
    size_t bytes;
    size_t stride; /* 0 if it is interleaved */
    size_t width;
    size_t parts;
    size_t value_size;
} memory;

static memory memory_for(const fftflow_chain *chain, const fftflow_stream *stream, size_t frames,
                         bool is_planar)
{
    const size_t value_size = stream->format == FFTFLOW_F32 ? sizeof(float) : sizeof(double);
    memory self = {.bytes = (frames + ROW_GAP) * fftflow_stream_frame_size(stream),
                   .stride = is_planar ? frames + ROW_GAP : 0,
                   .width = fftflow_stream_frame_size(stream) / value_size,
                   .parts = stream->iq ? 2 : 1,
                   .value_size = value_size};

    ck_assert_ok(fftflow_buffer_new(fftflow_chain_get_info(chain)->device, stream, frames + ROW_GAP,
                                    &self.buffer));
    ck_assert_ok(fftflow_buffer_map_writable(self.buffer, (void **)&self.data));
    memset(self.data, UNTOUCHED, self.bytes);
    return self;
}

static void *address(const memory *self, size_t frame, size_t column)
{
    const size_t planar =
        (column / self->parts * self->stride + frame) * self->parts + column % self->parts;

    return self->data + (self->stride ? planar : frame * self->width + column) * self->value_size;
}

static void fill(const memory *self, values from)
{
    for (size_t i = 0; i < from.frames * from.width; i++) {
        void *to = address(self, i / from.width, i % from.width);

        if (self->value_size == sizeof(float))
            *(float *)to = (float)from.data[i];
        else
            *(double *)to = from.data[i];
    }
}

/* Frees the memory, once it has seen that nothing else in it was written. */
static values take(const memory *self, size_t frames)
{
    const values all = silence(frames, self->width);

    for (size_t i = 0; i < frames * all.width; i++) {
        const void *from = address(self, i / all.width, i % all.width);
        all.data[i] =
            self->value_size == sizeof(float) ? *(const float *)from : *(const double *)from;
    }
    for (size_t i = 0; i < ROW_GAP * all.width; i++) {
        if (*(char *)address(self, frames + i / all.width, i % all.width) != UNTOUCHED)
            ck_abort_msg("value %zu past the end was written", i);
    }
    fftflow_buffer_unref(self->buffer);
    return all;
}

/* Another chain's reset waits for the default stream, and leaves the counts of this one alone. */
static void wait_for_stream(fftflow_device *device)
{
    fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    uint64_t frames = 0;

    settings.device = device;
    settings.slot_frames = 1;

    fftflow_chain *chain = chain_of(&settings, NULL, NULL);
    ck_assert_ok(fftflow_chain_process(chain, &(fftflow_span){.on_device = true}, &frames));
    ck_assert_ok(fftflow_chain_reset(chain));
    fftflow_chain_free(chain);
}

/* With `next`, the first stage changes to that after the first span. */
static values run_spans(job *self, fftflow_chain *chain, values in, size_t spans,
                        const fftflow_stage *next, fftflow_chain_stats *stats)
{
    const fftflow_chain_info *info = fftflow_chain_get_info(chain);
    const size_t frames = fftflow_chain_count_output(chain, in.frames);
    const memory input = memory_for(chain, &info->input, in.frames, self->settings.planar_input);
    const memory output = memory_for(chain, &info->output, frames, self->settings.planar_output);
    size_t written = 0;

    fill(&input, in);
    for (size_t read = 0, left = spans; left > 0; left--) {
        const size_t share =
            (size_t)((double)(in.frames - read) * (next ? 1 : 2 * chance(self)) / (double)left);
        const fftflow_span span = {.input = address(&input, read, 0),
                                   .input_frames = left > 1 ? share : in.frames - read,
                                   .output = address(&output, written, 0),
                                   .output_room = frames - written,
                                   .last = left == 1,
                                   .on_device = true,
                                   .input_stride = input.stride,
                                   .output_stride = output.stride};
        uint64_t given = 0;

        ck_assert_ok(fftflow_chain_process(chain, &span, &given));
        read += span.input_frames;
        written += given;
        if (next && left == spans)
            ck_assert_ok(fftflow_chain_update(chain, 0, next));
    }
    ck_assert_uint_eq(written, frames);
    wait_for_stream(info->device);
    fftflow_chain_get_stats(chain, stats);
    ck_assert_ok(fftflow_chain_reset(chain));
    fftflow_buffer_unref(input.buffer);
    return take(&output, frames);
}

static fftflow_chain *new_chain(const job *self)
{
    fftflow_chain *chain = NULL;

    ck_assert_ok(fftflow_chain_new_from_graph(&self->settings, self->graph, &chain));
    return chain;
}

/* A live pace never joins, and nor does a convolution whose block is given. */
static values run_plainly(const job *self, values in)
{
    fftflow_chain_settings settings = settings_for(self->settings.input.channels, FFTFLOW_F64);
    fftflow_graph *graph = NULL;
    fftflow_chain *chain = NULL;
    size_t block = 256;

    settings.input.iq = self->settings.input.iq;
    settings.device_settings.backend = "cpu";
    ck_assert_ok(fftflow_graph_copy(self->graph, &graph));
    while (8 * block < self->length)
        block *= 2;
    if (strstr(self->text, "convolve"))
        ck_assert_ok(fftflow_stage_set_number(fftflow_graph_get_stage(graph, 0), "block-size",
                                              (double)block));
    else
        settings.pace = FFTFLOW_PACE_LIVE;
    ck_assert_ok(fftflow_chain_new_from_graph(&settings, graph, &chain));
    fftflow_graph_free(graph);
    return run_once(chain, in);
}

static values input_for(const job *self)
{
    return noise(self->frames, self->settings.input.channels << self->settings.input.iq,
                 self->frames);
}

/* Returns how many values it has spoiled. */
static size_t spoil(job *self, values in)
{
    const size_t count = in.frames * in.width;
    size_t spoiled = 0;

    for (size_t i = 0; i < count; i += draw(self, 1, count), spoiled++)
        in.data[i] = spoiled % 2 ? NAN : -INFINITY;
    spoiled += isfinite(in.data[count - 1]) != 0;
    in.data[count - 1] = INFINITY;
    return spoiled;
}

static double peak_of(values all)
{
    double peak = 0;

    for (size_t i = 0; i < all.frames * all.width; i++)
        peak = fmax(peak, fabs(all.data[i]));
    return peak;
}

static void check_close(const job *self, int seed, values actual, values expected, double limit)
{
    ck_assert_uint_eq(actual.frames * actual.width, expected.frames * expected.width);

    const double error = reference_error(actual.data, expected.data, actual.frames * actual.width);
    ck_assert_msg(error <= limit, "seed %d, %s, length %zu: the error is %g, over %g", seed,
                  self->text, self->length, error, limit);
}

/* Frees the job's graph. */
static void check_however_cut(job self, int seed)
{
    const values in = input_for(&self);
    const size_t spoiled = spoil(&self, in);
    fftflow_chain *chain = new_chain(&self);
    fftflow_chain_stats stats[2];
    const values whole = run_spans(&self, chain, in, 1, NULL, &stats[0]);
    const values cut = run_spans(&self, chain, in, 5, NULL, &stats[1]);
    const values expected = run_plainly(&self, in);
    /* The logarithm of a bin that is near zero magnifies its error. */
    const double limit = tolerance(self.settings.precision) * (strstr(self.text, "=db") ? 10 : 1);
    char method[1024];

    check_close(&self, seed, whole, expected, limit);
    fftflow_chain_explain(chain, method, sizeof method);
    check_close(&self, seed, cut, whole,
                strstr(method, "partition") || strstr(method, "cuBLAS") ? limit : 0);
    for (int i = 0; i < 2; i++) {
        ck_assert_uint_eq(stats[i].non_finite, spoiled);
        ck_assert_uint_eq(stats[i].clipped, 0);
        ck_assert_double_eq(stats[i].peak, peak_of(i ? cut : whole));
    }
    fftflow_chain_free(chain);
    fftflow_graph_free(self.graph);
    free(in.data), free(whole.data), free(cut.data), free(expected.data);
}

START_TEST(drawn_shapes_equal_the_plain_path_however_cut)
{
    check_however_cut(draw_job(first_seed + _i), first_seed + _i);
}

/* Such as tensor cores take, with sides that fill no tile, and up to the longest sum in f32. */
START_TEST(large_matrices_do_too)
{
    static const size_t sides[][2] = {{45, 47}, {93, 30}, {29, 141}, {512, 16}, {64, 64}};
    job self = {.state = {(unsigned short)_i},
                .settings = settings_of_round(sides[_i % 5][0], _i),
                .length = 40,
                .frames = 9000,
                .text = "convolve"};

    if (strcmp(test_backend(), "cuda") != 0)
        test_skip("they are for a GPU's products");
    self.settings.input.format = self.settings.output_format = self.settings.precision;
    self.settings.pace = FFTFLOW_PACE_RESIDENT;
    self.settings.expected_frames = self.frames;
    self.graph = graph_of(self.text);
    set_noise(&self, 0, "ir",
              (fftflow_array_info){.is_complex = self.settings.input.iq,
                                   .shape = {self.length, sides[_i % 5][0], sides[_i % 5][1]}});
    check_however_cut(self, _i);
}

/* Frees the job's graph. */
static void check_saturation(job self)
{
    const double most = self.settings.precision == FFTFLOW_F32 ? FLT_MAX : DBL_MAX;
    const values in = input_for(&self);
    fftflow_chain *chain = new_chain(&self);
    fftflow_chain_stats stats;

    for (size_t i = 0; i < in.frames * in.width; i++)
        in.data[i] = i % 7 ? most : -most;

    const values out = run_spans(&self, chain, in, 2, NULL, &stats);
    for (size_t i = 0; i < out.frames * out.width; i++) {
        if (!isfinite(out.data[i]))
            ck_abort_msg("%s: value %zu is %g", self.text, i, out.data[i]);
    }
    ck_assert_uint_eq(stats.non_finite, 0);
    ck_assert(stats.clipped > 0 || strstr(self.text, "=db") || self.length < 8);
    fftflow_chain_free(chain);
    fftflow_graph_free(self.graph);
    free(in.data), free(out.data);
}

START_TEST(overflow_saturates_and_is_counted)
{
    check_saturation(draw_job(first_seed + _i));
}

static job long_frames(int round)
{
    static const struct {
        size_t size;
        size_t channels;
        const char *rest;
    } cases[] = {
        {1125, 21, ""},
        {2048, 16, ""},
        {3003, 5, ""},
        {4800, 13, ""},
        {6561, 7, ""},
        {14400, 6, ""},
        {18750, 9, ""},
        {59049, 2, ""},
        {65536, 3, ""},
        {48000, 2, "! istft"},
        {50625, 1, "! math operation=conjugate ! istft"},
        {9216, 3, "! mask ! istft"},
        {19683, 5, "! mask ! istft"},
        {30000, 4, "! mask ! istft"},
        {32768, 6, "! math operation=conjugate ! istft"},
        {15625, 3, "! istft"},
        {65536, 1, "! mask ! istft"},
    };
    const int index = round % COUNT(cases);
    job self = {.state = {(unsigned short)round},
                .settings =
                    settings_for(cases[index].channels, round & 1 ? FFTFLOW_F64 : FFTFLOW_F32),
                .length = cases[index].size,
                .frames = 3 * cases[index].size + 5};

    self.settings.input.format = self.settings.output_format = self.settings.precision;
    self.settings.input.iq = round % 3 == 2;
    self.settings.planar_input = round % 5 < 2;
    self.settings.planar_output = strstr(cases[index].rest, "istft") && round % 7 < 3;
    self.settings.pace = FFTFLOW_PACE_RESIDENT;
    self.settings.slot_frames = draw(&self, self.length / 2, self.frames);
    snprintf(self.text, sizeof self.text, "stft fft-size=%zu hop=%zu pad=%s %s", self.length,
             draw(&self, self.length / 5, self.length / 2), round & 2 ? "reflect" : "zeros",
             cases[index].rest);
    self.graph = graph_of(self.text);
    if (strstr(self.text, "mask"))
        draw_gains(&self);
    return self;
}

/* Hopper combines their columns in clusters, and other cards through memory. */
START_TEST(long_frames_do_both)
{
    if (strcmp(test_backend(), "cuda") != 0)
        test_skip("they are for a GPU's columns");
    check_however_cut(long_frames(_i), _i);
    check_saturation(long_frames(_i));
}

/* To a shorter filter, to one that needs a longer transform, and to one that no join may hold. */
START_TEST(a_joined_filter_gives_way_to_another)
{
    static const size_t lengths[] = {40, 900, 20000};
    job self = {.settings = settings_for(3, FFTFLOW_F64),
                .frames = 90000,
                .text = "convolve tail=cut crossfade=5 max-taps=20000"};
    const values in = input_for(&self);
    fftflow_chain_stats stats;

    self.settings.pace = FFTFLOW_PACE_RESIDENT;
    self.settings.slot_frames = 7000;
    self.graph = graph_of(self.text);
    set_noise(&self, 0, "ir", (fftflow_array_info){.shape = {200, 3}});

    fftflow_chain *chain = new_chain(&self);
    const values before = run_plainly(&self, in);
    self.length = lengths[_i];
    set_noise(&self, 0, "ir", (fftflow_array_info){.shape = {self.length, 3}});

    const values after = run_plainly(&self, in);
    const values out =
        run_spans(&self, chain, in, 3, fftflow_graph_get_stage(self.graph, 0), &stats);
    ck_assert_close(part_of(out, 0, 15000), part_of(before, 0, 15000), 1e-13);
    ck_assert_close(part_of(out, 31000, 59000), part_of(after, 31000, 59000), 1e-13);
    fftflow_chain_free(chain);
    fftflow_graph_free(self.graph);
    free(in.data), free(before.data), free(after.data), free(out.data);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("joined");
    const char *seeds = getenv("FFTFLOW_TEST_SEEDS");
    char *end = NULL;

    if (seeds) {
        first_seed = (int)strtol(seeds, &end, 10);
        last_seed = *end ? (int)strtol(end + 1, NULL, 10) : first_seed;
        is_thorough = true;
    }
    add_test(suite, drawn_shapes_equal_the_plain_path_however_cut, last_seed - first_seed + 1);
    add_test(suite, large_matrices_do_too, 10);
    add_test(suite, overflow_saturates_and_is_counted, (last_seed - first_seed) / 4 + 1);
    add_test(suite, long_frames_do_both, 34);
    add_test(suite, a_joined_filter_gives_way_to_another, 3);
    return suite;
}
