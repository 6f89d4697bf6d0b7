/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/destination.h"

#include "file_types.h"

static const char *typed_name(const struct args *args, const char *output)
{
    return args_output_extension(args) ? args_output_extension(args) : output;
}

const char *destination_type(const struct args *args, const char *output,
                             const fftflow_stream *stream)
{
    /* Of the forms that an average has, only a table needs no second file. */
    if (!args_output_type(args) && stream->average && path_is_standard(output))
        return "csv";
    return args_output_type(args);
}

bool destination_is_table(const struct args *args, const char *output, const fftflow_stream *stream)
{
    if (args_has(args, "out-raw"))
        return false;
    return file_is_table(typed_name(args, output)) ||
           (!args_output_type(args) && destination_type(args, output, stream));
}

bool destination_is_svg(const struct args *args, const char *output)
{
    return path_has_extension(typed_name(args, output), ".svg");
}

bool destination_has_units(const struct args *args, const char *output)
{
    return file_has_units(typed_name(args, output));
}

/* Of a stage that can give either kind, its settings decide: a magnitude has no inverse. */
static bool makes_spectrum_of_signal(fftflow_stage *stage)
{
    const fftflow_stream signal = {FFTFLOW_SIGNAL, FFTFLOW_F32, .channels = 1, .rate = 48000};
    fftflow_stream made = signal;
    fftflow_graph *alone = NULL;
    const bool is_known = fftflow_graph_new(&stage, 1, &alone) == FFTFLOW_OK &&
                          fftflow_graph_describe(alone, &signal, &made) == FFTFLOW_OK;

    fftflow_graph_free(alone);
    return is_known && made.kind != FFTFLOW_SIGNAL;
}

const char *destination_extension(const fftflow_graph *graph)
{
    const unsigned signals = 1U << FFTFLOW_SIGNAL;
    bool takes_signal = true, gives_signal = true;

    for (uint64_t i = 0; i < fftflow_graph_get_stage_count(graph); i++) {
        fftflow_stage *stage = fftflow_graph_get_stage(graph, i);
        const fftflow_stage_info *type = fftflow_stage_get_info(stage);

        takes_signal &= !gives_signal || (type->takes & signals) != 0;
        if (type->gives == signals)
            gives_signal = true;
        else if (!(type->gives & signals) || makes_spectrum_of_signal(stage))
            gives_signal = false;
    }
    return !gives_signal ? ".npy" : takes_signal ? NULL : ".wav";
}

bool destination_spares_input(const char *output, const char *input, const char *unused,
                              struct failure *failure)
{
    if (!unused || !file_replaces(output, input))
        return true;
    return failure_set(failure, FFTFLOW_ERROR_DATA,
                       "%s: the result would replace its input, and lose %s; give it another name",
                       output, unused);
}
