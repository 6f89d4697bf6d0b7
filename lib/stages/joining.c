/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/joining.h"

#include <inttypes.h>

fftflow_status ffl_request_join(const ffl_runtime *runtime, ffl_join_spec spec, ffl_join **join)
{
    *join = NULL;
    spec.precision = runtime->precision;
    spec.pace = runtime->pace;
    spec.expected_frames = runtime->expected_frames;
    spec.expected_streams = runtime->expected_streams;
    spec.sharers = runtime->budget.sharers;
    if (ffl_runtime_is_live(runtime) || !runtime->context->backend->join_new)
        return FFTFLOW_OK;
    return FFL_CALL(runtime->context, join_new, &spec, join);
}

fftflow_status ffl_node_join(ffl_node *node, ffl_link *input, ffl_join_spec spec, ffl_join **join)
{
    spec.input = input ? input->order : FFL_RING_ONLY;
    FFL_TRY(ffl_request_join(node->runtime, spec, join));
    if (!*join)
        return FFTFLOW_OK;
    if (input)
        input->is_read_in_place = (*join)->reads_in_place;
    node->own_bytes += (*join)->device_bytes;
    return FFTFLOW_OK;
}

fftflow_status ffl_join_transforms(ffl_node *node, ffl_link *input, ffl_join_spec spec,
                                   ffl_join **join, void **scratch)
{
    if (spec.hop <= spec.size)
        FFL_TRY(ffl_node_join(node, input, spec, join));
    if (!*join)
        return FFTFLOW_OK;
    ffl_arena_reserve(&node->runtime->arena, scratch, (*join)->scratch_bytes);
    ffl_node_explain(node, "transforms of %" PRId64 " points, by %s", spec.size, (*join)->method);
    return FFTFLOW_OK;
}

ffl_input ffl_link_read(ffl_link *link, int64_t end)
{
    ffl_input input = {ffl_link_source(link), link->samples, link->counted};

    input.samples.end = link->samples.data ? link->written : input.samples.begin;
    link->counted = ffl_clamp(end, link->counted, link->written);
    return input;
}

ffl_output ffl_link_write(ffl_link *link, const ffl_join *join, int64_t begin, int64_t end)
{
    const ffl_samples *room = &link->samples;
    const int64_t frame_bytes =
        room->frame_stride * (ffl_format_size(link->stream.format) << link->stream.iq);

    if (!room->data || !join->writes_in_place || begin >= end)
        return (ffl_output){link->ring};
    link->placed_begin = begin;
    link->placed_end = end;
    return (ffl_output){link->ring,
                        {(char *)room->data + (begin - room->begin) * frame_bytes, begin, end,
                         room->channel_stride, room->frame_stride}};
}

void ffl_link_write_spectra(ffl_link *link, ffl_frames_op *op)
{
    const int64_t frame_bytes = (int64_t)fftflow_stream_frame_size(&link->stream);

    op->packs = link->samples.data && op->join->writes_in_place;
    op->spectra = link->ring.data;
    if (!op->packs)
        return;
    op->spectra = (char *)link->samples.data + (link->written - link->samples.begin) * frame_bytes;
    link->placed_begin = link->written;
    link->placed_end = link->written + op->frames;
}

fftflow_status ffl_join_frames(ffl_node *node, ffl_analysis *analysis, ffl_join_spec spec,
                               ffl_join **join, void **scratch)
{
    const fftflow_stream *spectrum = analysis ? &analysis->spectrum->stream : &node->in->stream;

    spec.iq = spectrum->iq;
    spec.channels = (int64_t)spectrum->channels;
    spec.size = (int64_t)spectrum->fft_size;
    spec.hop = (int64_t)spectrum->hop;
    spec.output = node->out->order;
    FFL_TRY(ffl_join_transforms(node, analysis ? analysis->signal : NULL, spec, join, scratch));
    if (!*join)
        return FFTFLOW_OK;
    if (analysis)
        analysis->join = *join;
    if (analysis && analysis->spectrum != node->out)
        analysis->spectrum->is_joined = node->in->is_joined = true;
    /* An inverse keeps the sums at both ends of a step in its ring. */
    node->out->is_written_in_place =
        (*join)->writes_in_place && node->out->stream.kind == FFTFLOW_SPECTRUM;
    return FFTFLOW_OK;
}

ffl_frames_op ffl_analysis_op(const ffl_analysis *analysis, const ffl_runtime *runtime,
                              ffl_join *join, int64_t frames)
{
    const int64_t size = join->spec.size;
    const int64_t hop = join->spec.hop;
    const int64_t position = analysis->spectrum->step_begin * hop - analysis->lead;
    ffl_frames_op op = {
        .join = join,
        .position = position,
        .frames = frames,
        .counters = runtime->counters,
        .from = ffl_link_read(analysis->signal, position + (frames - 1) * hop + size),
        .window = analysis->window,
        .gains = analysis->gains,
    };

    op.from.source.reflect = analysis->reflects;
    return op;
}
