/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The settings, segments and scaling of Welch's method, which psd and csd share. */
#ifndef FFL_STAGES_WELCH_H
#define FFL_STAGES_WELCH_H

#include "stages/node.h"

enum {
    WELCH_FFT_SIZE,
    WELCH_HOP,
    WELCH_WINDOW,
    WELCH_KAISER_BETA,
    WELCH_CUSTOM_WINDOW,
    WELCH_DETREND,
    WELCH_SCALING,
    WELCH_AVERAGE,
    WELCH_PARTIAL,
    WELCH_PARAM_COUNT
};

enum {
    DETREND_CONSTANT,
    DETREND_NONE
};

enum {
    PARTIAL_DROP,
    PARTIAL_KEEP
};

extern const char *const ffl_detrend_names[];
extern const char *const ffl_partial_names[];

/* The start of a table of parameters. */
#define FFL_WELCH_PARAMS                                                                           \
    [WELCH_FFT_SIZE] = {"fft-size",                                                                \
                        "N",                                                                       \
                        "Samples in each segment",                                                 \
                        FFTFLOW_PARAM_INTEGER,                                                     \
                        .minimum = 2,                                                              \
                        .maximum = FFL_MAX_FFT_SIZE,                                               \
                        .initial = 2048},                                                          \
    [WELCH_HOP] = {"hop", "N", "Samples from one segment to the next; 0 is half the size",         \
                   FFTFLOW_PARAM_INTEGER, .maximum = FFL_MAX_FFT_SIZE},                            \
    [WELCH_WINDOW] = {"window",                                                                    \
                      "NAME",                                                                      \
                      "The window that shapes each segment",                                       \
                      FFTFLOW_PARAM_CHOICE,                                                        \
                      .maximum = FFTFLOW_WINDOW_CUSTOM,                                            \
                      .choices = ffl_window_names},                                                \
    [WELCH_KAISER_BETA] = {"kaiser-beta",                                                          \
                           "BETA",                                                                 \
                           "The shape of the Kaiser window",                                       \
                           FFTFLOW_PARAM_REAL,                                                     \
                           .maximum = FFL_MAX_KAISER_BETA,                                         \
                           .initial = 8.6},                                                        \
    [WELCH_CUSTOM_WINDOW] = {"custom-window", "FILE",                                              \
                             "The values of a window to use in place of any named one",            \
                             FFTFLOW_PARAM_FILE},                                                  \
    [WELCH_DETREND] = {"detrend",                                                                  \
                       "MODE",                                                                     \
                       "Take each segment's mean from it (constant), or not",                      \
                       FFTFLOW_PARAM_CHOICE,                                                       \
                       .maximum = DETREND_NONE,                                                    \
                       .choices = ffl_detrend_names},                                              \
    [WELCH_SCALING] =                                                                              \
        {"scaling",                                                                                \
         "KIND",                                                                                   \
         "Give the power in each Hz (density), of a tone (spectrum), or of the bare "              \
         "transform (none)",                                                                       \
         FFTFLOW_PARAM_CHOICE,                                                                     \
         .maximum = FFTFLOW_SCALING_NONE,                                                          \
         .initial = FFTFLOW_SCALING_DENSITY,                                                       \
         .choices = ffl_scaling_names},                                                            \
    [WELCH_AVERAGE] = {"average", "N", "Segments in each row; 0 makes one row of them all",        \
                       FFTFLOW_PARAM_INTEGER, .maximum = FFL_MAX_AVERAGE},                         \
    [WELCH_PARTIAL] = {"partial",                                                                  \
                       "MODE",                                                                     \
                       "What becomes of the segments after the last whole row",                    \
                       FFTFLOW_PARAM_CHOICE,                                                       \
                       .maximum = PARTIAL_KEEP,                                                    \
                       .choices = ffl_partial_names}

/* The two halves of a type's `describe`. The first is for a signal. */
void ffl_welch_describe_segments(const fftflow_stage *stage, const fftflow_stream *in,
                                 fftflow_stream *out);
void ffl_welch_describe_rows(const fftflow_stage *stage, fftflow_stream *out);

/* That of the transforms of a signal, for a frame of it. */
ffl_demand ffl_welch_demand(const fftflow_stage *stage, const fftflow_stream *in);

/* The factor that the scaling of `spectrum` gives a squared bin. */
fftflow_status ffl_welch_scale(const fftflow_stream *spectrum, double *scale);

/* The bins from 1 up to this stand for the negative frequencies too. */
int64_t ffl_welch_doubled_end(const fftflow_stream *spectrum);

/* The segments within so many frames of the signal. */
int64_t ffl_welch_segments(const fftflow_stream *spectrum, int64_t frames);

/* Refuses a node's input signal that has ended within its first segment. */
fftflow_status ffl_welch_check_length(const ffl_node *node);

#endif
