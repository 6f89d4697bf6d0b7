/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Panels of lines or of images, with their axes, as a PNG or an SVG. A loadable module draws them,
 * since cairo brings some twenty libraries that would slow the start of every verb.
 */
#ifndef PICTURE_FIGURE_H
#define PICTURE_FIGURE_H

#include <stdbool.h>

#include "axis.h"

#define FIGURE_MODULE_FILE "fftflow-figure.so"
#define FIGURE_MODULE_SYMBOL "figure_module"

/* Together, these keep a figure within cairo's 32,767 pixels a side. */
#define FIGURE_MAX_WIDTH 16384
#define FIGURE_MAX_ROWS 24000 /* of all panels */
#define FIGURE_MAX_PANELS 256
#define FIGURE_MAX_TRACES 10 /* in a panel: there are as many colours */

/* An axis and what is written along it. All text is UTF-8. */
struct scale {
    struct axis range;
    const char *name;
    const char *unit; /* may be ""; "s" and "Hz" are given a prefix that suits the range */
    double tick_step; /* or 0 to choose one */
    bool is_whole;    /* it counts, and so has no ticks between whole numbers */
};

struct point {
    double x, y;
};

struct trace {
    const char *name;           /* for the legend, or NULL */
    const struct point *points; /* a y of NaN breaks the line */
    size_t count;
};

/* A peak, which is labelled with its x. */
struct mark {
    struct point at;
    size_t trace;
    double resolution; /* of x: finer digits are not shown */
};

/* Neighbours whose scales have the same name and unit share that label, and a colour bar. */
struct panel {
    const char *name; /* written beside it, or NULL */
    struct scale up;

    /* An image has a value for each pixel, as (column, row), with row 0 at the bottom. */
    const float *values;
    struct scale colours;

    const struct trace *traces;
    size_t trace_count;
    const struct mark *marks; /* where labels would collide, the earlier one is kept */
    size_t mark_count;
};

struct figure {
    const char *title;
    double rate;         /* of the signal, or 0 */
    const char *details; /* follow the rate */
    int width;           /* of a panel, in pixels */
    int height;
    struct scale across;
    const struct panel *panels; /* all images, or all lines */
    int panel_count;
    bool is_svg;
    /* For lines: more of them, along another axis and with no heading; or NULL. */
    const struct figure *below;
};

struct figure_module {
    const char *version;
    void (*load_fonts)(void); /* ahead of the first drawing, if the caller likes */
    /* Gives NULL, or the cause of its failure. The caller frees `bytes` in any case. */
    const char *(*draw)(const struct figure *figure, char **bytes, size_t *size);
};

#endif
