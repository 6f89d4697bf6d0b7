/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Filters and masks that are on the device, and streams that start anew with no wait. */
#include "chains.h"

#define FRAMES 3000
#define CHANNELS 2
#define MOST_TAPS 5000
#define ROOM (FRAMES + MOST_TAPS)

/* A device can address pinned memory, so that stands in for its own. */
typedef struct bench {
    fftflow_device *device;
    fftflow_buffer *buffer;
    double *in;
    double *out;
    double *array;
    fftflow_chain *chain;
} bench;

static bench open_bench(void)
{
    const fftflow_stream stream = {.format = FFTFLOW_F64, .channels = CHANNELS, .rate = RATE};
    bench made = {0};
    void *data = NULL;

    ck_assert_ok(fftflow_device_open(NULL, &made.device));
    ck_assert_ok(fftflow_buffer_new(made.device, &stream, 4 * (uint64_t)ROOM, &made.buffer));
    ck_assert_ok(fftflow_buffer_map_writable(made.buffer, &data));
    made.in = data;
    made.out = made.in + (size_t)CHANNELS * ROOM;
    made.array = made.out + (size_t)CHANNELS * ROOM;
    return made;
}

static void close_bench(bench *own)
{
    fftflow_chain_free(own->chain);
    fftflow_buffer_unref(own->buffer);
    fftflow_device_unref(own->device);
}

/* It lies there transposed, and backwards. */
static void set_on_device(bench *own, fftflow_stage *stage, const char *name, values table)
{
    const fftflow_array_info info = {own->array + table.frames - 1, FFTFLOW_F64,
                                     .shape = {table.frames, table.width}, .on_device = true,
                                     .strides = {-1, (int64_t)table.frames}};
    fftflow_array *array = NULL;

    for (size_t i = 0; i < table.frames * table.width; i++)
        own->array[(i % table.width + 1) * table.frames - 1 - i / table.width] = table.data[i];
    ck_assert_ok(fftflow_array_new(&info, &array));
    ck_assert_ok(fftflow_stage_set_array(stage, name, array));
    fftflow_array_unref(array);
}

static values run_span(bench *own, values in)
{
    const fftflow_span span = {own->in, in.frames, own->out, ROOM, true, .on_device = true};
    uint64_t counted = 0;
    uint64_t frames = 0;

    memcpy(own->in, in.data, in.frames * in.width * sizeof(double));
    /* The first stream is still at work when the second starts. */
    for (int i = 0; i < 2; i++) {
        ck_assert_ok(fftflow_chain_restart(own->chain));
        ck_assert_ok(fftflow_chain_count_span(own->chain, &span, &counted));
        ck_assert_ok(fftflow_chain_process(own->chain, &span, &frames));
        ck_assert_uint_eq(frames, counted);
    }
    ck_assert_ok(fftflow_chain_reset(own->chain));
    return (values){own->out, frames, CHANNELS};
}

static uint64_t device_bytes(const fftflow_chain *chain)
{
    fftflow_chain_stats stats;

    fftflow_chain_get_stats(chain, &stats);
    return stats.device_bytes;
}

START_TEST(convolves_with_each_new_filter_in_the_same_memory)
{
    static const char *const texts[] = {"", "outputs 2", "block-size 32", "normalize peak"};
    const size_t taps = _i % 4 == 2 ? 1500 : 300;
    const values in = noise(FRAMES, CHANNELS, 1);
    fftflow_chain_settings settings = settings_for(CHANNELS, _i < 4 ? FFTFLOW_F32 : FFTFLOW_F64);
    fftflow_stage *stage = stage_of("convolve", texts[_i % 4]);
    bench own = open_bench();
    uint64_t bytes = 0;

    settings.device = own.device;
    settings.pace = FFTFLOW_PACE_RESIDENT;
    settings.expected_frames = FRAMES;
    for (int round = 0; round < 6; round++) {
        const values filter = noise(round == 5 ? taps + 9 : taps, _i % 4 == 1 ? 4 : 2, round);

        filter.data[0] = 1;
        set_on_device(&own, stage, "ir", filter);
        if (own.chain)
            ck_assert_ok(fftflow_chain_update(own.chain, 0, stage));
        else
            ck_assert_ok(fftflow_chain_new(&settings, &stage, 1, &own.chain));

        const values out = run_span(&own, in);
        const values expected = convolved(in, filter, _i % 4 == 1 ? 2 : 0);
        ck_assert_close(out, expected, tolerance(settings.precision));
        if (round == 3 || round == 4)
            ck_assert_uint_eq(device_bytes(own.chain), bytes);
        bytes = device_bytes(own.chain);
        free(filter.data), free(expected.data);
    }
    fftflow_stage_free(stage);
    close_bench(&own);
    free(in.data);
}
END_TEST

START_TEST(masks_as_a_table_on_the_host_does)
{
    const values in = noise(1600, CHANNELS, 1);
    fftflow_chain_settings settings = settings_for(CHANNELS, FFTFLOW_F32);
    fftflow_graph *graph = graph_of("stft fft-size=64 ! mask ! istft");
    fftflow_stage *mask = fftflow_graph_get_stage(graph, 1);
    bench own = open_bench();

    settings.device = own.device;
    for (int round = 0; round < 4; round++) {
        const values gains = noise(101, 33, round);
        fftflow_array *array = array_of(gains, 0);
        fftflow_chain *plain = NULL;

        ck_assert_ok(fftflow_stage_set_array(mask, "mask", array));
        ck_assert_ok(fftflow_chain_new_from_graph(&settings, graph, &plain));
        set_on_device(&own, mask, "mask", gains);
        if (own.chain)
            ck_assert_ok(fftflow_chain_update(own.chain, 1, mask));
        else
            ck_assert_ok(fftflow_chain_new_from_graph(&settings, graph, &own.chain));

        const values out = run_span(&own, in);
        const values expected = run_once(plain, in);
        ck_assert_close(out, expected, tolerance(FFTFLOW_F32));
        fftflow_array_unref(array);
        free(gains.data), free(expected.data);
    }
    fftflow_graph_free(graph);
    close_bench(&own);
    free(in.data);
}
END_TEST

START_TEST(refuses_them_where_the_host_must_read)
{
    const fftflow_status invalid = FFTFLOW_ERROR_INVALID;
    fftflow_array_info info = {(void *)64, FFTFLOW_F32, .shape = {8}, .strides = {2}};
    fftflow_stage *stft = stage_of("stft", "");
    fftflow_stage *convolve = stage_of("convolve", "");
    fftflow_array *array = NULL;
    fftflow_array *result = NULL;
    char text[32];

    ck_assert_fails(fftflow_array_new(&info, &array), invalid, "strides");
    info.on_device = true;
    ck_assert_ok(fftflow_array_new(&info, &array));
    ck_assert_fails(fftflow_stage_set_array(stft, "custom-window", array), invalid, "host memory");
    ck_assert_fails(fftflow_stage_set_path(convolve, 0, 0, array), invalid, "host memory");
    ck_assert_fails(fftflow_transform(NULL, array, &result), invalid, "host memory");
    ck_assert_fails(fftflow_deconvolve(NULL, array, array, &result), invalid, "host memory");
    ck_assert_fails(fftflow_array_save(test_temp_path("a.npy"), array), invalid, "host memory");
    ck_assert_ok(fftflow_stage_set_array(convolve, "taps", array));
    ck_assert_ok(fftflow_stage_get_text(convolve, "taps", text, sizeof text, NULL));
    ck_assert_str_eq(text, "the array");
    info.data = (void *)66;
    ck_assert_fails(fftflow_array_new(&info, &result), invalid, "aligned");
    fftflow_array_unref(array);
    fftflow_stage_free(stft), fftflow_stage_free(convolve);
}
END_TEST

/* One filter serves all channels, so that it is small. A history is at most three times as long. */
START_TEST(a_graph_takes_at_most_a_gigabyte_beside_its_history)
{
    static const struct {
        size_t channels;
        size_t taps;
        const char *text;
    } cases[] = {
        {64, 200000, "convolve"},
        {64, 65536, "convolve ! convolve"},
        {64, 200000, "convolve ! convolve ! convolve"},
        {300, 20000, "convolve ! convolve ! convolve ! convolve ! convolve ! convolve"},
        {256, 500, "convolve block-size=1024 ! convolve block-size=1024"},
        {64, 65536, "convolve ! csd fft-size=1024"},
        {64, 65536, "convolve ! stft fft-size=65536 ! denoise ! istft ! convolve"},
        {64, 1, "stft fft-size=65536 ! istft ! stft fft-size=60000 ! istft ! psd"},
    };
    if (strcmp(test_backend(), "cuda") != 0)
        test_skip("the limit is of a card's memory");

    const bool is_bulk = _i % 2;
    const size_t channels = cases[_i / 2].channels;
    const values taps = noise(cases[_i / 2].taps, 1, 1);
    fftflow_chain_settings settings = settings_for(channels, FFTFLOW_F32);
    fftflow_array *filter = array_of(taps, 0);
    fftflow_graph *graph = graph_of(cases[_i / 2].text);
    fftflow_chain *chain = NULL;
    uint64_t allowed = 1000000000;

    settings.pace = is_bulk ? FFTFLOW_PACE_BULK : FFTFLOW_PACE_RESIDENT;
    settings.input.format = settings.output_format = FFTFLOW_F32;
    for (uint64_t i = 0; i < fftflow_graph_get_stage_count(graph); i++) {
        fftflow_stage *stage = fftflow_graph_get_stage(graph, i);

        if (strcmp(fftflow_stage_get_info(stage)->name, "convolve") != 0)
            continue;
        ck_assert_ok(fftflow_stage_set_array(stage, "ir", filter));
        allowed += 3 * taps.frames * channels * sizeof(float);
    }
    ck_assert_ok(fftflow_chain_new_from_graph(&settings, graph, &chain));
    ck_assert_uint_le(device_bytes(chain), allowed);
    fftflow_chain_free(chain);
    fftflow_graph_free(graph);
    fftflow_array_unref(filter);
    free(taps.data);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("resident");

    add_test(suite, convolves_with_each_new_filter_in_the_same_memory, 8);
    add_test(suite, masks_as_a_table_on_the_host_does, 1);
    add_test(suite, refuses_them_where_the_host_must_read, 1);
    add_test(suite, a_graph_takes_at_most_a_gigabyte_beside_its_history, 16);
    return suite;
}
