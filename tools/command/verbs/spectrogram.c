/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <string.h>

#include "file_types.h"
#include "jobs/picture.h"
#include "jobs/streaming.h"

enum {
    STFT,
    MEL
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
    const char *chosen = args_text(args, "select");
    uint32_t channels[FIGURE_MAX_PANELS];
    uint64_t count = 0;

    if (!args_has(args, "out-dir") && !suits_picture(args->paths[1]))
        return failure_set(failure, FFTFLOW_ERROR_INVALID,
                           "%s: a picture needs a name that ends in .png", args->paths[1]);
    if (chosen && !selection_parse(chosen, FFTFLOW_MAX_CHANNELS, channels, &count))
        return failure_set(failure, FFTFLOW_ERROR_INVALID,
                           "--select must list up to %d channels, such as 1,3-5, not '%s'",
                           FIGURE_MAX_PANELS, chosen);
    if (args_number(args, "fmin", -1e300) >= args_number(args, "fmax", 1e300))
        return failure_set(failure, FFTFLOW_ERROR_INVALID, "--fmin must be below --fmax");
    if (args_choice(args, "axis", AXIS_LINEAR) == AXIS_LOG && args_number(args, "fmin", 1) <= 0)
        return failure_set(failure, FFTFLOW_ERROR_INVALID, "--axis log needs an --fmin above 0");
    return true;
}

static fftflow_status fit_spectrogram(const struct args *args, const fftflow_file_info *input,
                                      struct plan *plan)
{
    const struct view view = picture_view(args, input);
    fftflow_stage *stft = plan->stages[STFT];
    /* Zeros past the ends would turn a sensor's offset into two clicks. */
    fftflow_status status = fftflow_stage_set_text(stft, "pad", "reflect", NULL);

    if (status == FFTFLOW_OK)
        status = fftflow_stage_set_number(stft, "fft-size", (double)view.fft_size);
    if (status == FFTFLOW_OK)
        status = fftflow_stage_set_number(stft, "hop", (double)view.hop);
    return status == FFTFLOW_OK ? fftflow_stage_set_number(plan->stages[MEL], "mel", 0) : status;
}

const struct verb spectrogram_verb = {
    .name = "spectrogram",
    .summary = "Draw a signal's spectrum over time",
    .description = "OUT is a PNG with a panel for each channel. A pixel is the mean power over its "
                   "time, of the strongest bin in its row, and a steady tone of amplitude 1 is at "
                   "0 dB. IQ input has negative frequencies too.",
    .operands = OPERANDS_IN_OUT,
    .draws = true,
    .stages = {"stft", "mel"},
    .flags =
        (const struct flag[]){
            {"axis", FLAG_CHOICE, "NAME", "How frequencies are spaced; by default linear",
             axis_names},
            {"fmin", FLAG_REAL, "HZ", "The lowest frequency to show", NULL, -1e15, 1e15},
            {"fmax", FLAG_REAL, "HZ", "The highest frequency to show", NULL, -1e15, 1e15},
            {"select", FLAG_TEXT, "LIST",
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
    .groups = {&precision_flags, &input_flags, &batch_flags, &device_flags, &message_flags},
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
};
