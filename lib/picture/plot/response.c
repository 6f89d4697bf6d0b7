/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plot/response.h"

#include <math.h>
#include <stdio.h>

/* In dB. The times shown hold all the energy but this much, at either end. */
#define UNSEEN_ENERGY (-60)
#define LEAST_FRAMES 16
/* A group delay runs wild beside each zero, so this share of its values may leave the panel. */
#define WILD_SHARE 0.005
#define PANEL_HEIGHT 220

static const struct scale scales[RESPONSE_KINDS] = {
    [FFTFLOW_RESPONSE_MAGNITUDE] = {.name = "Magnitude", .unit = "dB"},
    [FFTFLOW_RESPONSE_PHASE] = {{AXIS_LINEAR, -180, 180}, "Phase", "deg", .tick_step = 90},
    [FFTFLOW_RESPONSE_GROUP_DELAY] = {.name = "Group delay", .unit = "s"},
    [FFTFLOW_RESPONSE_IMPULSE] = {.name = "Impulse", .unit = ""},
    [FFTFLOW_RESPONSE_DECAY] = {{AXIS_LINEAR, UNSEEN_ENERGY, 5}, "Decay", "dB"},
};

static double cell(const fftflow_array_info *table, uint64_t row, uint64_t column)
{
    return ((const double *)table->data)[row * table->shape[1] + column];
}

/* The rows within the axis, and one more on each side. */
struct rows {
    uint64_t first, end;
};

static struct rows find_rows(const fftflow_array_info *table, const struct axis *across)
{
    struct rows rows = {0, table->shape[0]};

    while (rows.first + 1 < rows.end && cell(table, rows.first + 1, 0) <= across->low)
        rows.first++;
    while (rows.end > rows.first + 1 && cell(table, rows.end - 2, 0) >= across->high)
        rows.end--;
    return rows;
}

/* Each `stride` rows give their least and their greatest value, in the order that they come in. */
static bool make_trace(const fftflow_array_info *table, uint64_t column, struct rows rows,
                       uint64_t stride, bool wraps, struct pool *pool, struct trace *trace)
{
    struct point *points =
        pool_take(pool, 2 * ((rows.end - rows.first) / stride + 1), sizeof *points);

    trace->points = points;
    for (uint64_t first = rows.first; points && first < rows.end; first += stride) {
        uint64_t low = first, high = first;

        for (uint64_t row = first; row < first + stride && row < rows.end; row++) {
            low = cell(table, row, column) < cell(table, low, column) ? row : low;
            high = cell(table, row, column) > cell(table, high, column) ? row : high;
        }
        const uint64_t ends[] = {low < high ? low : high, low < high ? high : low};

        if (wraps && first > rows.first &&
            fabs(cell(table, first, column) - cell(table, first - 1, column)) > 180)
            points[trace->count++] = (struct point){cell(table, first, 0), NAN};
        for (int i = 0; i <= (low != high); i++)
            points[trace->count++] =
                (struct point){cell(table, ends[i], 0), cell(table, ends[i], column)};
    }
    return points != NULL;
}

static bool fit_scale(const struct view_request *view, int kind, struct pool *pool,
                      struct panel *panel)
{
    size_t count = 0;

    for (size_t i = 0; i < panel->trace_count; i++)
        count += panel->traces[i].count;

    double *values = pool_take(pool, count + 1, sizeof *values);
    if (!values)
        return false;
    count = 0;
    for (size_t i = 0; i < panel->trace_count; i++)
        for (size_t k = 0; k < panel->traces[i].count; k++)
            if (!isnan(panel->traces[i].points[k].y))
                values[count++] = panel->traces[i].points[k].y;

    /* This sorts them too. */
    const double least = view_find_floor(values, count, kind == FFTFLOW_RESPONSE_MAGNITUDE);
    const double most = values[count ? count - 1 : 0];
    const size_t wild = (size_t)(WILD_SHARE * (double)count);

    if (kind == FFTFLOW_RESPONSE_MAGNITUDE)
        panel->up.range = view_fit_levels(view, least, most);
    else if (kind == FFTFLOW_RESPONSE_IMPULSE)
        panel->up.range = view_fit_values(least, most, false);
    else if (kind == FFTFLOW_RESPONSE_GROUP_DELAY)
        panel->up.range = view_fit_values(fmin(values[wild], 0),
                                          fmax(values[count ? count - 1 - wild : 0], 0), true);
    return true;
}

static bool make_panel(const struct response_request *request, int kind,
                       const struct figure *figure, struct pool *pool, struct panel *panel)
{
    const fftflow_array_info *table = request->tables[kind];
    const size_t channels = table->shape[1] - 1;
    const struct rows rows = find_rows(table, &figure->across.range);
    const uint64_t stride =
        response_goes_by_hz(kind) ? 1 : (rows.end - rows.first) / (2 * (uint64_t)figure->width) + 1;
    struct trace *traces = pool_take(pool, channels, sizeof *traces);

    *panel = (struct panel){.up = scales[kind], .traces = traces, .trace_count = channels};
    for (size_t i = 0; traces && i < channels; i++) {
        if (!make_trace(table, i + 1, rows, stride, kind == FFTFLOW_RESPONSE_PHASE, pool,
                        &traces[i]))
            return false;
        if (channels > 1 && !(traces[i].name = pool_print(pool, "Channel %zu", i + 1)))
            return false;
    }
    return traces && fit_scale(&request->view, kind, pool, panel);
}

static struct axis choose_times(const fftflow_array_info *decay)
{
    const double begun = 10 * log10(1 - pow(10, UNSEEN_ENERGY / 10.0));
    const double period = decay->shape[0] > 1 ? cell(decay, 1, 0) : 1;
    uint64_t first = decay->shape[0], end = 0;

    for (uint64_t row = 0; row < decay->shape[0]; row++) {
        for (uint64_t column = 1; column < decay->shape[1]; column++) {
            if (row < first && cell(decay, row, column) < begun && cell(decay, 0, column) == 0)
                first = row;
            if (cell(decay, row, column) > UNSEEN_ENERGY)
                end = row + 1;
        }
    }
    first = first < end ? first : 0;

    const double span = fmax((double)(end - first), LEAST_FRAMES);
    return (struct axis){AXIS_LINEAR, ((double)first - 1 - span / 50) * period,
                         ((double)first + span * 1.02) * period};
}

static bool choose_band(const struct view_request *view, const fftflow_array_info *table,
                        struct axis *band, char error[VIEW_ERROR_SIZE])
{
    const double nyquist = cell(table, table->shape[0] - 1, 0);
    const double high = isnan(view->fmax) ? nyquist : view->fmax;
    const double low = view->axis == AXIS_LOG ? fmin(2 * cell(table, 0, 0), high / 4) : 0;

    *band = (struct axis){view->axis, isnan(view->fmin) ? low : view->fmin, high};
    snprintf(error, VIEW_ERROR_SIZE, "--fmin and --fmax must span a part of its 0 to %.10g Hz",
             nyquist);
    return band->low >= 0 && band->low < high && high <= nyquist &&
           (view->axis != AXIS_LOG || band->low > 0);
}

/* Gives a figure, whose size and axis across are set, the panels of one of the two domains. */
static bool add_panels(const struct response_request *request, bool by_hz, struct pool *pool,
                       struct figure *figure)
{
    struct panel *panels = pool_take(pool, RESPONSE_KINDS, sizeof *panels);

    figure->panels = panels;
    for (int kind = 0; panels && kind < RESPONSE_KINDS; kind++)
        if (request->tables[kind] && response_goes_by_hz(kind) == by_hz &&
            !make_panel(request, kind, figure, pool, &panels[figure->panel_count++]))
            return false;
    return panels != NULL;
}

fftflow_status response_plot(const struct response_request *request, struct pool *pool,
                             struct figure *figure, char error[VIEW_ERROR_SIZE])
{
    const struct view_request *view = &request->view;
    const fftflow_array_info *by_hz = NULL;
    struct figure *times = pool_take(pool, 1, sizeof *times);
    int count = 0;

    for (int kind = 0; kind < RESPONSE_KINDS; kind++) {
        count += request->tables[kind] != NULL;
        by_hz = request->tables[kind] && response_goes_by_hz(kind) ? request->tables[kind] : by_hz;
    }
    *figure = (struct figure){
        .title = "",
        .details = "",
        .width = view_choose_width(view),
        .height = isnan(view->height) && count > 2 ? PANEL_HEIGHT
                                                   : view_choose_height(view, (size_t)count, false),
        .across = {.name = "Frequency", .unit = "Hz"},
    };
    if (request->decay->shape[1] - 1 > FIGURE_MAX_TRACES ||
        count * figure->height > FIGURE_MAX_ROWS) {
        snprintf(error, VIEW_ERROR_SIZE, "a picture holds up to %d channels and %d rows of pixels",
                 FIGURE_MAX_TRACES, FIGURE_MAX_ROWS);
        return FFTFLOW_ERROR_DATA;
    }
    if (by_hz && !choose_band(view, by_hz, &figure->across.range, error))
        return FFTFLOW_ERROR_DATA;
    if (times) {
        *times = *figure;
        times->across = (struct scale){choose_times(request->decay), "Time", "s"};
    }
    if (!times || !add_panels(request, true, pool, figure) ||
        !add_panels(request, false, pool, times)) {
        snprintf(error, VIEW_ERROR_SIZE, "out of memory");
        return FFTFLOW_ERROR_MEMORY;
    }
    if (!by_hz)
        *figure = *times;
    else if (times->panel_count > 0)
        figure->below = times;
    return FFTFLOW_OK;
}
