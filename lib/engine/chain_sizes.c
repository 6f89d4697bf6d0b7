/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How much a chain takes at a time, and how much it gives. */
#include <math.h>

#include "engine/chain.h"

#define LIVE_SLOT_SECONDS 0.05
#define RESIDENT_SLOT_BYTES (128 * FFL_MIB)
/* What never crosses the bus may be this much larger than a slot. */
#define INNER_ALLOWANCE 4

static double samples_per_frame(const fftflow_stream *stream)
{
    return stream->kind == FFTFLOW_SPECTRUM ? (double)stream->hop : 1;
}

static double bytes_per_sample(const fftflow_stream *stream)
{
    return (double)fftflow_stream_frame_size(stream) / samples_per_frame(stream);
}

/* The bytes that count against a slot's size, for a sample of the signal. */
static double slot_bytes_per_sample(const fftflow_chain *chain)
{
    const fftflow_stream *const ends[] = {&chain->info.input, &chain->info.output};
    double most = 0;

    for (size_t i = 0; i < FFL_COUNT(ends); i++) {
        const bool may_stay = chain->keeps_on_device && ends[i]->kind == FFTFLOW_SPECTRUM;
        most = fmax(most, bytes_per_sample(ends[i]) / (may_stay ? INNER_ALLOWANCE : 1));
    }
    for (int64_t i = 0; i <= chain->node_count; i++)
        most = fmax(most, bytes_per_sample(&chain->links[i].stream) / INNER_ALLOWANCE);
    return most;
}

static double choose_slot_samples(const fftflow_chain *chain)
{
    const ffl_tuning *tuning = &chain->runtime.context->tuning;
    const double width = slot_bytes_per_sample(chain);
    double samples = (double)tuning->slot_bytes / width;

    if (chain->runtime.pace == FFTFLOW_PACE_RESIDENT)
        return RESIDENT_SLOT_BYTES / width;
    if (chain->runtime.pace == FFTFLOW_PACE_LIVE)
        return fmin(samples, LIVE_SLOT_SECONDS * chain->info.input.rate);
    for (int64_t i = 0; i < chain->node_count; i++) {
        const ffl_node *node = chain->nodes[i];
        samples =
            fmax(samples, (double)node->preferred_step * samples_per_frame(&node->in->stream));
    }
    samples = fmin(samples, (double)tuning->most_slot_bytes / width);
    /* Such a chain is one of several in a row, whose threads must all wake for each piece. */
    return chain->keeps_on_device && !chain->runtime.context->is_host ? 2 * samples : samples;
}

int64_t ffl_choose_slot_frames(const fftflow_chain *chain, const fftflow_chain_settings *settings)
{
    const int64_t block = (int64_t)chain->info.block_frames;

    if (settings->pace == FFTFLOW_PACE_CALLBACK)
        return block;
    if (settings->slot_frames)
        return (int64_t)settings->slot_frames;

    /* A power of two of blocks, so that chains in a row take each other's results whole. */
    const double frames = choose_slot_samples(chain) / samples_per_frame(&chain->info.input);
    const int64_t chosen = block * (int64_t)exp2(fmax(0, round(log2(frames / (double)block))));
    if (settings->expected_frames && settings->expected_frames < (uint64_t)chosen)
        return ffl_round_up((int64_t)settings->expected_frames, block);
    return chosen;
}

int64_t ffl_chain_count(const fftflow_chain *chain, ffl_extent in)
{
    ffl_extent extent = in;

    extent.signal_frames = chain->links[0].signal_frames;
    for (int64_t i = 0; i < chain->node_count; i++) {
        const ffl_node *node = chain->nodes[i];
        const int64_t frames = node->type->count(node, extent);

        if (node->in->stream.kind == FFTFLOW_SIGNAL)
            extent.signal_frames = in.has_ended ? extent.frames : -1;
        extent.frames = frames;
    }
    return extent.frames;
}

uint64_t fftflow_chain_count_output(const fftflow_chain *chain, uint64_t input_frames)
{
    if (input_frames > (uint64_t)(0x1p62 / samples_per_frame(&chain->info.input)))
        return FFTFLOW_UNKNOWN;
    return (uint64_t)ffl_chain_count(chain, (ffl_extent){(int64_t)input_frames, true});
}

int64_t ffl_find_block_lag(const fftflow_chain *chain)
{
    const int64_t block = (int64_t)chain->info.block_frames;
    int64_t latency = 0;
    int64_t period = block;
    int64_t lag = 0;

    for (int64_t i = 0; i < chain->node_count; i++) {
        const int64_t before = period;

        latency += chain->nodes[i]->latency;
        while (period % chain->nodes[i]->block_frames != 0 && period < FFL_MAX_FFT_SIZE)
            period += before;
    }
    if (period >= FFL_MAX_FFT_SIZE)
        return latency;
    /* Once the output has begun, the lag repeats. */
    for (int64_t frames = block; frames <= latency + period; frames += block)
        lag = ffl_max(lag, frames - ffl_chain_count(chain, (ffl_extent){frames}));
    return lag;
}
