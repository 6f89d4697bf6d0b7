/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A panel for each series, with time across and the bins up. A pixel is the mean over its time, of
 * the strongest bin in its row.
 */
#include <math.h>
#include <string.h>

#include "plot/chart.h"
#include "plot/grid.h"
#include "plot/spans.h"

/* A lower panel has no room for "Channel 12". */
#define LEAST_HEIGHT_FOR_NAME 104

struct waterfall {
    const struct subject *subject;
    size_t width, height;
    struct spans *rows;
    struct grid *grid;
    double left;  /* of the picture, in the grid's places */
    double *sums; /* of each bin, over the frames of the open column */
    uint64_t summed;
    uint64_t frames;
};

static struct chart_size measure_waterfall(const struct subject *subject)
{
    return (struct chart_size){subject->count, .are_images = true};
}

static void *open_waterfall(const struct subject *subject, const struct figure *figure)
{
    struct waterfall *self = pool_take(subject->pool, 1, sizeof *self);
    const double zero = -subject->start / subject->period;
    const struct grid_settings grid = {
        .cells = (size_t)figure->height * subject->count,
        .width = figure->width,
        .left = subject->request.is_spectrogram ? zero : fmax(zero, -0.5),
        .expected = subject->request.seconds / subject->period,
    };

    if (!self)
        return NULL;
    *self = (struct waterfall){
        .subject = subject,
        .width = (size_t)figure->width,
        .height = (size_t)figure->height,
        .rows = spans_new(&subject->bins, &subject->band, figure->height,
                          subject->quantity.shows_db, subject->pool),
        .grid = grid_new(&grid, subject->pool),
        .left = grid.left,
        .sums = pool_take(subject->pool, subject->count * subject->bins.length, sizeof(double)),
    };
    return self->rows && self->grid && self->sums ? self : NULL;
}

static void close_column(struct waterfall *self)
{
    const struct subject *subject = self->subject;
    const size_t bins = subject->bins.length;
    double *cells = grid_append(self->grid);

    subject_take_means(subject, self->sums, self->summed);
    for (size_t i = 0; i < subject->count; i++)
        spans_apply(self->rows, self->sums + i * bins, 1, cells + i * self->height);
    memset(self->sums, 0, subject->count * bins * sizeof *self->sums);
    self->summed = 0;
}

static void add_to_waterfall(void *chart, const void *frame)
{
    struct waterfall *self = chart;

    subject_accumulate(self->subject, frame, self->sums);
    self->summed++;
    self->frames++;
    if (grid_count_frame(self->grid))
        close_column(self);
}

/* Gives each series the place of its values, with those of a group side by side. */
static void share_out(const struct waterfall *self, float *values, float **images)
{
    const struct subject *subject = self->subject;

    for (size_t group = 0; group < subject->group_count; group++) {
        for (size_t i = 0; i < subject->count; i++) {
            if (subject->series[i].group == group) {
                images[i] = values;
                values += self->width * self->height;
            }
        }
    }
}

static void paint(const struct waterfall *self, double right, double *cells, float *const *images)
{
    const struct subject *subject = self->subject;
    const double step = (right - self->left) / (double)self->width;

    for (size_t x = 0; x < self->width; x++) {
        const double from = self->left + (double)x * step;

        grid_read(self->grid, from, from + step, subject->request.is_spectrogram, cells);
        for (size_t i = 0; i < subject->count; i++)
            quantity_show_pixels(&subject->quantity, cells + i * self->height, self->height,
                                 images[i] + x * self->height);
    }
}

/* `first` is the first series of its group. */
static void scale_group(const struct waterfall *self, size_t first, struct panel *panels)
{
    const struct subject *subject = self->subject;
    const struct series *series = subject->series;
    size_t members = 0;

    for (size_t i = first; i < subject->count; i++)
        members += series[i].group == series[first].group;

    const struct axis range =
        view_choose_colours(&subject->request.view, subject->quantity.shows_db,
                            panels[first].values, members * self->width * self->height);
    for (size_t i = first; i < subject->count; i++)
        if (series[i].group == series[first].group)
            panels[i].colours = subject_value_scale(subject, &series[i], range);
}

static bool finish_waterfall(void *chart, double seconds, struct scale *across,
                             struct panel *panels)
{
    struct waterfall *self = chart;
    const struct subject *subject = self->subject;
    const size_t rows = subject->count * self->height;
    float *values = pool_take(subject->pool, rows * self->width, sizeof *values);
    float **images = pool_take(subject->pool, subject->count, sizeof *images);
    double *cells = pool_take(subject->pool, rows, sizeof *cells);
    const double start = fmax(0, subject->start + self->left * subject->period);
    double end = subject->start + ((double)self->frames - 0.5) * subject->period;

    if (!values || !images || !cells)
        return false;
    if (seconds > 0 && (subject->request.is_spectrogram || seconds < end))
        end = seconds;
    *across = (struct scale){{AXIS_LINEAR, start, end > start ? end : start + 1}, "Time", "s"};
    if (self->summed > 0)
        close_column(self);
    share_out(self, values, images);
    paint(self, (across->range.high - subject->start) / subject->period, cells, images);
    for (size_t i = 0, groups = 0; i < subject->count; i++) {
        const bool is_brief = self->height < LEAST_HEIGHT_FOR_NAME;

        panels[i].values = images[i];
        panels[i].up = subject_bin_scale(subject);
        if (subject->request.is_named &&
            !(panels[i].name = subject_name(subject, &subject->series[i], is_brief)))
            return false;
        if (subject->series[i].group == groups) {
            scale_group(self, i, panels);
            groups++;
        }
    }
    return true;
}

const struct chart_type waterfall_chart = {measure_waterfall, open_waterfall, add_to_waterfall,
                                           finish_waterfall};
