/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>
#include <string.h>

#include "file_types.h"
#include "jobs/destination.h"
#include "jobs/response_output.h"

/* As fftflow_response_kind. */
static const char *const kinds[RESPONSE_KINDS] = {"magnitude", "phase", "group-delay", "impulse",
                                                  "decay"};

static bool draws(const struct args *args)
{
    return args_has_picture(args, args_output_path(args));
}

/* Gives false where a word is no kind. */
static bool find_kinds(const struct args *args, bool is_wanted[RESPONSE_KINDS])
{
    const char *at = args_text(args, "values");

    if (!at)
        at = draws(args) ? "magnitude,phase,impulse,decay" : "magnitude,phase,group-delay";
    do {
        const size_t length = strcspn(at, ",");
        int kind = 0;

        while (kind < RESPONSE_KINDS &&
               (strlen(kinds[kind]) != length || strncmp(kinds[kind], at, length) != 0))
            kind++;
        if (kind == RESPONSE_KINDS)
            return false;
        is_wanted[kind] = true;
        at += length;
    } while (*at++);
    return true;
}

static bool check_response(const struct args *args, struct failure *failure)
{
    const char *output = args_output_path(args);
    bool is_wanted[RESPONSE_KINDS] = {false};
    bool has_domain[2] = {false};

    if (!find_kinds(args, is_wanted))
        return failure_set(failure, FFTFLOW_ERROR_INVALID,
                           "--values takes magnitude, phase, group-delay, impulse and decay, with "
                           "commas between, not '%s'",
                           args_text(args, "values"));
    if (draws(args))
        return true;
    for (int kind = 0; kind < RESPONSE_KINDS; kind++)
        has_domain[response_goes_by_hz(kind)] |= is_wanted[kind];
    if (has_domain[0] && has_domain[1])
        return failure_set(
            failure, FFTFLOW_ERROR_INVALID,
            "a table goes by frequency or by time: write impulse and decay to one of "
            "their own");
    if (!args_has(args, "out-type") && !file_is_table(output) && !file_is_stream(output))
        return failure_set(
            failure, FFTFLOW_ERROR_INVALID,
            "%s: a response needs a name that ends in .png, .svg, .csv, .tsv or .txt", output);
    return true;
}

/* The place of the largest tap. */
static double find_peak(const fftflow_array_info *ir)
{
    const uint64_t width = (ir->shape[1] ? ir->shape[1] : 1) * (ir->shape[2] ? ir->shape[2] : 1);
    uint64_t place = 0;
    double peak = 0;

    for (uint64_t i = 0; i < ir->shape[0] * width; i++) {
        const double size = fabs(ir->format == FFTFLOW_F32 ? ((const float *)ir->data)[i]
                                                           : ((const double *)ir->data)[i]);

        place = size > peak ? i / width : place;
        peak = fmax(peak, size);
    }
    return (double)place;
}

static bool save_response(struct array_job *job, const fftflow_array *ir)
{
    const struct args *args = job->args;
    const fftflow_array_info *info = fftflow_array_get_info(ir);
    const bool is_picture = draws(args);
    fftflow_response_settings settings = {
        .smoothing = args_number(args, "smoothing", 0),
        .delay = args_number(args, "remove-delay", is_picture ? find_peak(info) : 0),
    };
    bool is_wanted[RESPONSE_KINDS] = {false};
    fftflow_array *tables[RESPONSE_KINDS] = {NULL};
    struct response_request request = {0};
    bool ok = find_kinds(args, is_wanted) &&
              destination_spares_input(job->output, job->input, "its taps", &job->failure);

    if (ok && info->rate == 0)
        ok = failure_set(&job->failure, FFTFLOW_ERROR_DATA, "%s gives no sample rate; use --rate",
                         path_input_name(job->input));
    for (int kind = 0; ok && kind < RESPONSE_KINDS; kind++) {
        settings.kind = (fftflow_response_kind)kind;
        if (is_wanted[kind] || (is_picture && kind == FFTFLOW_RESPONSE_DECAY))
            ok = failure_check(&job->failure, fftflow_response(&settings, ir, &tables[kind]), NULL);
        request.tables[kind] = is_wanted[kind] ? fftflow_array_get_info(tables[kind]) : NULL;
    }
    request.decay = fftflow_array_get_info(tables[FFTFLOW_RESPONSE_DECAY]);
    job->format = FFTFLOW_F64;
    ok = ok && (is_picture ? response_draw(job, &request, &settings, info->rate)
                           : response_tabulate(job, &request));
    for (int kind = 0; kind < RESPONSE_KINDS; kind++)
        fftflow_array_unref(tables[kind]);
    return ok;
}

static exit_status run_response(const struct args *args)
{
    return run_arrays(args, &(struct array_work){.takes_taps = true, .save = save_response});
}

const struct verb response_verb = {
    .name = "response",
    .summary = "Draw or list what an impulse response does",
    .description = "IN is a filter or a measured response. OUT is a picture, or a table with a row "
                   "for each frequency or time. The decay is the energy that is still to come.",
    .operands = OPERANDS_IN_OUT,
    .flags =
        (const struct flag[]){
            {"values", FLAG_TEXT, "LIST",
             "Any of magnitude, phase, group-delay, impulse and decay; by default all but "
             "group-delay in a picture, and the first three in a table"},
            {"smoothing", FLAG_REAL, "N", "Smooth over 1/N of an octave; by default not at all",
             NULL, 0, 96},
            {"remove-delay", FLAG_REAL, "FRAMES",
             "The delay to take out of the phase; by default that of the largest tap in a picture, "
             "and none in a table",
             NULL, -1e9, 1e9},
            {"axis", FLAG_CHOICE, "NAME", "How a picture spaces frequencies; by default log",
             (const char *const[]){"linear", "log", "mel", NULL}},
            {"out-type", FLAG_CHOICE, "TYPE",
             "The kind of file, under --out-dir and where the name does not say",
             (const char *const[]){"png", "svg", "csv", "tsv", "txt", NULL}},
            {0},
        },
    .groups = {&input_flags, &picture_flags, &batch_flags, &message_flags},
    .examples =
        {
            {"Look at a room", "fftflow response --smoothing 6 hall.wav hall.png"},
            {"List its magnitude, phase and group delay", "fftflow response hall.wav hall.csv"},
            {"List its decay", "fftflow response --values decay hall.wav decay.csv"},
        },
    .extension = ".png",
    .run = run_response,
    .check = check_response,
};
