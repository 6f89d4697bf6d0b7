/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Draws text and boxes with cairo. In an SVG, text is kept as text. */
#ifndef PICTURE_PEN_H
#define PICTURE_PEN_H

#include <cairo.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define PEN_FONT_SIZE 13
/* Colours are 0xAARRGGBB. */
#define PEN_BLACK 0xFF000000U

struct pen {
    cairo_t *cairo;
    FILE *svg_text; /* takes <text> elements in place of cairo's outlines; or NULL */
};

typedef enum alignment {
    ALIGN_LEFT,
    ALIGN_CENTRE,
    ALIGN_RIGHT
} alignment;

/* A field that is zero has the usual value. */
struct text_style {
    alignment align;
    bool is_upright;
    double size;
    uint32_t colour;
    double room; /* text that is longer is made smaller, and then cut short */
};

struct box {
    int x, y, width, height;
};

void pen_set_colour(const struct pen *pen, uint32_t colour);
void pen_fill(const struct pen *pen, struct box box, uint32_t colour);

double pen_measure(const struct pen *pen, const char *text, double size);

/* The place is at the middle of a digit's height. */
void pen_write(const struct pen *pen, double x, double y, struct text_style style,
               const char *text);

#endif
