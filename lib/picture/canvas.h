/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A spectrogram that scrolls: each new spectrum is a column on the right. */
#ifndef PICTURE_CANVAS_H
#define PICTURE_CANVAS_H

#include <fftflow/stream.h>

#include "axis.h"

struct canvas;

/* A blank one, or NULL if there is no memory for it. */
struct canvas *canvas_new(unsigned width, unsigned height);
/* Takes NULL. */
void canvas_free(struct canvas *self);

void canvas_blank(struct canvas *self);

/* Needed before drawing, and for each new kind of spectrum or axis. IQ is always linear. */
void canvas_lay_out(struct canvas *self, const fftflow_stream *spectrum, axis_kind kind);

/*
 * Draws a frame of dB, with colours from `top` down by `range`. A full-scale tone has 0 dB, and a
 * pixel shows the loudest of its bins and channels.
 */
void canvas_add(struct canvas *self, const fftflow_stream *spectrum, const float *frame, double top,
                double range);

/* Writes the picture as 0xAARRGGBB words, in rows from the top. */
void canvas_copy(const struct canvas *self, uint32_t *picture);

#endif
