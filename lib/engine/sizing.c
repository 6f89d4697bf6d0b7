/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "engine/sizing.h"

#include <math.h>

#define LIVE_SLOT_SECONDS 0.05
/* A link between nodes never crosses the bus, so it may be this many times as large as a slot. */
#define INNER_FACTOR 4

/* The block of the first node that has one, if no node before it changes the frame period. */
static int64_t find_block(const ffl_scheduler *scheduler)
{
    const ffl_node *node = NULL;

    for (int64_t i = 0; (node = ffl_scheduler_node(scheduler, i)); i++) {
        if (node->block_frames > 1 ||
            ffl_frames_per_frame(&node->out->stream, &node->in->stream) != 1)
            return node->block_frames;
    }
    return 1;
}

static double bytes_per_input_frame(const fftflow_stream *stream, const fftflow_chain_info *info)
{
    return (double)fftflow_stream_frame_size(stream) * ffl_frames_per_frame(stream, &info->input);
}

/* The bytes that count against a slot's size, for a frame of input. */
static double slot_width(const ffl_scheduler *scheduler, const fftflow_chain_info *info,
                         bool keeps_on_device)
{
    const fftflow_stream *const ends[] = {&info->input, &info->output};
    const ffl_node *node = NULL;
    double most =
        bytes_per_input_frame(&ffl_scheduler_input(scheduler)->stream, info) / INNER_FACTOR;

    for (size_t i = 0; i < FFL_COUNT(ends); i++) {
        const bool may_stay = keeps_on_device && ends[i]->kind == FFTFLOW_SPECTRUM;
        most = fmax(most, bytes_per_input_frame(ends[i], info) / (may_stay ? INNER_FACTOR : 1));
    }
    for (int64_t i = 0; (node = ffl_scheduler_node(scheduler, i)); i++) {
        if (!node->out->is_joined)
            most = fmax(most, bytes_per_input_frame(&node->out->stream, info) / INNER_FACTOR);
    }
    return most;
}

static double ideal_slot_frames(const ffl_scheduler *scheduler, const ffl_context *context,
                                const fftflow_chain_settings *settings,
                                const fftflow_chain_info *info)
{
    const double width = slot_width(scheduler, info, settings->keep_on_device);
    const ffl_node *node = NULL;
    double frames = (double)context->tuning.slot_bytes / width;

    if (settings->pace == FFTFLOW_PACE_RESIDENT)
        return FFL_RESIDENT_STEP_BYTES / width;
    if (settings->pace == FFTFLOW_PACE_LIVE)
        return fmin(frames, LIVE_SLOT_SECONDS * ffl_stream_frame_rate(&info->input));
    for (int64_t i = 0; (node = ffl_scheduler_node(scheduler, i)); i++)
        frames = fmax(frames, (double)node->preferred_step *
                                  ffl_frames_per_frame(&info->input, &node->in->stream));
    frames = fmin(frames, (double)context->tuning.most_slot_bytes / width);
    /* Chains that pass results on the device wake a thread for each piece, so use fewer. */
    return settings->keep_on_device && !context->is_host ? 2 * frames : frames;
}

/* The longest step whose memory fits beside what the nodes have reserved so far. */
static double most_resident_frames(const ffl_scheduler *scheduler, const ffl_runtime *runtime,
                                   const fftflow_chain_info *info)
{
    const int64_t room = runtime->budget.step_bytes - runtime->arena.bytes;
    double width = bytes_per_input_frame(&ffl_scheduler_input(scheduler)->stream, info);
    const ffl_node *node = NULL;

    for (int64_t i = 0; (node = ffl_scheduler_node(scheduler, i)); i++) {
        width += node->out->is_joined ? 0 : bytes_per_input_frame(&node->out->stream, info);
        width += (double)node->step_bytes * ffl_frames_per_frame(&node->in->stream, &info->input);
    }
    return (double)ffl_max(room, FFL_RESIDENT_STEP_BYTES) / width;
}

static int64_t choose_slot_frames(const ffl_scheduler *scheduler, const ffl_runtime *runtime,
                                  const fftflow_chain_settings *settings,
                                  const fftflow_chain_info *info)
{
    const int64_t block = (int64_t)info->block_frames;

    if (settings->pace == FFTFLOW_PACE_CALLBACK)
        return block;
    if (settings->slot_frames)
        return (int64_t)settings->slot_frames;

    /* A power of two of blocks, so that chains in a row take each other's results whole. */
    const double blocks =
        ideal_slot_frames(scheduler, runtime->context, settings, info) / (double)block;
    const double most = settings->pace == FFTFLOW_PACE_RESIDENT
                            ? most_resident_frames(scheduler, runtime, info)
                            : INFINITY;
    int64_t chosen = block * (int64_t)exp2(fmax(0, round(log2(blocks))));
    while (chosen > block && (double)chosen > most)
        chosen /= 2;
    if (settings->expected_frames && settings->expected_frames < (uint64_t)chosen)
        return ffl_round_up((int64_t)settings->expected_frames, block);
    return chosen;
}

void ffl_choose_sizes(const ffl_scheduler *scheduler, const ffl_runtime *runtime,
                      const fftflow_chain_settings *settings, fftflow_chain_info *info)
{
    info->block_frames = (uint64_t)find_block(scheduler);
    info->slot_frames = (uint64_t)choose_slot_frames(scheduler, runtime, settings, info);
}
