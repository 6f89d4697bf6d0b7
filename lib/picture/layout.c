/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "layout.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>

enum {
    LEFT_MARGIN = 84,
    RIGHT_MARGIN = 76,
    TOP_MARGIN = 44,
    BOTTOM_MARGIN = 56,
    PANEL_GAP = 18,
    NAME_WIDTH = 14,
    SCALE_GAP = 18,
    SCALE_WIDTH = 16,
    TICK_LENGTH = 5,
    LABEL_GAP = TICK_LENGTH + 5,
    EDGE_GAP = 18, /* from the picture's edge to the middle of an axis's name */
    TICK_GAP_ACROSS = 70,
    TICK_GAP_UP = 26,
    FONT_SIZE = 13,
    TITLE_SIZE = 15,
};

#define LIGHT_INK 0.65
#define DIGIT_HEIGHT 0.72 /* of the font's size */

typedef enum alignment {
    LEFT,
    CENTRE,
    RIGHT
} alignment;

struct unit {
    const char *name;
    double size;
    double from; /* the least value that it suits */
};

/* Labels are ASCII, which is all that cairo can draw on a machine with no fonts. */
static const struct unit time_units[] = {
    {"d", 86400, 432000}, {"h", 3600, 18000}, {"min", 60, 300}, {"s", 1, 1},
    {"ms", 1e-3, 1e-3},   {"us", 1e-6, 1e-6}, {"ns", 1e-9, 0},
};
static const struct unit prefixes[] = {
    {"G", 1e9, 1e9}, {"M", 1e6, 1e6},   {"k", 1e3, 1e3},
    {"", 1, 0.1},    {"m", 1e-3, 1e-4}, {"u", 1e-6, 0},
};

static const struct unit *unit_for(const struct unit *units, double value)
{
    while (fabs(value) < units->from)
        units++;
    return units;
}

struct layout layout_plan(const struct figure *figure)
{
    const int height = figure->panel_count * (figure->height + PANEL_GAP) - PANEL_GAP;
    const int scale_x =
        LEFT_MARGIN + figure->width + (figure->channels ? NAME_WIDTH : 0) + SCALE_GAP;

    return (struct layout){
        .width = scale_x + SCALE_WIDTH + RIGHT_MARGIN,
        .height = TOP_MARGIN + height + BOTTOM_MARGIN,
        .panels = {LEFT_MARGIN, TOP_MARGIN, figure->width, height},
        .scale = {scale_x, TOP_MARGIN, SCALE_WIDTH, height},
    };
}

struct box layout_panel(const struct figure *figure, const struct layout *layout, int index)
{
    return (struct box){layout->panels.x, layout->panels.y + index * (figure->height + PANEL_GAP),
                        figure->width, figure->height};
}

static double text_width(cairo_t *cairo, const char *text)
{
    cairo_text_extents_t extents;

    cairo_text_extents(cairo, text, &extents);
    return extents.x_advance;
}

/* `y` is at the middle of a digit's height. */
static void draw_text(cairo_t *cairo, double x, double y, alignment align, const char *text)
{
    cairo_move_to(cairo, round(x - text_width(cairo, text) * align / RIGHT),
                  round(y + FONT_SIZE * DIGIT_HEIGHT / 2));
    cairo_show_text(cairo, text);
}

static void draw_upright_text(cairo_t *cairo, int x, struct box beside, const char *text)
{
    cairo_save(cairo);
    cairo_translate(cairo, x, round(beside.y + beside.height / 2.0));
    cairo_rotate(cairo, -M_PI / 2);
    draw_text(cairo, 0, 0, CENTRE, text);
    cairo_restore(cairo);
}

static void draw_number(cairo_t *cairo, double x, double y, alignment align, double value,
                        const char *suffix)
{
    char text[48];

    snprintf(text, sizeof text, "%s%.9g%s", value < 0 ? "-" : "", fabs(value), suffix);
    draw_text(cairo, x, y, align, text);
}

static void fill(cairo_t *cairo, double x, double y, double width, double height)
{
    cairo_rectangle(cairo, x, y, width, height);
    cairo_fill(cairo);
}

/* The box's own pixels are painted over it. */
static void draw_frame(cairo_t *cairo, struct box box)
{
    fill(cairo, box.x - 1, box.y - 1, box.width + 2, box.height + 2);
}

/* The pixel that holds a place, or the frame at either end. */
static double pixel_at(double place, int size)
{
    return place < 1e-9 ? -1 : floor(place * size + 1e-6);
}

static double row_at(const struct axis *axis, struct box box, double value)
{
    return box.y + box.height - 1 - pixel_at(axis_place(axis, value), box.height);
}

static void draw_time_axis(cairo_t *cairo, const struct figure *figure, const struct layout *layout)
{
    const struct unit *unit = unit_for(time_units, figure->seconds);
    const struct axis axis = {AXIS_LINEAR, 0, figure->seconds / unit->size};
    const struct box all = layout->panels;
    double ticks[AXIS_MAX_TICKS];
    const size_t count = axis_ticks(&axis, (double)TICK_GAP_ACROSS / all.width, ticks);
    char name[32];

    for (size_t i = 0; i < count; i++) {
        const double x = all.x + pixel_at(axis_place(&axis, ticks[i]), all.width);

        for (int panel = 0; panel < figure->panel_count; panel++)
            fill(cairo, x, layout_panel(figure, layout, panel).y + figure->height, 1, TICK_LENGTH);
        draw_number(cairo, x, all.y + all.height + LABEL_GAP + FONT_SIZE / 2.0, CENTRE, ticks[i],
                    "");
    }
    snprintf(name, sizeof name, "Time (%s)", unit->name);
    draw_text(cairo, all.x + all.width / 2.0, layout->height - EDGE_GAP, CENTRE, name);
}

/* A linear axis has one unit. On the others, each label has its own prefix. */
static void draw_frequency_axis(cairo_t *cairo, const struct figure *figure,
                                const struct layout *layout)
{
    const struct axis *axis = &figure->frequency;
    const bool is_linear = axis->kind == AXIS_LINEAR;
    const struct unit *shared = unit_for(prefixes, is_linear ? fmax(-axis->low, axis->high) : 1);
    double ticks[AXIS_MAX_TICKS];
    const size_t count = axis_ticks(axis, fmax((double)TICK_GAP_UP / figure->height, 0.06), ticks);
    char name[32];

    for (int panel = 0; panel < figure->panel_count; panel++) {
        const struct box box = layout_panel(figure, layout, panel);

        for (size_t i = 0; i < count; i++) {
            const struct unit *unit =
                is_linear || ticks[i] == 0 ? shared : unit_for(prefixes, ticks[i]);
            const double y = row_at(axis, box, ticks[i]);

            fill(cairo, box.x - TICK_LENGTH, y, TICK_LENGTH, 1);
            draw_number(cairo, box.x - LABEL_GAP, y, RIGHT, ticks[i] / unit->size,
                        is_linear ? "" : unit->name);
        }
    }
    snprintf(name, sizeof name, "Frequency (%sHz)", shared->name);
    draw_upright_text(cairo, EDGE_GAP, layout->panels, name);
}

static void draw_scale(cairo_t *cairo, const struct figure *figure, const struct layout *layout)
{
    const struct box box = layout->scale;
    double ticks[AXIS_MAX_TICKS];
    const size_t count =
        axis_ticks(&figure->level, fmax((double)TICK_GAP_UP / box.height, 0.08), ticks);
    char name[32];

    draw_frame(cairo, box);
    for (size_t i = 0; i < count; i++) {
        const double y = row_at(&figure->level, box, ticks[i]);

        fill(cairo, box.x + box.width, y, TICK_LENGTH, 1);
        draw_number(cairo, box.x + box.width + LABEL_GAP, y, LEFT, ticks[i], "");
    }
    snprintf(name, sizeof name, "Level (%s)", figure->level_unit);
    draw_upright_text(cairo, layout->width - EDGE_GAP, box, name);
}

/* The details give way to a long title. */
static void draw_heading(cairo_t *cairo, const struct figure *figure, struct box panels)
{
    const double y = TOP_MARGIN / 2.0;
    const struct unit *unit = unit_for(prefixes, figure->rate);
    char details[160];

    snprintf(details, sizeof details, "%.6g %sHz%s", figure->rate / unit->size, unit->name,
             figure->details);
    cairo_set_font_size(cairo, TITLE_SIZE);
    const double room = panels.width - text_width(cairo, figure->title) - EDGE_GAP;
    draw_text(cairo, panels.x, y, LEFT, figure->title);
    cairo_set_font_size(cairo, FONT_SIZE);
    cairo_set_source_rgba(cairo, 0, 0, 0, LIGHT_INK);
    if (text_width(cairo, details) <= room)
        draw_text(cairo, panels.x + panels.width, y, RIGHT, details);
}

void layout_choose_font(cairo_t *cairo)
{
    cairo_select_font_face(cairo, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(cairo, FONT_SIZE);
}

void layout_draw(cairo_t *cairo, const struct figure *figure, const struct layout *layout)
{
    layout_choose_font(cairo);
    for (int panel = 0; panel < figure->panel_count; panel++) {
        const struct box box = layout_panel(figure, layout, panel);
        char name[32];

        draw_frame(cairo, box);
        if (!figure->channels)
            continue;
        snprintf(name, sizeof name, "%s%u",
                 box.height < 4 * FONT_SIZE   ? ""
                 : box.height < 8 * FONT_SIZE ? "Ch "
                                              : "Channel ",
                 (unsigned)figure->channels[panel] + 1);
        draw_upright_text(cairo, box.x + box.width + NAME_WIDTH, box, name);
    }
    draw_time_axis(cairo, figure, layout);
    draw_frequency_axis(cairo, figure, layout);
    draw_scale(cairo, figure, layout);
    draw_heading(cairo, figure, layout->panels);
}
