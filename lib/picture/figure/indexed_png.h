/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A figure of images as a PNG with a palette: a few greys for the ink, and the rest for values.
 * That is a third of the bytes of full colour, and compressing them is most of the time that
 * drawing takes.
 */
#ifndef PICTURE_INDEXED_PNG_H
#define PICTURE_INDEXED_PNG_H

#include "figure/layout.h"

/* `ink` is an A8 surface with the layout drawn on it, and is used up. False means no memory. */
bool indexed_png_write(cairo_surface_t *ink, const struct layout *layout, FILE *file);

#endif
