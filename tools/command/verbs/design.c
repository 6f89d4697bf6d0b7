/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>

#include "file_types.h"
#include "jobs/array_job.h"
#include "report.h"

/* Sound that the filter raises may clip, and only its user knows how loud that will be. */
static fftflow_status note_boost(const struct args *args, const fftflow_array *taps)
{
    fftflow_array *table = NULL;
    const fftflow_status status = fftflow_response(NULL, taps, &table);
    const fftflow_array_info *info = fftflow_array_get_info(table);
    double most = 0;

    for (uint64_t i = 0; info && i < info->shape[0] * info->shape[1]; i++)
        if (i % info->shape[1] > 0)
            most = fmax(most, ((const double *)info->data)[i]);
    if (most > 0.1)
        report_note("the filter adds up to %.1f dB, which --gain %g would make room for", most,
                    args_number(args, "gain", 0) - ceil(most * 10) / 10);
    fftflow_array_unref(table);
    return status;
}

static fftflow_status design(struct array_job *job, const fftflow_array *none, fftflow_array **taps)
{
    const struct args *args = job->args;
    fftflow_graph *graph = NULL;
    fftflow_status status = args_make_graph(args, job->listener, &graph);

    (void)none;
    if (status == FFTFLOW_OK)
        status = fftflow_design(fftflow_graph_get_stage(graph, 0), args_number(args, "rate", 0),
                                &job->listener, taps);
    if (status == FFTFLOW_OK && (args_has(args, "curve") || args_has(args, "invert")) &&
        fftflow_array_get_info(*taps)->shape[0] <= 1 << 24)
        status = note_boost(args, *taps);
    fftflow_graph_free(graph);
    return status;
}

static bool check_design(const struct args *args, struct failure *failure)
{
    static const char *const inputs[] = {"curve", "invert"};
    const char *output = args_output_path(args);

    for (size_t i = 0; i < sizeof inputs / sizeof inputs[0]; i++)
        if (args_has(args, inputs[i]) && file_replaces(output, args_text(args, inputs[i])))
            return failure_set(
                failure, FFTFLOW_ERROR_INVALID,
                "%s: the taps would replace the file of --%s; give them another name", output,
                inputs[i]);
    return true;
}

static exit_status run_design(const struct args *args)
{
    return run_arrays(args, &(struct array_work){.compute = design,
                                                 .gives_signal = true,
                                                 .pipes_sound = true,
                                                 .gives_taps = true,
                                                 .sound_format = FFTFLOW_F32});
}

static const struct flag_group rate_flags = {
    "The signal that it is for",
    (const struct flag[]){
        {"rate", FLAG_REAL, "HZ", "Its sample rate; by default that of --invert", NULL, 1e-9, 1e15},
        {0},
    },
};

const struct verb design_verb = {
    .name = "design",
    .summary = "Write the taps that filter would use",
    .description = "OUT is a sound file, a table or .npy, for convolve or for another program. In "
                   "linear phase the middle tap is at time zero, so convolve it with "
                   "--remove-delay auto.",
    .operands = OPERANDS_OUT,
    .stages = {"filter"},
    .groups = {&rate_flags, &output_flags, &message_flags},
    .needs_one_of = {"rate", "invert"},
    .examples =
        {
            {"Correct a room", "fftflow design --invert hall.wav fix.wav"},
            {"Correct only its bass, and raise nothing by over 3 dB",
             "fftflow design --invert hall.wav --band 20,300 --boost 3 fix.wav"},
            {"List a low-pass filter's taps",
             "fftflow design --lowpass 4000 --rate 48000 taps.txt"},
        },
    .run = run_design,
    .check = check_design,
};
