/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "file_types.h"
#include "jobs/array_job.h"

static bool writes_table(const struct args *args)
{
    if (args_output_extension(args))
        return file_is_table(args_output_extension(args));
    return !args_has(args, "out-dir") && !args_has(args, "out-raw") &&
           (file_is_table(args->paths[1]) || file_is_stream(args->paths[1]));
}

static bool check_fft(const struct args *args, struct failure *failure)
{
    if (args_has(args, "length") && !(args_has(args, "inverse") && args_has(args, "half")))
        return failure_set(failure, FFTFLOW_ERROR_INVALID, "--length needs --inverse and --half");
    if (args_has(args, "hz") && (args_has(args, "inverse") || args_has(args, "2d")))
        return failure_set(failure, FFTFLOW_ERROR_INVALID, "--hz cannot go with --inverse or --2d");
    if (args_has(args, "hz") && !writes_table(args))
        return failure_set(failure, FFTFLOW_ERROR_INVALID,
                           "--hz needs a table: .csv, .tsv or .txt");
    if (args_has(args, "2d") &&
        args_has_picture(args, args_has(args, "out-dir") ? NULL : args->paths[1]))
        return failure_set(failure, FFTFLOW_ERROR_INVALID, "only a transform in 1-D can be drawn");
    return true;
}

static fftflow_status transform(struct array_job *job, const fftflow_array *input,
                                fftflow_array **result)
{
    const struct args *args = job->args;
    const fftflow_transform_settings settings = {
        .is_2d = args_has(args, "2d"),
        .inverse = args_has(args, "inverse"),
        .half = args_has(args, "half"),
        .length = (uint64_t)args_number(args, "length", 0),
        .precision = args_format(args, "precision", FFTFLOW_FORMAT_DEFAULT),
        .device = job->device,
        .device_settings = args_device_settings(args, job->listener),
        .listener = job->listener,
        .used_device = &job->used_device,
    };

    return fftflow_transform(&settings, input, result);
}

static exit_status run_fft(const struct args *args)
{
    return run_arrays(args, &(struct array_work){.compute = transform,
                                                 .gives_signal = args_has(args, "inverse")});
}

const struct verb fft_verb = {
    .name = "fft",
    .summary = "Transform a whole signal or matrix, in 1-D or 2-D",
    .description =
        "The result equals NumPy's and MATLAB's, at any size. It has the input's shape, "
        "and 1-D runs down each column or channel. OUT is .npy, a table or a picture, and "
        "for an inverse may be a sound file. Text, f64 and 32-bit integers are computed "
        "in f64. The whole input is held in memory.",
    .operands = OPERANDS_IN_OUT,
    .flags =
        (const struct flag[]){
            {"2d", FLAG_SWITCH, NULL, "Transform the rows and the columns"},
            {"inverse", FLAG_SWITCH, NULL, "Undo the transform, scale included"},
            {"half", FLAG_SWITCH, NULL,
             "The signal is real, and its spectrum is the n/2+1 values that are not redundant"},
            {"length", FLAG_INTEGER, "N",
             "The signal's n, for --inverse --half; by default it is taken to be even", NULL, 1,
             INT32_MAX},
            {"hz", FLAG_SWITCH, NULL,
             "Give a table a row of names and a column of Hz, from the lowest up"},
            {0},
        },
    .groups = {FILE_FLAGS},
    .examples =
        {
            {"Find the spectrum of each channel", "fftflow fft --half in.wav s.npy"},
            {"Draw it, with its peaks marked", "fftflow fft --axis log in.wav spectrum.png"},
            {"Transform a matrix, and print it", "fftflow fft --2d matrix.csv -"},
            {"Go there and back",
             "fftflow fft matrix.csv s.csv && fftflow fft --inverse s.csv back.csv"},
        },
    .extension = ".npy",
    .run = run_fft,
    .check = check_fft,
};
