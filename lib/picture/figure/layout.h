/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where the parts of a figure lie, in pixels from its top left corner. */
#ifndef PICTURE_LAYOUT_H
#define PICTURE_LAYOUT_H

#include "figure/figure.h"
#include "figure/pen.h"

#define LAYOUT_SAMPLE_WIDTH 24 /* of the line before a name in a legend, with its gap */

struct layout {
    const struct figure *figure;
    int width, height;
    struct box panels; /* all of them */
    struct box side;   /* the colour bars, or the legends */
};

/* The pen only measures. */
struct layout layout_plan(const struct pen *pen, const struct figure *figure);

/* That of the figure's `below`, within the same picture. */
struct layout layout_below(const struct layout *layout);

struct box layout_panel(const struct layout *layout, int index);

/* Gives the colour bar of the panels from `first` on that share one, and the panel after them. */
int layout_colour_bar(const struct layout *layout, int first, struct box *bar);

/* Draws the frames, ticks and text, all outside the boxes. */
void layout_draw(const struct pen *pen, const struct layout *layout);

#endif
