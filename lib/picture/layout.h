/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where the parts of a figure lie, in pixels from its top left corner. */
#ifndef PICTURE_LAYOUT_H
#define PICTURE_LAYOUT_H

#include <cairo.h>

#include "figure.h"

struct box {
    int x, y, width, height;
};

struct layout {
    int width, height;
    struct box panels; /* all of them */
    struct box scale;
};

struct layout layout_plan(const struct figure *figure);
struct box layout_panel(const struct figure *figure, const struct layout *layout, int index);

void layout_choose_font(cairo_t *cairo);

/* Draws the frames, ticks and text, all outside the boxes. */
void layout_draw(cairo_t *cairo, const struct figure *figure, const struct layout *layout);

#endif
