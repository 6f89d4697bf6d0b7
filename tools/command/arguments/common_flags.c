/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The flags that verbs share. */
#include "arguments/flag.h"

#include "figure/figure.h"

static const char *const backends[] = {"auto", "cuda", "cpu", NULL};
static const char *const precisions[] = {"f32", "f64", NULL};
static const char *const types[] = {"wav",  "rf64",  "w64",  "aiff", "caf", "au",  "amb",
                                    "flac", "ogg",   "opus", "mp3",  "npy", "csv", "tsv",
                                    "txt",  "sigmf", "png",  "svg",  NULL};
/* As axis_kind. */
static const char *const axes[] = {"linear", "log", "mel", NULL};
static const char *const formats[] = {"s16", "s24", "s32", "f32", "f64", NULL};

const struct flag_group plan_flags = {
    "Planning",
    (const struct flag[]){
        {"explain", FLAG_SWITCH, NULL,
         "Print each link's shape and rate, and how each stage is computed; with no OUT, do no "
         "more"},
        {0},
    },
};

const struct flag_group precision_flags = {
    "Arithmetic",
    (const struct flag[]){
        {"precision", FLAG_CHOICE, "TYPE",
         "The arithmetic; f32 unless the input is text or a spectrum in f64, or the verb says "
         "otherwise",
         precisions},
        {0},
    },
};

const struct flag_group input_flags = {
    "Input",
    (const struct flag[]){
        {"raw", FLAG_TEXT, "FORMAT",
         "Read samples with no header: u8, s8, s16le, s24le, s32le, f32le, f64le, the same with be "
         "for le, or the IQ formats cu8, cs8, cs16, cs32, cf32 and cf64"},
        {"rate", FLAG_REAL, "HZ", "The sample rate of input that does not give one", NULL, 1e-9,
         1e15},
        {"channels", FLAG_INTEGER, "N", "The channels of input that does not give them", NULL, 1,
         FFTFLOW_MAX_CHANNELS},
        {"iq", FLAG_SWITCH, NULL, "Take each pair of channels as the I and Q of one"},
        {"columns", FLAG_TEXT, "LIST",
         "The columns of a table that are channels, by name or counted from 1, such as 2,4-6"},
        {"time-column", FLAG_TEXT, "COLUMN",
         "The column of a table that holds the time, by name or number, or none"},
        {"skip-rows", FLAG_INTEGER, "N", "Lines to pass over at the start of a table", NULL, 0,
         1e15},
        {"transpose", FLAG_SWITCH, NULL, "A table or a .npy array has a channel in each row"},
        {0},
    },
};

const struct flag_group output_flags = {
    "Output",
    (const struct flag[]){
        {"format", FLAG_CHOICE, "TYPE",
         "The output's samples; f32, or f64 where --precision asks for it or both files are text, "
         "unless the file cannot hold them",
         formats},
        {"dither", FLAG_SWITCH, NULL, "Add TPDF dither to integer output"},
        {"out-raw", FLAG_TEXT, "FORMAT", "Write samples with no header, in a format of --raw"},
        {"out-type", FLAG_CHOICE, "TYPE",
         "The container, for outputs under --out-dir and for one whose name does not say, such as "
         "a pipe",
         types},
        {"bitrate", FLAG_TEXT, "RATE", "The bit rate of lossy output, such as 128k or 128000"},
        {0},
    },
};

const struct flag_group picture_flags = {
    "Pictures, where OUT is .png or .svg",
    (const struct flag[]){
        {"axis", FLAG_CHOICE, "NAME", "How frequencies are spaced; by default linear", axes},
        {"fmin", FLAG_REAL, "HZ", "The lowest frequency to show", NULL, -1e15, 1e15},
        {"fmax", FLAG_REAL, "HZ", "The highest frequency to show", NULL, -1e15, 1e15},
        {"top", FLAG_REAL, "DB", "The highest level to show; by default from the peak", NULL, -1000,
         1000},
        {"range", FLAG_REAL, "DB", "How far down the levels go; by default to the noise floor",
         NULL, 1, 1000},
        {"width", FLAG_INTEGER, "PIXELS", "The width of the panels; by default 1000", NULL, 64,
         FIGURE_MAX_WIDTH},
        {"height", FLAG_INTEGER, "PIXELS",
         "The height of each panel; by default 480, or less where there are several", NULL, 32,
         FIGURE_MAX_ROWS},
        {"title", FLAG_TEXT, "TEXT", "What to write above them, in place of the input's name"},
        {0},
    },
};

const struct flag_group batch_flags = {
    "Many files",
    (const struct flag[]){
        {"out-dir", FLAG_FOLDER, "DIR",
         "Take every path as an input, and write each result under its name in this folder; a "
         "folder stands for the signals below it, whose tree is kept"},
        {"files-from", FLAG_FILE, "LIST",
         "Also take the inputs in this file, one on each line, and keep their tree below the "
         "folder that they share"},
        {"skip-existing", FLAG_SWITCH, NULL,
         "Leave out an input whose output is there already, with its description if it has one"},
        {"shard", FLAG_TEXT, "I/N",
         "Take every Nth input, from the Ith; count I from 1 to N or from 0 to N-1"},
        {"jobs", FLAG_INTEGER, "N",
         "How many files to work on at once; one for each core unless memory is short", NULL, 1,
         1024},
        {0},
    },
};

const struct flag_group device_flags = {
    "Device",
    (const struct flag[]){
        {"backend", FLAG_CHOICE, "NAME", "Where to compute; by default $FFTFLOW_BACKEND, or auto",
         backends},
        {"device", FLAG_INTEGER, "N", "Which GPU, counted from 0", NULL, 0, 65535},
        {0},
    },
};

const struct flag_group message_flags = {
    "Messages",
    (const struct flag[]){
        {"strict", FLAG_SWITCH, NULL, "Fail on any warning, and leave the output file as it was"},
        {"quiet", FLAG_SWITCH, NULL, "Print only warnings and errors"},
        {"json", FLAG_SWITCH, NULL,
         "Print each result as a line of JSON, on standard output unless samples go there"},
        {"help", FLAG_SWITCH, NULL, "Print the options and some examples"},
        {0},
    },
};
