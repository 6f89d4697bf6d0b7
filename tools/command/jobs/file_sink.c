/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes a job's results as they are, with what the input said about itself. */
#include <math.h>
#include <stdio.h>

#include "jobs/destination.h"
#include "jobs/level.h"
#include "jobs/output.h"
#include "jobs/sink.h"

#define RAW_NAME_SIZE 8

struct file_state {
    const struct sink_request *request;
    struct output *output;
};

/* Raw input stays raw where the output has no name of its own to say otherwise. */
static const char *choose_raw(const struct sink_request *request, char name[RAW_NAME_SIZE])
{
    const struct args *args = request->args;
    const fftflow_file_info *input = fftflow_reader_get_info(request->reader);
    const fftflow_stream *output = &request->stream;
    const bool keeps_form =
        path_is_standard(request->output) || (args_has(args, "out-dir") && args_has(args, "raw"));

    if (args_has(args, "out-raw"))
        return args_text(args, "out-raw");
    if (!keeps_form || args_has(args, "out-type") || !input->raw || output->kind != FFTFLOW_SIGNAL)
        return NULL;
    if (!args_has(args, "format") && output->iq == input->stream.iq)
        return input->raw;
    snprintf(name, RAW_NAME_SIZE, output->iq ? "c%s" : "%sle", fftflow_format_name(output->format));
    return name;
}

static uint64_t estimate_frames(const fftflow_file_info *input, const fftflow_stream *output)
{
    const double frames = ceil((double)input->frames * (output->rate / input->stream.rate));
    const bool is_known = input->frames != FFTFLOW_UNKNOWN && output->kind == input->stream.kind &&
                          output->average == input->stream.average;

    return is_known && frames < 0x1p62 ? (uint64_t)frames : 0;
}

static bool open_file(void *opaque, const struct sink_request *request, fftflow_format *format,
                      struct failure *failure)
{
    struct file_state *state = opaque;
    const fftflow_file_info *input = fftflow_reader_get_info(request->reader);
    char raw_name[RAW_NAME_SIZE];
    const fftflow_write_settings settings = {
        .stream = request->stream,
        .format_is_required = args_has(request->args, "format"),
        .raw = choose_raw(request, raw_name),
        .expected_frames = estimate_frames(input, &request->stream),
        .channel_mask = request->stream.channel_mask,
        .metadata_from = request->reader,
        .listener = request->listener,
        .bitrate = args_bitrate(request->args),
        .type = destination_type(request->args, request->output, &request->stream),
        .channel_origins = request->channel_origins,
    };

    state->request = request;
    if (!output_open(request->output, &settings, &state->output, failure))
        return false;
    *format = output_stream(state->output)->format;
    return true;
}

static fftflow_status write_file(void *opaque, const void *data, uint64_t frames)
{
    return output_write(((struct file_state *)opaque)->output, data, frames);
}

static bool commit_file(void *opaque, uint64_t signal_frames, struct sink_level *level,
                        struct failure *failure)
{
    const struct file_state *state = opaque;
    const fftflow_stream *stream = output_stream(state->output);

    level->has_units = stream->kind != FFTFLOW_SIGNAL ||
                       destination_has_units(state->request->args, state->request->output);
    level->is_over_scale = level->peak > FULL_SCALE &&
                           (stream->format == FFTFLOW_F32 || stream->format == FFTFLOW_F64);
    return failure_check(failure, output_commit(state->output, signal_frames), NULL);
}

static void close_file(void *opaque)
{
    output_close(((struct file_state *)opaque)->output);
}

const struct sink_type file_sink = {sizeof(struct file_state), open_file, write_file, commit_file,
                                    close_file};
