/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "figure/layout.h"

#include <math.h>
#include <string.h>

#include "figure/ticks.h"

enum {
    LEAST_MARGIN = 76,
    TOP_MARGIN = 44,
    BOTTOM_MARGIN = 56,
    END_MARGIN = 30, /* on the right of lines, for half of the last tick's label */
    PANEL_GAP = 18,
    NAME_WIDTH = 14,
    SIDE_GAP = 18,
    BAR_WIDTH = 16,
    MOST_LEGEND_WIDTH = 240,
    TICK_LENGTH = 5,
    LABEL_GAP = TICK_LENGTH + 5,
    EDGE_GAP = 20, /* from the picture's edge to the middle of an axis's name */
    LINE_HEIGHT = 16,
    TITLE_SIZE = 15,
    TEXT_SIZE = 512,
};

#define LIGHT_INK 0xA6000000U

static const struct scale *scale_of(const struct figure *figure, int panel, bool of_colours)
{
    return of_colours ? &figure->panels[panel].colours : &figure->panels[panel].up;
}

/* Gives the panel after those from `first` on whose scales have one label. */
static int end_of_run(const struct figure *figure, int first, bool of_colours)
{
    const struct scale *scale = scale_of(figure, first, of_colours);
    int end = first + 1;

    while (end < figure->panel_count &&
           strcmp(scale_of(figure, end, of_colours)->name, scale->name) == 0 &&
           strcmp(scale_of(figure, end, of_colours)->unit, scale->unit) == 0)
        end++;
    return end;
}

static int height_of(const struct figure *figure, int panels)
{
    return panels * (figure->height + PANEL_GAP) - PANEL_GAP;
}

/* The room that the ticks' labels and the name of an upright scale take. */
static int measure_margin(const struct pen *pen, const struct figure *figure, bool of_colours)
{
    double widest = 0;
    struct ticks ticks;

    for (int first = 0, end = 0; first < figure->panel_count; first = end) {
        end = end_of_run(figure, first, of_colours);
        ticks_find(&ticks, scale_of(figure, first, of_colours),
                   height_of(figure, of_colours ? end - first : 1), false);
        for (size_t i = 0; i < ticks.count; i++)
            widest = fmax(widest, pen_measure(pen, ticks.labels[i], PEN_FONT_SIZE));
    }
    return (int)fmax(LEAST_MARGIN, widest + LABEL_GAP + 2 * EDGE_GAP);
}

static int measure_legends(const struct pen *pen, const struct figure *figure)
{
    double widest = 0;

    for (int i = 0; i < figure->panel_count; i++) {
        for (size_t k = 0; k < figure->panels[i].trace_count; k++) {
            const char *name = figure->panels[i].traces[k].name;

            if (name)
                widest = fmax(widest, LAYOUT_SAMPLE_WIDTH + pen_measure(pen, name, PEN_FONT_SIZE));
        }
    }
    return (int)ceil(fmin(widest, MOST_LEGEND_WIDTH));
}

struct layout layout_plan(const struct pen *pen, const struct figure *figure)
{
    const bool is_image = figure->panels[0].values != NULL;
    const struct figure *below = figure->below;
    const int left = (int)fmax(measure_margin(pen, figure, false),
                               below ? measure_margin(pen, below, false) : 0);
    const int more = below ? PANEL_GAP + height_of(below, below->panel_count) + BOTTOM_MARGIN : 0;
    const struct box panels = {left, TOP_MARGIN, figure->width,
                               height_of(figure, figure->panel_count)};
    const struct box side = {
        panels.x + panels.width + (figure->panels[0].name ? NAME_WIDTH : 0) + SIDE_GAP, panels.y,
        is_image ? BAR_WIDTH : measure_legends(pen, figure), panels.height};
    const int margin = is_image ? measure_margin(pen, figure, true) : END_MARGIN - SIDE_GAP;

    return (struct layout){figure, side.x + side.width + margin,
                           TOP_MARGIN + panels.height + BOTTOM_MARGIN + more, panels, side};
}

struct layout layout_below(const struct layout *layout)
{
    struct layout lower = *layout;

    lower.figure = layout->figure->below;
    lower.side.y = lower.panels.y += layout->panels.height + BOTTOM_MARGIN + PANEL_GAP;
    lower.side.height = lower.panels.height = height_of(lower.figure, lower.figure->panel_count);
    return lower;
}

struct box layout_panel(const struct layout *layout, int index)
{
    const int height = layout->figure->height;

    return (struct box){layout->panels.x, layout->panels.y + index * (height + PANEL_GAP),
                        layout->panels.width, height};
}

int layout_colour_bar(const struct layout *layout, int first, struct box *bar)
{
    const int end = end_of_run(layout->figure, first, true);

    *bar = (struct box){layout->side.x, layout_panel(layout, first).y, layout->side.width,
                        height_of(layout->figure, end - first)};
    return end;
}

/* The box's own pixels are painted over it. */
static void draw_frame(const struct pen *pen, struct box box)
{
    pen_fill(pen, (struct box){box.x - 1, box.y - 1, box.width + 2, box.height + 2}, PEN_BLACK);
}

/* The pixel that holds a place, or the frame at either end. */
static int pixel_at(double place, int size)
{
    return place < 1e-9 ? -1 : (int)floor(place * size + 1e-6);
}

static void join_label(const char *name, const char *unit, char text[TEXT_SIZE])
{
    /* A unit that is cut could end in half a character. */
    if (!unit[0] || snprintf(text, TEXT_SIZE, "%s (%s)", name, unit) >= TEXT_SIZE)
        snprintf(text, TEXT_SIZE, "%s", name);
}

/* Where there is little room, the unit gets a line of its own. */
static void draw_upright_label(const struct pen *pen, int x, int top, int height, const char *name,
                               const char *unit)
{
    const struct text_style style = {ALIGN_CENTRE, true, .room = height + PANEL_GAP / 2.0};
    const double y = top + height / 2.0;
    char text[TEXT_SIZE];

    join_label(name, unit, text);
    if (!unit[0] || pen_measure(pen, text, PEN_FONT_SIZE) <= style.room) {
        pen_write(pen, x, y, style, text);
        return;
    }
    pen_write(pen, x - LINE_HEIGHT / 2.0, y, style, name);
    pen_write(pen, x + LINE_HEIGHT / 2.0, y, style, unit);
}

static void draw_upright_ticks(const struct pen *pen, const struct ticks *ticks, struct box box,
                               bool on_right)
{
    const int edge = on_right ? box.x + box.width : box.x;

    for (size_t i = 0; i < ticks->count; i++) {
        const int y = box.y + box.height - 1 - pixel_at(ticks->places[i], box.height);

        pen_fill(pen, (struct box){on_right ? edge : edge - TICK_LENGTH, y, TICK_LENGTH, 1},
                 PEN_BLACK);
        pen_write(pen, edge + (on_right ? LABEL_GAP : -LABEL_GAP), y,
                  (struct text_style){on_right ? ALIGN_LEFT : ALIGN_RIGHT}, ticks->labels[i]);
    }
}

static void draw_upright_axes(const struct pen *pen, const struct layout *layout)
{
    const struct figure *figure = layout->figure;
    struct ticks ticks;

    for (int first = 0, end = 0; first < figure->panel_count; first = end) {
        const struct scale *scale = &figure->panels[first].up;

        end = end_of_run(figure, first, false);
        ticks_find(&ticks, scale, figure->height, false);
        for (int i = first; i < end; i++)
            draw_upright_ticks(pen, &ticks, layout_panel(layout, i), false);
        draw_upright_label(pen, EDGE_GAP, layout_panel(layout, first).y,
                           height_of(figure, end - first), scale->name, ticks.unit);
    }
}

static void draw_colour_bars(const struct pen *pen, const struct layout *layout)
{
    struct ticks ticks;
    struct box bar;

    for (int first = 0, end = 0; first < layout->figure->panel_count; first = end) {
        const struct scale *scale = &layout->figure->panels[first].colours;

        end = layout_colour_bar(layout, first, &bar);
        ticks_find(&ticks, scale, bar.height, false);
        draw_frame(pen, bar);
        draw_upright_ticks(pen, &ticks, bar, true);
        draw_upright_label(pen, layout->width - EDGE_GAP, bar.y, bar.height, scale->name,
                           ticks.unit);
    }
}

static void draw_axis_across(const struct pen *pen, const struct layout *layout)
{
    const struct figure *figure = layout->figure;
    const struct text_style centred = {ALIGN_CENTRE};
    const struct box all = layout->panels;
    struct ticks ticks;
    char text[TEXT_SIZE];

    ticks_find(&ticks, &figure->across, all.width, true);
    for (size_t i = 0; i < ticks.count; i++) {
        const int x = all.x + pixel_at(ticks.places[i], all.width);

        for (int panel = 0; panel < figure->panel_count; panel++)
            pen_fill(
                pen,
                (struct box){x, layout_panel(layout, panel).y + figure->height, 1, TICK_LENGTH},
                PEN_BLACK);
        pen_write(pen, x, all.y + all.height + LABEL_GAP + PEN_FONT_SIZE / 2.0, centred,
                  ticks.labels[i]);
    }
    join_label(figure->across.name, ticks.unit, text);
    pen_write(pen, all.x + all.width / 2.0, all.y + all.height + BOTTOM_MARGIN - EDGE_GAP, centred,
              text);
}

/* The details give way to a long title. */
static void draw_heading(const struct pen *pen, const struct layout *layout)
{
    const struct figure *figure = layout->figure;
    const struct box panels = layout->panels;
    const double y = TOP_MARGIN / 2.0;
    const double room = panels.width - pen_measure(pen, figure->title, TITLE_SIZE) - EDGE_GAP;
    char rate[TICKS_LABEL_SIZE] = "", details[TEXT_SIZE];

    if (figure->rate > 0)
        ticks_describe(figure->rate, "Hz", 0, rate);
    snprintf(details, sizeof details, "%s%s", rate, figure->details);
    pen_write(pen, panels.x, y,
              (struct text_style){.size = TITLE_SIZE, .room = layout->width - panels.x},
              figure->title);
    if (pen_measure(pen, details, PEN_FONT_SIZE) <= room)
        pen_write(pen, panels.x + panels.width, y,
                  (struct text_style){ALIGN_RIGHT, .colour = LIGHT_INK}, details);
}

void layout_draw(const struct pen *pen, const struct layout *layout)
{
    const struct figure *figure = layout->figure;

    for (int i = 0; i < figure->panel_count; i++) {
        const struct box box = layout_panel(layout, i);

        draw_frame(pen, box);
        if (figure->panels[i].name)
            draw_upright_label(pen, box.x + box.width + NAME_WIDTH, box.y, box.height,
                               figure->panels[i].name, "");
    }
    draw_axis_across(pen, layout);
    draw_upright_axes(pen, layout);
    if (figure->panels[0].values)
        draw_colour_bars(pen, layout);
    if (layout->panels.y == TOP_MARGIN)
        draw_heading(pen, layout);
}
