/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "canvas.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "colours.h"

struct canvas {
    unsigned width;
    unsigned height;
    unsigned oldest;  /* the column that is drawn on the left */
    uint32_t *pixels; /* in rows from the top */
    uint64_t *edges;  /* row r from the bottom shows the bins from edges[r] to edges[r + 1] */
    uint32_t colours[COLOUR_COUNT];
};

struct canvas *canvas_new(unsigned width, unsigned height)
{
    struct canvas *self = malloc(sizeof *self);

    if (!self)
        return NULL;
    *self = (struct canvas){.width = width,
                            .height = height,
                            .pixels = calloc((size_t)width * height, sizeof *self->pixels),
                            .edges = calloc(height + 1, sizeof *self->edges)};
    if (!self->pixels || !self->edges) {
        canvas_free(self);
        return NULL;
    }
    colours_fill(self->colours);
    canvas_blank(self);
    return self;
}

void canvas_free(struct canvas *self)
{
    if (!self)
        return;
    free(self->pixels);
    free(self->edges);
    free(self);
}

void canvas_blank(struct canvas *self)
{
    for (size_t i = 0; i < (size_t)self->width * self->height; i++)
        self->pixels[i] = self->colours[0];
}

void canvas_lay_out(struct canvas *self, const fftflow_stream *spectrum, axis_kind kind)
{
    const double bin_hz = spectrum->rate / (double)spectrum->fft_size;
    struct axis axis = {spectrum->iq ? AXIS_LINEAR : kind, 0,
                        (double)(spectrum->bins - 1) * bin_hz};

    if (axis.kind == AXIS_LOG)
        axis.low = bin_hz;
    for (unsigned row = 0; row < self->height; row++)
        self->edges[row] = (uint64_t)lround(axis_value(&axis, (double)row / self->height) / bin_hz);
    self->edges[self->height] = spectrum->bins;
}

/* Of all channels, in the bins from `first` up to `end` but at least one, from the lowest. */
static float loudest(const fftflow_stream *spectrum, const float *frame, uint64_t first,
                     uint64_t end)
{
    const uint64_t bins = spectrum->bins;
    const uint64_t lowest = spectrum->iq ? bins - bins / 2 : 0;
    float level = -INFINITY;

    for (uint64_t channel = 0; channel < spectrum->channels; channel++) {
        for (uint64_t place = first; place == first || place < end; place++) {
            const uint64_t bin = lowest + place < bins ? lowest + place : lowest + place - bins;
            const float value = frame[channel * bins + bin];

            level = value > level ? value : level;
        }
    }
    return level;
}

void canvas_add(struct canvas *self, const fftflow_stream *spectrum, const float *frame, double top,
                double range)
{
    /* A Hann window sums to half its size, and a real tone has half of itself in each side. */
    const double full_scale = 20 * log10((double)spectrum->fft_size / (spectrum->iq ? 2 : 4));

    for (unsigned row = 0; row < self->height; row++) {
        const float level = loudest(spectrum, frame, self->edges[row], self->edges[row + 1]);

        self->pixels[(size_t)(self->height - 1 - row) * self->width + self->oldest] =
            self->colours[colours_index((float)(1 + (level - full_scale - top) / range))];
    }
    self->oldest = (self->oldest + 1) % self->width;
}

void canvas_copy(const struct canvas *self, uint32_t *picture)
{
    const size_t older = self->width - self->oldest;

    for (size_t row = 0; row < self->height; row++) {
        const uint32_t *from = self->pixels + row * self->width;
        uint32_t *to = picture + row * self->width;

        memcpy(to, from + self->oldest, older * sizeof *to);
        memcpy(to + older, from, self->oldest * sizeof *to);
    }
}
