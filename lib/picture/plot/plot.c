/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plot/plot.h"

#include <stdio.h>
#include <stdlib.h>

#include "plot/chart.h"

struct plot {
    struct pool pool;
    struct subject subject;
    struct figure figure;
    const struct chart_type *type;
    void *chart;
};

static const struct chart_type *choose_chart(const struct subject *subject)
{
    const struct plot_request *request = &subject->request;

    if (request->shape.axis_count == 1)
        return &waveform_chart;
    if (request->is_spectrogram ||
        (request->shape.period.num > 0 && subject->count <= CHART_MAX_PANELS))
        return &waterfall_chart;
    return &profile_chart;
}

static fftflow_status open_chart(struct plot *plot, char error[VIEW_ERROR_SIZE])
{
    struct subject *subject = &plot->subject;
    const struct view_request *view = &subject->request.view;
    struct figure *figure = &plot->figure;

    if (!view_choose_band(view, &subject->bins, &subject->band, error))
        return FFTFLOW_ERROR_DATA;
    plot->type = choose_chart(subject);

    const struct chart_size size = plot->type->measure(subject);
    figure->panel_count = (int)size.panels;
    figure->width = view_choose_width(view);
    figure->height = view_choose_height(view, size.panels, size.are_images);
    if (size.panels * (size_t)figure->height > FIGURE_MAX_ROWS) {
        snprintf(error, VIEW_ERROR_SIZE, "%zu panels of %d rows are over the limit of %d rows",
                 size.panels, figure->height, FIGURE_MAX_ROWS);
        return FFTFLOW_ERROR_INVALID;
    }
    plot->chart = plot->type->open(subject, figure);
    return plot->chart ? FFTFLOW_OK : FFTFLOW_ERROR_MEMORY;
}

fftflow_status plot_new(const struct plot_request *request, struct plot **plot,
                        char error[VIEW_ERROR_SIZE])
{
    struct plot *made = calloc(1, sizeof *made);

    snprintf(error, VIEW_ERROR_SIZE, "out of memory");
    const fftflow_status status = made && subject_init(&made->subject, request, &made->pool)
                                      ? open_chart(made, error)
                                      : FFTFLOW_ERROR_MEMORY;

    if (status != FFTFLOW_OK)
        plot_free(made);
    *plot = status == FFTFLOW_OK ? made : NULL;
    return status;
}

void plot_free(struct plot *plot)
{
    if (plot)
        pool_clear(&plot->pool);
    free(plot);
}

void plot_add(struct plot *plot, const void *data, uint64_t frames)
{
    for (uint64_t i = 0; i < frames; i++)
        plot->type->add(plot->chart, (const char *)data + i * plot->subject.frame_size);
}

bool plot_averages_frames(const struct plot *plot)
{
    return plot->type == &profile_chart && plot->subject.period > 0;
}

bool plot_finish(struct plot *plot, double seconds, struct figure *figure)
{
    struct panel *panels = pool_take(&plot->pool, (size_t)plot->figure.panel_count, sizeof *panels);

    *figure = plot->figure;
    figure->panels = panels;
    return panels && plot->type->finish(plot->chart, seconds, &figure->across, panels);
}
