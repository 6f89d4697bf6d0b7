/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Seeded random calls on random chains: the ways to stream are mixed, and filters are swapped for
 * longer ones that compute the same. So the output stays the direct sum.
 */
#include <stdio.h>

#include "lib/chains.h"

#define CHANNELS 2
#define FRAMES 12000
#define MOST_PIECE 1500
/* The padding is no zero, or it would be left out, and is too small to be heard. */
#define FAINT 1e-25

typedef struct sequence {
    uint64_t state;
    fftflow_chain *chain;
    values in;
    values received;
    values out;
    size_t sent;
    values taps[2];
    uint64_t places[2];
    size_t delays[2];
} sequence;

static size_t below(sequence *self, size_t limit)
{
    self->state = self->state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(self->state >> 33) % limit;
}

/* As likely to be short as long. */
static size_t up_to(sequence *self, size_t most)
{
    return 1 + below(self, 1 + (most - 1) / ((size_t)1 << below(self, 8)));
}

static fftflow_stage *random_convolve(sequence *self, int which)
{
    static const int blocks[] = {32, 32, 48, 64, 256};
    char settings[128];

    self->taps[which] = noise(up_to(self, 1500), CHANNELS, self->state);
    self->delays[which] = below(self, 2) * below(self, self->taps[which].frames / 2 + 1);
    snprintf(settings, sizeof settings, "tail cut block-size %d remove-delay %zu",
             blocks[below(self, COUNT(blocks))], self->delays[which]);
    return convolve_stage(self->taps[which], settings);
}

static void make_chain(sequence *self)
{
    fftflow_chain_settings settings = settings_for(CHANNELS, FFTFLOW_F64);
    fftflow_stage *stages[4] = {random_convolve(self, 0)};
    uint64_t count = 1;

    if (below(self, 2)) {
        const size_t size = 4 + below(self, 120);

        stages[count++] = stage_of("stft", below(self, 2) ? "pad reflect" : "");
        ck_assert_ok(fftflow_stage_set_number(stages[1], "fft-size", (double)size));
        ck_assert_ok(fftflow_stage_set_number(stages[1], "hop", (double)below(self, size / 2)));
        stages[count++] = stage_of("istft", "");
    }
    self->places[1] = count;
    stages[count++] = random_convolve(self, 1);
    settings.pace = (fftflow_pace)below(self, FFTFLOW_PACE_RESIDENT + 1);
    settings.slots = 2 + below(self, 3);
    settings.slot_frames = 10 + up_to(self, MOST_PIECE);
    settings.keep_on_device = below(self, 2);
    ck_assert_ok(fftflow_chain_new(&settings, stages, count, &self->chain));
    for (uint64_t i = 0; i < count; i++)
        fftflow_stage_free(stages[i]);
}

static void swap_filter(sequence *self)
{
    const size_t which = below(self, 2);
    const values taps = self->taps[which];
    const values longer = silence(taps.frames + up_to(self, 5000), CHANNELS);

    longer.data[longer.frames * CHANNELS - 1] = FAINT;
    memcpy(longer.data, taps.data, taps.frames * CHANNELS * sizeof(double));

    fftflow_stage *stage = convolve_stage(longer, below(self, 2) ? "crossfade 5" : "crossfade 0");
    ck_assert_ok(fftflow_chain_update(self->chain, self->places[which], stage));
    fftflow_stage_free(stage);
    free(longer.data);
}

static void send_in_buffer(sequence *self, values piece)
{
    const fftflow_chain_info *info = fftflow_chain_get_info(self->chain);
    fftflow_buffer *buffer = NULL;
    void *data = NULL;

    ck_assert_ok(fftflow_buffer_new(info->device, &info->input, piece.frames, &buffer));
    ck_assert_ok(fftflow_buffer_map_writable(buffer, &data));
    memcpy(data, piece.data, piece.frames * CHANNELS * sizeof(double));
    for (uint64_t done = 0, taken = 0; done < piece.frames; done += taken) {
        ck_assert_int_ge(
            fftflow_chain_send_buffer(self->chain, buffer, done, piece.frames - done, &taken), 0);
        receive_all(self->chain, &self->received);
    }
    fftflow_buffer_unref(buffer);
}

static void keep_received(sequence *self)
{
    if (self->received.frames == 0)
        return;
    ck_assert_uint_le(self->out.frames + self->received.frames, FRAMES);
    memcpy(self->out.data + self->out.frames * CHANNELS, self->received.data,
           self->received.frames * CHANNELS * sizeof(double));
    self->out.frames += self->received.frames;
    self->received.frames = 0;
}

static void process(sequence *self, values piece)
{
    uint64_t frames = 0;

    ck_assert_ok(fftflow_chain_collect(self->chain));
    receive_all(self->chain, &self->received);
    keep_received(self);

    const fftflow_span span = {piece.data, piece.frames,
                               self->out.data + self->out.frames * CHANNELS,
                               FRAMES - self->out.frames};
    ck_assert_ok(fftflow_chain_process(self->chain, &span, &frames));
    self->out.frames += frames;
}

static void take_step(sequence *self)
{
    const size_t wanted = up_to(self, MOST_PIECE);
    const size_t left = FRAMES - self->sent;
    const values piece = part_of(self->in, self->sent, wanted < left ? wanted : left);
    const size_t way = below(self, 4);

    if (below(self, 6) == 0)
        swap_filter(self);
    if (way == 0)
        send_in_buffer(self, piece);
    else if (way == 1)
        process(self, piece);
    else
        send_frames(self->chain, piece, 0, piece.frames, SIZE_MAX, way == 2, &self->received);
    keep_received(self);
    self->sent += piece.frames;
}

START_TEST(equals_the_direct_sum_whatever_the_calls)
{
    sequence self = {(uint64_t)_i * 0x9e3779b97f4a7c15U + 1, .in = noise(FRAMES, CHANNELS, 1),
                     .out = silence(FRAMES, CHANNELS)};

    make_chain(&self);

    const values first = convolved(self.in, self.taps[0], 0);
    const values both = convolved(part_of(first, self.delays[0], FRAMES), self.taps[1], 0);
    for (int stream = 0; stream < 2; stream++) {
        /* A first stream is cut off, at any point of a change. */
        const size_t end = stream ? FRAMES : below(&self, FRAMES / 2);

        self.sent = self.out.frames = 0;
        ck_assert_ok(fftflow_chain_reset(self.chain));
        while (self.sent < end)
            take_step(&self);
    }
    finish_stream(self.chain, &self.received);
    keep_received(&self);
    ck_assert_close(self.out, part_of(both, self.delays[1], FRAMES), tolerance(FFTFLOW_F64));
    fftflow_chain_free(self.chain);
    free(self.in.data), free(self.out.data), free(first.data), free(both.data);
    free(self.taps[0].data), free(self.taps[1].data), free(self.received.data);
}
END_TEST

Suite *test_suite(void)
{
    const char *count = getenv("FFTFLOW_TEST_SEQUENCES");
    Suite *suite = suite_create("sequences");

    add_test(suite, equals_the_direct_sum_whatever_the_calls,
             count ? (int)strtol(count, NULL, 10) : 30);
    return suite;
}
