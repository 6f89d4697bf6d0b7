/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "graph/planner.h"

#include <stdlib.h>

/* A stage of the graph, and an implied one on each side. */
#define MOST_PER_STAGE 3

/* As the type's `origin`, which it need not have. */
static uint64_t origin_of(const fftflow_stage *stage, const fftflow_stream *in,
                          const fftflow_stream *out, uint64_t channel)
{
    if (stage->type->origin)
        return stage->type->origin(stage, in, channel);
    return in->channels == out->channels ? channel : 0;
}

/* A mask can say only that the channels are some of the input's speakers, in their order. */
static uint64_t kept_speakers(const fftflow_stage *stage, const fftflow_stream *in,
                              const fftflow_stream *out)
{
    uint64_t kept = 0;
    uint64_t taken = 0;

    if (!stage->type->origin)
        return in->channels == out->channels ? in->channel_mask : 0;
    for (uint64_t channel = 1, left = in->channel_mask; left && taken < out->channels; channel++) {
        const uint64_t speaker = left & (~left + 1);

        if (origin_of(stage, in, out, taken + 1) == channel) {
            kept |= speaker;
            taken++;
        }
        left ^= speaker;
    }
    return taken == out->channels ? kept : 0;
}

fftflow_status fftflow_stage_describe(const fftflow_stage *stage, const fftflow_stream *input,
                                      fftflow_stream *output)
{
    FFL_REQUIRE(stage);
    FFL_REQUIRE(output);
    FFL_TRY(ffl_stream_check(input));

    fftflow_stream made = input->kind == FFTFLOW_SIGNAL ? ffl_signal_of(input) : *input;
    FFL_TRY(stage->type->describe(stage, input, &made));
    FFL_TRY(ffl_stream_check(&made));
    if (made.channel_mask == input->channel_mask)
        made.channel_mask = kept_speakers(stage, input, &made);
    *output = made;
    return FFTFLOW_OK;
}

static fftflow_status add_stage(ffl_program *program, fftflow_stage *stage, int64_t index)
{
    ffl_program_stage *added = &program->stages[program->count++];

    *added = (ffl_program_stage){stage, index, program->output};
    FFL_TRY(fftflow_stage_describe(stage, &added->input, &added->output));
    program->output = added->output;
    return FFTFLOW_OK;
}

static fftflow_status add_between_transforms(ffl_program *program, fftflow_stage *stage,
                                             int64_t index)
{
    const int64_t fft_size = stage->type->fft_size_for(stage, &program->output);
    fftflow_stage *implied = NULL;

    FFL_TRY(fftflow_stage_new("stft", &implied));

    const fftflow_status sized = fftflow_stage_set_number(implied, "fft-size", (double)fft_size);
    FFL_TRY(add_stage(program, implied, FFL_IMPLIED));
    FFL_TRY(sized);
    FFL_TRY(add_stage(program, stage, index));
    if (program->output.values != FFTFLOW_VALUES_COMPLEX)
        return FFTFLOW_OK;
    FFL_TRY(fftflow_stage_new("istft", &implied));
    return add_stage(program, implied, FFL_IMPLIED);
}

fftflow_status ffl_program_init(ffl_program *program, const fftflow_graph *graph,
                                const fftflow_stream *input, bool fits)
{
    const uint64_t count = fftflow_graph_get_stage_count(graph);

    *program = (ffl_program){0};
    FFL_REQUIRE(graph);
    FFL_TRY(ffl_stream_check(input));
    program->input = program->output = *input;
    program->stages = calloc(MOST_PER_STAGE * count + 1, sizeof *program->stages);
    if (!program->stages)
        return FFL_OUT_OF_MEMORY();
    for (uint64_t i = 0; i < count; i++) {
        fftflow_stage *stage = fftflow_graph_get_stage(graph, i);

        if (fits && stage->type->fft_size_for && program->output.kind == FFTFLOW_SIGNAL)
            FFL_TRY(add_between_transforms(program, stage, (int64_t)i));
        else
            FFL_TRY(add_stage(program, stage, (int64_t)i));
    }
    return FFTFLOW_OK;
}

void ffl_program_clear(ffl_program *program)
{
    for (int64_t i = 0; i < program->count; i++) {
        if (program->stages[i].index == FFL_IMPLIED)
            fftflow_stage_free(program->stages[i].stage);
    }
    free(program->stages);
    *program = (ffl_program){0};
}

ffl_demand ffl_program_demand(const ffl_program *program)
{
    ffl_demand total = {0};

    for (int64_t i = 0; i < program->count; i++) {
        const ffl_program_stage *each = &program->stages[i];
        const ffl_demand demand = each->stage->type->demand(each->stage, &each->input);

        total.cpu_nanoseconds +=
            demand.cpu_nanoseconds * ffl_frames_per_frame(&each->input, &program->input);
        total.needs_f64 |= demand.needs_f64;
    }
    return total;
}

fftflow_status fftflow_graph_describe(const fftflow_graph *graph, const fftflow_stream *input,
                                      fftflow_stream *output)
{
    ffl_program program;

    FFL_REQUIRE(output);

    const fftflow_status status = ffl_program_init(&program, graph, input, true);
    if (status == FFTFLOW_OK)
        *output = program.output;
    ffl_program_clear(&program);
    return status;
}

static uint64_t trace_channel(const ffl_program *program, uint64_t channel)
{
    for (int64_t i = program->count - 1; i >= 0 && channel > 0; i--) {
        const ffl_program_stage *each = &program->stages[i];

        channel = origin_of(each->stage, &each->input, &each->output, channel);
    }
    return channel;
}

fftflow_status fftflow_graph_trace_channels(const fftflow_graph *graph, const fftflow_stream *input,
                                            uint64_t *origins)
{
    ffl_program program;

    FFL_REQUIRE(origins);

    const fftflow_status status = ffl_program_init(&program, graph, input, true);
    for (uint64_t i = 0; status == FFTFLOW_OK && i < program.output.channels; i++)
        origins[i] = trace_channel(&program, i + 1);
    ffl_program_clear(&program);
    return status;
}
