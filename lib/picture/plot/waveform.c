/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A signal over time: a panel for each channel, or with many an image of channel against time. */
#include <math.h>

#include "plot/chart.h"
#include "plot/grid.h"
#include "plot/spans.h"

/* A column has two cells for each channel: the greatest value, and minus the least. */
struct waveform {
    const struct subject *subject;
    size_t width, height;
    struct grid *grid;
    double *open; /* the column that is being filled */
    bool is_open;
    uint64_t frames;
};

static struct chart_size measure_waveform(const struct subject *subject)
{
    const bool is_image = subject->count > CHART_MAX_PANELS;

    return (struct chart_size){is_image ? 1 : subject->count, is_image};
}

static void *open_waveform(const struct subject *subject, const struct figure *figure)
{
    struct waveform *self = pool_take(subject->pool, 1, sizeof *self);
    const struct grid_settings grid = {2 * subject->count, figure->width, .left = -0.5,
                                       .expected = subject->request.seconds / subject->period,
                                       .keeps_peaks = true};

    if (!self)
        return NULL;
    *self = (struct waveform){subject, (size_t)figure->width, (size_t)figure->height,
                              grid_new(&grid, subject->pool),
                              pool_take(subject->pool, grid.cells, sizeof(double))};
    return self->grid && self->open ? self : NULL;
}

static void close_column(struct waveform *self)
{
    double *cells = grid_append(self->grid);

    for (size_t i = 0; i < 2 * self->subject->count; i++)
        cells[i] = self->open[i];
    self->is_open = false;
}

static void add_to_waveform(void *chart, const void *frame)
{
    struct waveform *self = chart;
    const struct subject *subject = self->subject;

    for (size_t i = 0; i < subject->count; i++) {
        double *cells = self->open + 2 * i, parts[2];

        subject_read(subject, frame, i, parts);
        const double value = quantity_measure(&subject->quantity, parts[0], parts[1]);
        cells[0] = self->is_open && cells[0] > value ? cells[0] : value;
        cells[1] = self->is_open && cells[1] > -value ? cells[1] : -value;
    }
    self->is_open = true;
    self->frames++;
    if (grid_count_frame(self->grid))
        close_column(self);
}

static struct axis choose_range(const struct waveform *self, size_t group)
{
    const struct subject *subject = self->subject;
    double least = INFINITY, most = -INFINITY, middle = 0;
    const double *cells = NULL;

    for (size_t column = 0; (cells = grid_column(self->grid, column, &middle)); column++) {
        for (size_t i = 0; i < subject->count; i++) {
            most = subject->series[i].group == group ? fmax(most, cells[2 * i]) : most;
            least = subject->series[i].group == group ? fmin(least, -cells[2 * i + 1]) : least;
        }
    }
    return view_fit_values(least, most, false);
}

static bool draw_line(const struct waveform *self, size_t index, struct panel *panel)
{
    const struct subject *subject = self->subject;
    const struct series *series = &subject->series[index];
    struct trace *trace = pool_take(subject->pool, 1, sizeof *trace);
    size_t count = 0;
    double middle = 0;

    while (grid_column(self->grid, count, &middle))
        count++;

    struct point *points = pool_take(subject->pool, 2 * count, sizeof *points);
    if (!trace || !points)
        return false;
    for (size_t i = 0; i < count; i++) {
        const double *cells = grid_column(self->grid, i, &middle) + 2 * index;
        /* Starting from the nearer end keeps a slope smooth. */
        const bool rises = i > 0 && points[2 * i - 1].y < (cells[0] - cells[1]) / 2;

        points[2 * i + rises] = (struct point){middle * subject->period, cells[0]};
        points[2 * i + !rises] = (struct point){middle * subject->period, -cells[1]};
    }
    *trace = (struct trace){NULL, points, 2 * count};
    *panel = (struct panel){
        subject->request.is_named ? subject_name(subject, series, false) : NULL,
        subject_value_scale(subject, series, choose_range(self, series->group)),
        .traces = trace,
        .trace_count = 1,
    };
    return panel->name || !subject->request.is_named;
}

/* Whether the signal swings more within the columns than it is from zero at their middles. */
static bool is_too_fast(const struct waveform *self)
{
    double swing = 0, offset = 0, middle = 0;
    const double *cells = NULL;

    for (size_t column = 0; (cells = grid_column(self->grid, column, &middle)); column++) {
        for (size_t i = 0; i < self->subject->count; i++) {
            swing += cells[2 * i] + cells[2 * i + 1];
            offset += fabs(cells[2 * i] - cells[2 * i + 1]);
        }
    }
    return swing > offset;
}

static bool draw_image(const struct waveform *self, struct panel *panel)
{
    const struct subject *subject = self->subject;
    const struct scale up = subject_series_scale(subject);
    const fftflow_axis channels = {"", "", subject->count, up.range.low + 0.5, 1};
    const struct spans *rows =
        spans_new(&channels, &up.range, (int)self->height, false, subject->pool);
    float *values = pool_take(subject->pool, self->width * self->height, sizeof *values);
    double *cells = pool_take(subject->pool, 2 * subject->count + self->height, sizeof *cells);
    const double step = (double)self->frames / (double)self->width;
    const bool shows_peaks = is_too_fast(self);

    if (!rows || !values || !cells)
        return false;
    double *pixels = cells + 2 * subject->count;
    for (size_t x = 0; x < self->width; x++) {
        grid_read(self->grid, (double)x * step - 0.5, (double)(x + 1) * step - 0.5, false, cells);
        for (size_t i = 0; i < 2 * subject->count; i += 2)
            cells[i] = shows_peaks ? fmax(cells[i], cells[i + 1]) : (cells[i] - cells[i + 1]) / 2;
        spans_apply(rows, cells, 2, pixels);
        for (size_t y = 0; y < self->height; y++)
            values[x * self->height + y] = (float)pixels[y];
    }
    const struct axis range =
        view_choose_colours(&subject->request.view, false, values, self->width * self->height);

    *panel = (struct panel){NULL, up, values, subject_value_scale(subject, NULL, range)};
    panel->colours.name = shows_peaks ? "Peak amplitude" : panel->colours.name;
    return true;
}

static bool finish_waveform(void *chart, double seconds, struct scale *across, struct panel *panels)
{
    struct waveform *self = chart;
    const struct subject *subject = self->subject;
    bool ok = true;

    *across = (struct scale){{AXIS_LINEAR, 0, seconds > 0 ? seconds : 1}, "Time", "s"};
    if (self->is_open)
        close_column(self);
    if (measure_waveform(subject).are_images)
        return draw_image(self, panels);
    for (size_t i = 0; ok && i < subject->count; i++)
        ok = draw_line(self, i, &panels[i]);
    return ok;
}

const struct chart_type waveform_chart = {measure_waveform, open_waveform, add_to_waveform,
                                          finish_waveform};
