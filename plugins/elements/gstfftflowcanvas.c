/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/gstfftflowcanvas.h"

#include <math.h>
#include <string.h>

gboolean gst_fftflow_canvas_resize(GstFftflowCanvas *self, guint width, guint height)
{
    if (self->pixels && width == self->width && height == self->height)
        return TRUE;

    gst_fftflow_canvas_clear(self);
    self->pixels = g_try_new(guint32, (gsize)width * height);
    if (!self->pixels)
        return FALSE;
    self->width = width;
    self->height = height;
    self->edges = g_new0(guint, height + 1);
    colours_fill(self->colours);
    gst_fftflow_canvas_blank(self);
    return TRUE;
}

void gst_fftflow_canvas_blank(GstFftflowCanvas *self)
{
    for (gsize i = 0; i < (gsize)self->width * self->height; i++)
        self->pixels[i] = self->colours[0];
}

void gst_fftflow_canvas_clear(GstFftflowCanvas *self)
{
    g_free(self->pixels);
    g_free(self->loudest);
    g_free(self->edges);
    *self = (GstFftflowCanvas){0};
}

void gst_fftflow_canvas_lay_out(GstFftflowCanvas *self, const fftflow_stream *spectrum,
                                axis_kind kind)
{
    const gdouble bin_hz = spectrum->rate / (gdouble)spectrum->fft_size;
    struct axis axis = {spectrum->iq ? AXIS_LINEAR : kind, 0,
                        (gdouble)(spectrum->bins - 1) * bin_hz};

    if (axis.kind == AXIS_LOG)
        axis.low = bin_hz;
    self->loudest = g_renew(gfloat, self->loudest, spectrum->bins);
    for (guint row = 0; row < self->height; row++)
        self->edges[row] = (guint)lround(axis_value(&axis, (gdouble)row / self->height) / bin_hz);
    self->edges[self->height] = (guint)spectrum->bins;
}

static void find_loudest(GstFftflowCanvas *self, const fftflow_stream *spectrum,
                         const gfloat *frame)
{
    const guint64 bins = spectrum->bins;
    const guint64 negative = spectrum->iq ? bins / 2 : 0;

    for (guint64 bin = 0; bin < bins; bin++) {
        gfloat level = frame[bin];

        for (guint64 channel = 1; channel < spectrum->channels; channel++)
            level = MAX(level, frame[channel * bins + bin]);
        self->loudest[bin + negative < bins ? bin + negative : bin + negative - bins] = level;
    }
}

void gst_fftflow_canvas_add(GstFftflowCanvas *self, const fftflow_stream *spectrum,
                            const gfloat *frame, gdouble top, gdouble range)
{
    /* A Hann window sums to half its size, and a real tone has half of itself in each side. */
    const gdouble full_scale = 20 * log10((gdouble)spectrum->fft_size / (spectrum->iq ? 2 : 4));

    find_loudest(self, spectrum, frame);
    for (guint row = 0; row < self->height; row++) {
        gfloat level = self->loudest[self->edges[row]];

        for (guint bin = self->edges[row] + 1; bin < self->edges[row + 1]; bin++)
            level = MAX(level, self->loudest[bin]);
        self->pixels[(gsize)(self->height - 1 - row) * self->width + self->oldest] =
            self->colours[colours_index((gfloat)(1 + (level - full_scale - top) / range))];
    }
    self->oldest = (self->oldest + 1) % self->width;
}

void gst_fftflow_canvas_copy(const GstFftflowCanvas *self, guint32 *picture)
{
    const gsize older = self->width - self->oldest;

    for (gsize row = 0; row < self->height; row++) {
        const guint32 *from = self->pixels + row * self->width;
        guint32 *to = picture + row * self->width;

        memcpy(to, from + self->oldest, older * sizeof *to);
        memcpy(to + older, from, self->oldest * sizeof *to);
    }
}
