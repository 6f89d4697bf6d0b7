/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One stream that passes 2^32 frames, which is a day of audio. */
#include "lib/chains.h"

/* A prime, so that a position that wraps at a power of two finds other samples. */
#define PERIOD 1000003
#define TAPS 17000
#define CHECKED 2000
#define AFTER_THE_MARK 100001

typedef struct window {
    uint64_t first;
    double found[CHECKED];
} window;

typedef struct long_stream {
    fftflow_chain *chain;
    float *period;
    uint64_t sent;
    uint64_t received;
    window windows[3];
} long_stream;

static void receive_windows(long_stream *stream)
{
    fftflow_buffer *result = NULL;

    while (fftflow_chain_receive(stream->chain, &result) == FFTFLOW_OK) {
        const uint64_t first = stream->received;
        const void *data = NULL;

        if (fftflow_buffer_map(result, &data) != FFTFLOW_OK)
            ck_abort_msg("%s", fftflow_last_error());
        stream->received += fftflow_buffer_get_frames(result);
        for (window *w = stream->windows; w < stream->windows + COUNT(stream->windows); w++) {
            for (uint64_t at = first > w->first ? first : w->first;
                 at < w->first + CHECKED && at < stream->received; at++)
                w->found[at - w->first] = ((const float *)data)[at - first];
        }
        fftflow_buffer_unref(result);
    }
}

static void send_up_to(long_stream *stream, uint64_t end)
{
    for (uint64_t taken = 0; stream->sent < end; stream->sent += taken) {
        const uint64_t phase = stream->sent % PERIOD;
        const uint64_t left = end - stream->sent;

        if (fftflow_chain_send(stream->chain, stream->period + phase,
                               left < PERIOD - phase ? left : PERIOD - phase, &taken) < 0)
            ck_abort_msg("%s", fftflow_last_error());
        receive_windows(stream);
    }
    ck_assert_ok(fftflow_chain_collect(stream->chain));
    receive_windows(stream);
}

static void assert_window(const long_stream *stream, const window *w, values taps, double gain)
{
    double expected[CHECKED] = {0};

    for (uint64_t i = 0; i < CHECKED; i++) {
        for (uint64_t tap = 0; tap < TAPS; tap++) {
            const uint64_t at = w->first + i - tap;
            if (at < stream->sent)
                expected[i] += gain * taps.data[tap] * stream->period[at % PERIOD];
        }
    }
    ck_assert_double_le(reference_error(w->found, expected, CHECKED), 2 * tolerance(FFTFLOW_F32));
}

/* The filter and its gain change just after `mark`. The block size makes two sections of it. */
static void run_past(uint64_t mark)
{
    const uint64_t frames = mark + AFTER_THE_MARK;
    const values samples = noise(PERIOD, 1, 1);
    const values taps[] = {noise(TAPS, 1, 2), noise(TAPS, 1, 3)};
    const fftflow_chain_settings settings = {
        .input = {.format = FFTFLOW_F32, .channels = 1, .rate = RATE}};
    fftflow_stage *stages[] = {stage_of("stft", "fft-size 1024 hop 768 window rectangular"),
                               stage_of("istft", ""), convolve_stage(taps[0], "block-size 512"),
                               convolve_stage(taps[1], "gain -20")};
    long_stream stream = {
        .period = calloc(PERIOD, sizeof(float)),
        .windows = {{mark - CHECKED / 2}, {frames - CHECKED / 2}, {frames + TAPS / 2}}};
    fftflow_chain_stats before;
    fftflow_chain_stats after;

    ck_assert_ptr_nonnull(stream.period);
    for (size_t i = 0; i < PERIOD; i++)
        stream.period[i] = (float)samples.data[i];
    ck_assert_ok(fftflow_chain_new(&settings, stages, 3, &stream.chain));
    fftflow_chain_get_stats(stream.chain, &before);
    send_up_to(&stream, mark + AFTER_THE_MARK / 10);
    fftflow_chain_get_stats(stream.chain, &after);
    ck_assert_uint_eq(after.device_bytes, before.device_bytes);
    ck_assert_uint_eq(after.pinned_bytes, before.pinned_bytes);

    ck_assert_ok(fftflow_chain_update(stream.chain, 2, stages[3]));
    send_up_to(&stream, frames);
    ck_assert_ok(fftflow_chain_finish(stream.chain));
    receive_windows(&stream);
    ck_assert_uint_eq(stream.received, frames + TAPS - 1);
    ck_assert_uint_eq(fftflow_chain_count_output(stream.chain, frames), stream.received);
    assert_window(&stream, &stream.windows[0], taps[0], 1);
    assert_window(&stream, &stream.windows[1], taps[1], 0.1);
    assert_window(&stream, &stream.windows[2], taps[1], 0.1);

    const bool crosses =
        !fftflow_device_get_info(fftflow_chain_get_info(stream.chain)->device)->shares_host_memory;
    fftflow_chain_get_stats(stream.chain, &after);
    ck_assert_uint_eq(after.bytes_up, crosses ? frames * sizeof(float) : 0);
    ck_assert_uint_eq(after.bytes_down, crosses ? stream.received * sizeof(float) : 0);
    fftflow_chain_free(stream.chain);
    for (int i = 0; i < COUNT(stages); i++)
        fftflow_stage_free(stages[i]);
    free(stream.period), free(samples.data), free(taps[0].data), free(taps[1].data);
}

START_TEST(stays_exact_past_2_to_the_21_frames)
{
    run_past((uint64_t)1 << 21);
}
END_TEST

START_TEST(stays_exact_past_2_to_the_32_frames)
{
    if (strcmp(test_backend(), "cuda") != 0 && !getenv("FFTFLOW_TEST_LONG"))
        test_skip("it takes minutes without a GPU: set FFTFLOW_TEST_LONG");
    run_past((uint64_t)1 << 32);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("long run");

    if (getenv("FFTFLOW_TEST_LONG"))
        setenv("CK_DEFAULT_TIMEOUT", "0", 1);
    add_test(suite, stays_exact_past_2_to_the_21_frames, 1);
    add_test(suite, stays_exact_past_2_to_the_32_frames, 1);
    return suite;
}
