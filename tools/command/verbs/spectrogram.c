/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "file_types.h"
#include "jobs/drawing.h"
#include "jobs/sink.h"
#include "jobs/streaming.h"
#include "plot/analysis.h"
#include "report.h"

/* How many channels are drawn where the user has not chosen. */
#define USUAL_PANELS 12

enum {
    REMIX,
    STFT,
    PSD
};

static const char *const types[] = {"png", "svg", NULL};

/* Swapped paths must not put a picture in a recording's place. */
static bool suits_picture(const char *path)
{
    return file_is_stream(path) || file_is_picture(path) || strcmp(path, "/dev/stdout") == 0;
}

static bool check_spectrogram(const struct args *args, struct failure *failure)
{
    if (!args_has(args, "out-dir") && args->paths[1] && !suits_picture(args->paths[1]))
        return failure_set(failure, FFTFLOW_ERROR_INVALID,
                           "%s: a picture needs a name that ends in .png or .svg", args->paths[1]);
    return true;
}

/* Appends the stage that picks channels, if one is needed, and gives how many there then are. */
static bool select_panels(const struct fitting *fitting, fftflow_graph *graph, uint64_t *panels,
                          struct failure *failure)
{
    fftflow_stage *remix = fftflow_graph_get_stage(fitting->stages, REMIX);
    fftflow_array *list = NULL;
    char usual[16];

    *panels = fitting->input->stream.channels;
    if (!args_has(fitting->args, "select")) {
        if (*panels <= USUAL_PANELS)
            return true;
        snprintf(usual, sizeof usual, "1-%d", USUAL_PANELS);
        report_note("%s: drawing channels %s of %" PRIu64 "; --select chooses others",
                    fitting->name, usual, *panels);
        if (!failure_check(failure, fftflow_stage_set_text(remix, "select", usual, NULL), NULL))
            return false;
    }
    if (!failure_check(failure, fftflow_stage_get_array(remix, "select", &list), NULL))
        return false;
    *panels = fftflow_array_get_info(list)->shape[0];
    if (*panels > FIGURE_MAX_PANELS)
        return failure_set(failure, FFTFLOW_ERROR_INVALID,
                           "--select may list up to %d channels, not %" PRIu64, FIGURE_MAX_PANELS,
                           *panels);
    return failure_check(failure, fftflow_graph_append(graph, remix), NULL);
}

/*
 * Zeros past the ends would turn a sensor's offset into two clicks, so a real signal is reflected.
 * Reflected IQ would have its frequencies mirrored, so it gets whole windows only, if one fits.
 */
static const char *choose_padding(const fftflow_file_info *input, uint64_t fft_size)
{
    if (!input->stream.iq)
        return "reflect";
    return input->frames < fft_size ? "zeros" : "none";
}

static fftflow_status append_analysis(const struct fitting *fitting, fftflow_graph *graph,
                                      struct analysis analysis)
{
    fftflow_stage *stft = fftflow_graph_get_stage(fitting->stages, STFT);
    fftflow_stage *psd = fftflow_graph_get_stage(fitting->stages, PSD);
    const char *padding = choose_padding(fitting->input, analysis.fft_size);
    const bool ok =
        fftflow_stage_set_text(stft, "pad", padding, NULL) == FFTFLOW_OK &&
        fftflow_stage_set_number(stft, "fft-size", (double)analysis.fft_size) == FFTFLOW_OK &&
        fftflow_stage_set_number(stft, "hop", (double)analysis.hop) == FFTFLOW_OK &&
        fftflow_stage_set_number(psd, "average", (double)analysis.average) == FFTFLOW_OK &&
        fftflow_stage_set_text(psd, "scaling", "spectrum", NULL) == FFTFLOW_OK &&
        fftflow_stage_set_text(psd, "partial", "keep", NULL) == FFTFLOW_OK;
    const fftflow_status status = ok ? fftflow_graph_append(graph, stft) : FFTFLOW_ERROR_INVALID;

    return status == FFTFLOW_OK ? fftflow_graph_append(graph, psd) : status;
}

static bool fit_spectrogram(const struct fitting *fitting, fftflow_graph *graph,
                            struct failure *failure)
{
    const struct view_request view = drawing_view(fitting->args);
    fftflow_stream drawn = fitting->input->stream;

    if (fitting->input->stream.kind != FFTFLOW_SIGNAL)
        return failure_set(failure, FFTFLOW_ERROR_DATA,
                           "%s: spectrogram takes a signal, not a spectrum", fitting->name);
    if (!select_panels(fitting, graph, &drawn.channels, failure))
        return false;

    const struct analysis analysis = analysis_choose(
        &view, &drawn, fitting->input->frames, (uint64_t)args_number(fitting->args, "fft-size", 0));
    return failure_check(failure, append_analysis(fitting, graph, analysis), fitting->name);
}

const struct verb spectrogram_verb = {
    .name = "spectrogram",
    .summary = "Draw a signal's spectrum over time",
    .description =
        "OUT is a PNG or an SVG with a panel for each channel. A pixel is the mean power over its "
        "time, of the strongest bin in its row, and a steady tone of amplitude 1 is at "
        "0 dB. IQ input has negative frequencies too.",
    .operands = OPERANDS_IN_OUT,
    .stages = {"remix", "stft", "psd"},
    .flags =
        (const struct flag[]){
            {"select", FLAG_OF_STAGE, NULL,
             "The channels to draw, counted from 1, such as 1,3-5; by default the first 12"},
            {"fft-size", FLAG_INTEGER, "N",
             "Samples in each frame; by default chosen from the height and the frequencies", NULL,
             4, 1 << 24},
            {"window", FLAG_OF_STAGE},
            {"kaiser-beta", FLAG_OF_STAGE},
            {"custom-window", FLAG_OF_STAGE},
            {"out-type", FLAG_CHOICE, "TYPE",
             "The kind of picture, under --out-dir or in a pipe; by default png", types},
            {0},
        },
    .groups = {&picture_flags, &plan_flags, &precision_flags, &input_flags, &batch_flags,
               &device_flags, &message_flags},
    .examples =
        {
            {"Look at a recording", "fftflow spectrogram in.wav out.png"},
            {"Show the first channel as the ear spaces it",
             "fftflow spectrogram --axis mel --select 1 --range 80 in.wav out.png"},
            {"Draw many files on one scale",
             "fftflow spectrogram --top 0 --range 100 --out-dir pictures dry/*.wav"},
        },
    .extension = ".png",
    .run = run_streaming,
    .check = check_spectrogram,
    .fit = fit_spectrogram,
    .sink = &spectrogram_sink,
};
