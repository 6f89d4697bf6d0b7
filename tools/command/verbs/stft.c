/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <string.h>

#include "failure.h"
#include "jobs/streaming.h"

enum {
    STFT,
    MEL
};

/* As fftflow_values. */
static const char *const values_names[] = {"complex", "magnitude", "power", "db", NULL};

static bool has_bands(const struct args *args)
{
    return args_number(args, "mel", 0) > 0;
}

static fftflow_values values_of(const struct args *args)
{
    return (fftflow_values)args_choice(
        args, "values", has_bands(args) ? FFTFLOW_VALUES_POWER : FFTFLOW_VALUES_COMPLEX);
}

static bool check_stft(const struct args *args, struct failure *failure)
{
    if (has_bands(args) && values_of(args) == FFTFLOW_VALUES_COMPLEX)
        return failure_set(failure, FFTFLOW_ERROR_INVALID,
                           "mel bands are not complex; use --values magnitude, power or db");
    for (size_t i = 0; i < args->setting_count; i++) {
        const struct flag *flag = &args->settings[i].flag;
        const bool is_floor = strcmp(flag->name, "db-floor") == 0;

        if (flag->stage == MEL &&
            (is_floor ? values_of(args) != FFTFLOW_VALUES_DB : !has_bands(args)))
            return failure_set(failure, FFTFLOW_ERROR_INVALID, "--%s needs %s", flag->name,
                               is_floor ? "--values db" : "--mel");
    }
    return true;
}

static bool fit_stft(const struct fitting *fitting, fftflow_graph *graph, struct failure *failure)
{
    const struct args *args = fitting->args;
    fftflow_stage *mel = fftflow_graph_get_stage(fitting->stages, MEL);
    fftflow_status status =
        fftflow_graph_append(graph, fftflow_graph_get_stage(fitting->stages, STFT));

    if (status == FFTFLOW_OK && values_of(args) != FFTFLOW_VALUES_COMPLEX) {
        status = fftflow_stage_set_number(mel, "values", values_of(args));
        if (status == FFTFLOW_OK)
            status = fftflow_stage_set_number(mel, "mel", args_number(args, "mel", 0));
        if (status == FFTFLOW_OK)
            status = fftflow_graph_append(graph, mel);
    }
    return failure_check(failure, status, fitting->name);
}

const struct verb stft_verb = {
    .name = "stft",
    .summary = "Turn a signal into short-time spectra or mel features",
    .description = "OUT is a NumPy array shaped (frames, channels, bins), and OUT.json beside it "
                   "holds what the inverse needs. Frame k is centred on sample k times the hop, "
                   "and nothing is scaled, as in librosa. Only complex values can be inverted.",
    .operands = OPERANDS_IN_OUT,
    .stages = {"stft", "mel"},
    .flags =
        (const struct flag[]){
            {"fft-size", FLAG_OF_STAGE},
            {"hop", FLAG_OF_STAGE},
            {"window", FLAG_OF_STAGE},
            {"kaiser-beta", FLAG_OF_STAGE},
            {"custom-window", FLAG_OF_STAGE},
            {"pad", FLAG_OF_STAGE},
            {"values", FLAG_CHOICE, "KIND",
             "What each bin holds; by default complex, or power with --mel", values_names},
            {"mel", FLAG_INTEGER, "BANDS", "Sum the bins into this many mel bands; 0 keeps them",
             NULL, 0, 65536},
            {"mel-scale", FLAG_OF_STAGE},
            {"mel-norm", FLAG_OF_STAGE},
            {"fmin", FLAG_OF_STAGE},
            {"fmax", FLAG_OF_STAGE},
            {"db-floor", FLAG_OF_STAGE},
            {0},
        },
    .groups = {STREAM_FLAGS},
    .examples =
        {
            {"Analyse a recording", "fftflow stft in.wav s.npy"},
            {"Choose the frames and the window",
             "fftflow stft --fft-size 1024 --hop 128 --window blackman in.wav s.npy"},
            {"Make log-mel features of many files",
             "fftflow stft --mel 80 --values db --out-dir features dry/*.wav"},
        },
    .run = run_streaming,
    .check = check_stft,
    .fit = fit_stft,
};
