/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Values along their bins, averaged over all frames. A few series are lines, with a panel for each
 * unit, and many are the rows of an image.
 */
#include <math.h>
#include <string.h>

#include "plot/chart.h"
#include "plot/peaks.h"
#include "plot/spans.h"

/* Of a peak, in dB, and in a value that runs from 0 to 1. */
#define LEAST_RISE_DB 6
#define LEAST_RISE 0.3
#define PEAK_DEPTH_DB 60
/* A peak's place is told to this part of a bin, where it is found between them. */
#define FINE_RESOLUTION 0.25

struct profile {
    const struct subject *subject;
    size_t width, height;
    double *means;  /* of the measures, as (series, bins); sums until the end */
    double *phases; /* the sums of the complex values, where their phase is drawn; or NULL */
    uint64_t frames;
};

/* The highest and lowest of each pixel's bins, in their order; and the highest alone. */
struct line {
    struct point *points;
    size_t count;
    struct point *crest;
    size_t crest_count;
};

static size_t count_members(const struct subject *subject, size_t group)
{
    size_t count = 0;

    for (size_t i = 0; i < subject->count; i++)
        count += subject->series[i].group == group;
    return count;
}

static struct chart_size measure_profile(const struct subject *subject)
{
    bool is_image = subject->group_count > CHART_MAX_PANELS;

    for (size_t group = 0; !is_image && group < subject->group_count; group++)
        is_image = count_members(subject, group) > FIGURE_MAX_TRACES;
    return (struct chart_size){
        is_image ? 1 : subject->group_count * (subject->quantity.has_phase ? 2 : 1), is_image};
}

static void *open_profile(const struct subject *subject, const struct figure *figure)
{
    const size_t size = subject->count * subject->bins.length;
    const bool has_phase = subject->quantity.has_phase && !measure_profile(subject).are_images;
    struct profile *self = pool_take(subject->pool, 1, sizeof *self);

    if (!self)
        return NULL;
    *self = (struct profile){subject, (size_t)figure->width, (size_t)figure->height,
                             pool_take(subject->pool, size, sizeof(double)),
                             has_phase ? pool_take(subject->pool, size, 2 * sizeof(double)) : NULL};
    return self->means && (self->phases || !has_phase) ? self : NULL;
}

static void add_to_profile(void *chart, const void *frame)
{
    struct profile *self = chart;
    const struct subject *subject = self->subject;
    double *sum = self->phases, parts[2];

    subject_accumulate(subject, frame, self->means);
    self->frames++;
    for (size_t i = 0; sum && i < subject->count; i++) {
        for (size_t bin = 0; bin < subject->bins.length; bin++) {
            subject_read(subject, frame, subject->series[i].first + bin, parts);
            *sum++ += parts[0];
            *sum++ += parts[1];
        }
    }
}

static double value_at(const struct profile *self, size_t series, int64_t steps, bool is_phase)
{
    const struct subject *subject = self->subject;
    const size_t at = series * subject->bins.length + spans_index(&subject->bins, steps);

    if (is_phase)
        return atan2(self->phases[2 * at + 1], self->phases[2 * at]) * (180 / M_PI);
    return quantity_show(&subject->quantity, self->means[at]);
}

static void extend(struct line *line, struct point point, bool is_phase)
{
    /* A phase that wraps around has not jumped. */
    if (is_phase && line->count > 0 && fabs(point.y - line->points[line->count - 1].y) > 180)
        line->points[line->count++] = (struct point){point.x, NAN};
    line->points[line->count++] = point;
}

static bool trace_line(const struct profile *self, size_t series, bool is_phase, struct line *line)
{
    const struct subject *subject = self->subject;
    const fftflow_axis *bins = &subject->bins;
    const double lowest = bins->wraps ? -floor((double)bins->length / 2) : 0;
    const int64_t last = (int64_t)fmin(lowest + (double)bins->length - 1,
                                       ceil((subject->band.high - bins->first) / bins->step));
    /* One column more on each side takes the bin that lies outside. */
    const size_t columns = self->width + 2;

    *line = (struct line){pool_take(subject->pool, 4 * columns, sizeof(struct point)), 0,
                          pool_take(subject->pool, columns, sizeof(struct point))};
    if (!line->points || !line->crest)
        return false;

    int64_t at = (int64_t)fmax(lowest, floor((subject->band.low - bins->first) / bins->step));
    for (size_t column = 0; column < columns; column++) {
        const double edge = axis_value(&subject->band, (double)column / (double)self->width);
        struct point low = {NAN, NAN}, high = low;

        for (; at <= last; at++) {
            const double x = bins->first + (double)at * bins->step;

            if (x >= edge && column + 1 < columns)
                break;
            const struct point point = {x, value_at(self, series, at, is_phase)};
            low = point.y >= low.y ? low : point;
            high = point.y <= high.y ? high : point;
        }
        if (isnan(high.y))
            continue;
        line->crest[line->crest_count++] = high;
        extend(line, low.x < high.x ? low : high, is_phase);
        if (low.x != high.x)
            extend(line, low.x < high.x ? high : low, is_phase);
    }
    return true;
}

/* A window makes a tone's three highest bins nearly a parabola in dB. */
static void refine(const struct profile *self, size_t series, struct mark *mark)
{
    const fftflow_axis *bins = &self->subject->bins;
    const int64_t at = llround((mark->at.x - bins->first) / bins->step);
    const double before = value_at(self, series, at - 1, false);
    const double after = value_at(self, series, at + 1, false);
    const double offset = (before - after) / (2 * (before + after) - 4 * mark->at.y);

    mark->resolution = bins->step;
    if (!self->subject->request.is_windowed || !bins->unit[0] || !(fabs(offset) <= 0.5))
        return;
    mark->at.x += offset * bins->step;
    mark->resolution *= FINE_RESOLUTION;
}

/* Along lags, what matters is each series' delay. */
static void mark_extreme(struct peaks *peaks, const struct line *line, size_t trace)
{
    struct point most = {0, 0};

    for (size_t i = 0; i < line->count; i++)
        most = fabs(line->points[i].y) > fabs(most.y) ? line->points[i] : most;
    if (most.y != 0 && peaks->count < PEAKS_MOST)
        peaks->marks[peaks->count++] = (struct mark){most, trace};
}

static struct axis fit_lines(const struct profile *self, const struct trace *traces, size_t count,
                             double *scratch)
{
    const struct subject *subject = self->subject;
    const bool is_db = subject->quantity.shows_db;
    double least = INFINITY, most = -INFINITY;

    for (size_t i = 0; i < count; i++) {
        size_t shown = 0;

        for (size_t k = 0; k < traces[i].count; k++) {
            const struct point point = traces[i].points[k];

            if (isfinite(point.y) && point.x >= subject->band.low &&
                point.x <= subject->band.high) {
                most = fmax(most, point.y);
                scratch[shown++] = point.y;
            }
        }
        least = fmin(least, view_find_floor(scratch, shown, is_db));
    }
    return is_db ? view_fit_levels(&subject->request.view, least, most)
                 : view_fit_values(least, most, true);
}

static bool draw_lines(const struct profile *self, size_t group, bool is_phase, struct panel *panel)
{
    const struct subject *subject = self->subject;
    const bool is_db = subject->quantity.shows_db, is_lag = strcmp(subject->bins.unit, "s") == 0;
    const struct peak_search search = {&subject->band, is_db ? LEAST_RISE_DB : LEAST_RISE,
                                       PEAK_DEPTH_DB};
    struct trace *traces = pool_take(subject->pool, FIGURE_MAX_TRACES, sizeof *traces);
    struct peaks *peaks = pool_take(subject->pool, 1, sizeof *peaks);
    double *scratch = pool_take(subject->pool, 4 * (self->width + 2), sizeof *scratch);
    size_t members[FIGURE_MAX_TRACES] = {0}, count = 0;
    struct line line;

    if (!traces || !peaks || !scratch)
        return false;
    for (size_t i = 0; i < subject->count; i++) {
        if (subject->series[i].group != group)
            continue;
        const char *name = subject_name(subject, &subject->series[i], false);
        if (!name || !trace_line(self, i, is_phase, &line))
            return false;
        if (is_lag)
            mark_extreme(peaks, &line, count);
        else if (!is_phase)
            peaks_find(peaks, &search, count, line.crest, line.crest_count, scratch);
        traces[count] = (struct trace){subject->request.is_named && !is_phase ? name : NULL,
                                       line.points, line.count};
        members[count++] = i;
    }
    for (size_t i = 0; !is_lag && i < peaks->count; i++)
        refine(self, members[peaks->marks[i].trace], &peaks->marks[i]);
    *panel = (struct panel){
        .up = is_phase ? (struct scale){{AXIS_LINEAR, -180, 180}, "Phase", "deg", .tick_step = 90}
                       : subject_value_scale(subject, &subject->series[members[0]],
                                             fit_lines(self, traces, count, scratch)),
        .traces = traces,
        .trace_count = count,
        .marks = peaks->marks,
        .mark_count = peaks->count,
    };
    return true;
}

static bool draw_image(const struct profile *self, struct panel *panel)
{
    const struct subject *subject = self->subject;
    const struct quantity *quantity = &subject->quantity;
    const struct scale up = subject_series_scale(subject);
    const fftflow_axis series = {"", "", subject->count, up.range.low + 0.5, 1};
    struct pool *pool = subject->pool;
    const struct spans *columns =
        spans_new(&subject->bins, &subject->band, (int)self->width, quantity->shows_db, pool);
    const struct spans *rows = spans_new(&series, &up.range, (int)self->height, false, pool);
    double *column = pool_take(pool, subject->count, sizeof *column);
    double *pixels = pool_take(pool, self->height, sizeof *pixels);
    float *values = pool_take(pool, self->width * self->height, sizeof *values);

    if (!columns || !rows || !column || !pixels || !values)
        return false;
    for (size_t x = 0; x < self->width; x++) {
        for (size_t i = 0; i < subject->count; i++)
            column[i] = spans_pick(columns, x, self->means + i * subject->bins.length, 1);
        spans_apply(rows, column, 1, pixels);
        quantity_show_pixels(quantity, pixels, self->height, values + x * self->height);
    }
    const struct axis range = view_choose_colours(&subject->request.view, quantity->shows_db,
                                                  values, self->width * self->height);

    *panel = (struct panel){NULL, up, values, subject_value_scale(subject, NULL, range)};
    return true;
}

static bool finish_profile(void *chart, double seconds, struct scale *across, struct panel *panels)
{
    const struct profile *self = chart;
    const struct subject *subject = self->subject;
    bool ok = true;

    (void)seconds;
    subject_take_means(subject, self->means, self->frames);
    *across = subject_bin_scale(subject);
    if (measure_profile(subject).are_images)
        return draw_image(self, panels);
    for (size_t group = 0; ok && group < subject->group_count; group++)
        ok = draw_lines(self, group, false, panels++) &&
             (!self->phases || draw_lines(self, group, true, panels++));
    return ok;
}

const struct chart_type profile_chart = {measure_profile, open_profile, add_to_profile,
                                         finish_profile};
