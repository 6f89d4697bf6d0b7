/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "figure.h"
#include "file_types.h"
#include "jobs/picture_sink.h"
#include "jobs/streaming.h"
#include "report.h"

/* How many channels are drawn where the user has not chosen. */
#define USUAL_PANELS 12

enum {
    REMIX,
    STFT,
    PSD
};

/* As axis_kind. */
static const char *const axis_names[] = {"linear", "log", "mel", NULL};

/* Swapped paths must not put a picture in a recording's place. */
static bool suits_picture(const char *path)
{
    return file_is_stream(path) || path_has_extension(path, ".png") ||
           strcmp(path, "/dev/stdout") == 0;
}

static bool check_spectrogram(const struct args *args, struct failure *failure)
{
    if (!args_has(args, "out-dir") && args->paths[1] && !suits_picture(args->paths[1]))
        return failure_set(failure, FFTFLOW_ERROR_INVALID,
                           "%s: a picture needs a name that ends in .png", args->paths[1]);
    if (args_number(args, "fmin", -1e300) >= args_number(args, "fmax", 1e300))
        return failure_set(failure, FFTFLOW_ERROR_INVALID, "--fmin must be below --fmax");
    if (args_choice(args, "axis", AXIS_LINEAR) == AXIS_LOG && args_number(args, "fmin", 1) <= 0)
        return failure_set(failure, FFTFLOW_ERROR_INVALID, "--axis log needs an --fmin above 0");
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

static bool check_view(const struct fitting *fitting, const struct view *view, uint64_t panels,
                       struct failure *failure)
{
    const fftflow_stream *signal = &fitting->input->stream;
    const struct axis *axis = &view->frequency;
    const double highest = signal->rate / 2, lowest = signal->iq ? -highest : 0;

    if (signal->iq && axis->kind != AXIS_LINEAR)
        return failure_set(failure, FFTFLOW_ERROR_DATA,
                           "%s: IQ has negative frequencies, and so needs --axis linear",
                           fitting->name);
    if (axis->low < lowest || axis->high > highest || axis->high - axis->low < 1e-9 * highest)
        return failure_set(failure, FFTFLOW_ERROR_DATA,
                           "%s: --fmin and --fmax must span a part of its %.10g to %.10g Hz",
                           fitting->name, lowest, highest);
    if (panels * (uint64_t)view->height > FIGURE_MAX_ROWS)
        return failure_set(failure, FFTFLOW_ERROR_INVALID,
                           "%s: %" PRIu64 " panels of %d rows are over the limit of %d rows",
                           fitting->name, panels, view->height, FIGURE_MAX_ROWS);
    return true;
}

static fftflow_status append_analysis(fftflow_graph *graph, const fftflow_graph *stages,
                                      const struct view *view)
{
    fftflow_stage *stft = fftflow_graph_get_stage(stages, STFT);
    fftflow_stage *psd = fftflow_graph_get_stage(stages, PSD);
    /* Zeros past the ends would turn a sensor's offset into two clicks. */
    const bool ok =
        fftflow_stage_set_text(stft, "pad", "reflect", NULL) == FFTFLOW_OK &&
        fftflow_stage_set_number(stft, "fft-size", (double)view->fft_size) == FFTFLOW_OK &&
        fftflow_stage_set_number(stft, "hop", (double)view->hop) == FFTFLOW_OK &&
        fftflow_stage_set_number(psd, "average", (double)view->average) == FFTFLOW_OK &&
        fftflow_stage_set_text(psd, "scaling", "spectrum", NULL) == FFTFLOW_OK &&
        fftflow_stage_set_text(psd, "partial", "keep", NULL) == FFTFLOW_OK;
    const fftflow_status status = ok ? fftflow_graph_append(graph, stft) : FFTFLOW_ERROR_INVALID;

    return status == FFTFLOW_OK ? fftflow_graph_append(graph, psd) : status;
}

static bool fit_spectrogram(const struct fitting *fitting, fftflow_graph *graph,
                            struct failure *failure)
{
    uint64_t panels = 0;

    if (fitting->input->stream.kind != FFTFLOW_SIGNAL)
        return failure_set(failure, FFTFLOW_ERROR_DATA,
                           "%s: spectrogram takes a signal, not a spectrum", fitting->name);
    if (!select_panels(fitting, graph, &panels, failure))
        return false;

    const struct view view = picture_view(fitting->args, fitting->input, panels);
    return check_view(fitting, &view, panels, failure) &&
           failure_check(failure, append_analysis(graph, fitting->stages, &view), fitting->name);
}

const struct verb spectrogram_verb = {
    .name = "spectrogram",
    .summary = "Draw a signal's spectrum over time",
    .description = "OUT is a PNG with a panel for each channel. A pixel is the mean power over its "
                   "time, of the strongest bin in its row, and a steady tone of amplitude 1 is at "
                   "0 dB. IQ input has negative frequencies too.",
    .operands = OPERANDS_IN_OUT,
    .stages = {"remix", "stft", "psd"},
    .flags =
        (const struct flag[]){
            {"axis", FLAG_CHOICE, "NAME", "How frequencies are spaced; by default linear",
             axis_names},
            {"fmin", FLAG_REAL, "HZ", "The lowest frequency to show", NULL, -1e15, 1e15},
            {"fmax", FLAG_REAL, "HZ", "The highest frequency to show", NULL, -1e15, 1e15},
            {"select", FLAG_OF_STAGE, NULL,
             "The channels to draw, counted from 1, such as 1,3-5; by default the first 12"},
            {"top", FLAG_REAL, "DB", "The level of the brightest colour; by default from the peak",
             NULL, -1000, 1000},
            {"range", FLAG_REAL, "DB",
             "How far down the colours go; by default to the noise floor, or 100 dB at most", NULL,
             1, 1000},
            {"width", FLAG_INTEGER, "PIXELS", "The width of the panels; by default 1000", NULL, 64,
             FIGURE_MAX_WIDTH},
            {"height", FLAG_INTEGER, "PIXELS",
             "The height of each panel; by default 480, or less where there are several", NULL, 32,
             FIGURE_MAX_ROWS},
            {"title", FLAG_TEXT, "TEXT", "What to write above them, in place of the input's name"},
            {"fft-size", FLAG_INTEGER, "N",
             "Samples in each frame; by default chosen from the height and the frequencies", NULL,
             4, 1 << 24},
            {"window", FLAG_OF_STAGE},
            {"kaiser-beta", FLAG_OF_STAGE},
            {"custom-window", FLAG_OF_STAGE},
            {0},
        },
    .groups = {&plan_flags, &precision_flags, &input_flags, &batch_flags, &device_flags,
               &message_flags},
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
    .sink = &picture_sink,
};
