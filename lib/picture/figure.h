/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A spectrogram with its axes and scale, as a PNG. It is drawn by a loadable module, since cairo
 * brings some twenty libraries that would slow the start of every verb.
 */
#ifndef PICTURE_FIGURE_H
#define PICTURE_FIGURE_H

#include <stdint.h>

#include "axis.h"

#define FIGURE_MODULE_FILE "fftflow-figure.so"
#define FIGURE_MODULE_SYMBOL "figure_module"

/* Together, these keep a figure within cairo's 32,767 pixels a side. */
#define FIGURE_MAX_WIDTH 16384
#define FIGURE_MAX_ROWS 24000 /* of all panels */
#define FIGURE_MAX_PANELS 256

struct figure {
    const char *title;   /* text is UTF-8 */
    const char *details; /* follow the rate */
    const char *level_unit;
    int width; /* of a panel, in pixels */
    int height;
    int panel_count;
    const uint32_t *channels; /* of each panel, from 0; NULL leaves them unnamed */
    const float *levels;      /* in dB, as (panel, column, row), with row 0 at the bottom */
    double rate;
    double seconds;
    struct axis frequency;
    struct axis level;
};

struct figure_module {
    const char *version;
    void (*load_fonts)(void); /* ahead of the first drawing, if the caller likes */
    /* Gives NULL, or the cause of its failure. The caller frees `png` in any case. */
    const char *(*draw)(const struct figure *figure, char **png, size_t *size);
};

#endif
