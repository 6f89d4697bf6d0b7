/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A spectrogram that scrolls: each new spectrum is a column on the right. */
#ifndef GST_FFTFLOW_CANVAS_H
#define GST_FFTFLOW_CANVAS_H

#include <axis.h>
#include <colours.h>

#include "base/gstfftflowinfo.h"

typedef struct {
    guint width;
    guint height;
    guint oldest;    /* the column that is drawn on the left */
    guint32 *pixels; /* 0xAARRGGBB, in rows from the top */
    gfloat *loudest; /* of the channels, from the lowest frequency up */
    guint *edges;    /* row r from the bottom shows the bins from edges[r] to edges[r + 1] */
    guint32 colours[COLOUR_COUNT];
} GstFftflowCanvas;

/* Makes it blank, unless it has that size. FALSE if there is no memory for it. */
gboolean gst_fftflow_canvas_resize(GstFftflowCanvas *self, guint width, guint height);
void gst_fftflow_canvas_blank(GstFftflowCanvas *self);
void gst_fftflow_canvas_clear(GstFftflowCanvas *self);

/* Needed before drawing, after a new size or a new kind of spectrum. IQ is always linear. */
void gst_fftflow_canvas_lay_out(GstFftflowCanvas *self, const fftflow_stream *spectrum,
                                axis_kind kind);

/* Draws a frame of dB, with colours from `top` down by `range`. A full-scale tone has 0 dB. */
void gst_fftflow_canvas_add(GstFftflowCanvas *self, const fftflow_stream *spectrum,
                            const gfloat *frame, gdouble top, gdouble range);

void gst_fftflow_canvas_copy(const GstFftflowCanvas *self, guint32 *picture);

#endif
