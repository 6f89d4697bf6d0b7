/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "figure/lines.h"

#include <math.h>

#include "figure/ticks.h"

#define WHITE 0xFFFFFFFFU
#define GRID_INK 0xFFE4E6EAU
#define LABEL_GROUND 0xD9FFFFFFU
#define LINE_WIDTH 1.3
#define MARK_RADIUS 3.0

enum {
    LINE_HEIGHT = 16,
    LABEL_SIZE = 12,
    LABEL_GAP = 6,
    MOST_LABELS = 16,
};

/* The first few stay apart for the common kinds of colour blindness. */
static const uint32_t colours[FIGURE_MAX_TRACES] = {
    0xFF1B63B0, 0xFFD96F00, 0xFF12876A, 0xFFC22E55, 0xFF7F55C4,
    0xFF85582E, 0xFF1A9FBF, 0xFF5F666D, 0xFF8F9312, 0xFFD662B4,
};

struct area {
    const struct pen *pen;
    const struct scale *across;
    const struct panel *panel;
    struct box box;
};

/* A point far outside the panel, such as the dB of zero, is brought near. */
static struct point locate(const struct area *area, struct point point)
{
    const double x = axis_place(&area->across->range, point.x);
    const double y = axis_place(&area->panel->up.range, point.y);

    return (struct point){area->box.x + fmin(fmax(x, -8), 9) * area->box.width,
                          area->box.y + (1 - fmin(fmax(y, -1), 2)) * area->box.height};
}

static void draw_grid(const struct area *area)
{
    const struct box box = area->box;
    struct ticks ticks;

    pen_fill(area->pen, box, WHITE);
    ticks_find(&ticks, area->across, box.width, true);
    for (size_t i = 0; i < ticks.count; i++) {
        const int x = box.x + (int)(ticks.places[i] * box.width + 1e-6);

        pen_fill(area->pen, (struct box){x, box.y, 1, box.height}, GRID_INK);
    }
    ticks_find(&ticks, &area->panel->up, box.height, false);
    for (size_t i = 0; i < ticks.count; i++) {
        const int y = box.y + box.height - 1 - (int)(ticks.places[i] * box.height + 1e-6);

        pen_fill(area->pen, (struct box){box.x, y, box.width, 1}, GRID_INK);
    }
}

static void draw_trace(const struct area *area, size_t index)
{
    const struct trace *trace = &area->panel->traces[index];
    cairo_t *cairo = area->pen->cairo;

    pen_set_colour(area->pen, colours[index]);
    cairo_set_line_width(cairo, LINE_WIDTH);
    cairo_set_line_join(cairo, CAIRO_LINE_JOIN_BEVEL);
    /* With this cap, a lone point shows. */
    cairo_set_line_cap(cairo, CAIRO_LINE_CAP_ROUND);
    for (size_t i = 0; i < trace->count; i++) {
        const struct point at = locate(area, trace->points[i]);

        if (isnan(trace->points[i].y)) {
            cairo_new_sub_path(cairo);
            continue;
        }
        if (!cairo_has_current_point(cairo))
            cairo_move_to(cairo, at.x, at.y);
        cairo_line_to(cairo, at.x, at.y);
    }
    cairo_stroke(cairo);
}

static bool overlap(struct box a, struct box b)
{
    return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height &&
           b.y < a.y + a.height;
}

static bool is_free(const struct area *area, struct box label, const struct box *taken,
                    size_t count)
{
    const struct box box = area->box;

    for (size_t i = 0; i < count; i++)
        if (overlap(label, taken[i]))
            return false;
    for (size_t i = 0; i < area->panel->mark_count; i++) {
        const struct point at = locate(area, area->panel->marks[i].at);

        if (overlap(label, (struct box){(int)at.x - 2, (int)at.y - 2, 4, 4}))
            return false;
    }
    return label.x >= box.x && label.x + label.width <= box.x + box.width && label.y >= box.y &&
           label.y + label.height <= box.y + box.height;
}

/* Tries above the peak, then on either side of it, and then further off. */
static bool place_label(const struct area *area, struct point at, struct box *label,
                        const struct box *taken, size_t count)
{
    static const struct {
        int side, lines_up;
    } places[] = {{0, 1}, {1, 0},  {-1, 0},  {1, 1},  {-1, 1},
                  {0, 2}, {1, -1}, {-1, -1}, {1, -2}, {-1, -2}};

    for (size_t i = 0; i < sizeof places / sizeof places[0]; i++) {
        label->x = (int)at.x - label->width / 2 + places[i].side * (label->width / 2 + LABEL_GAP);
        label->y = (int)at.y - label->height / 2 - places[i].lines_up * label->height;
        if (is_free(area, *label, taken, count))
            return true;
    }
    return false;
}

static void draw_marks(const struct area *area)
{
    const struct pen *pen = area->pen;
    struct box taken[MOST_LABELS];
    size_t count = 0;

    for (size_t i = 0; i < area->panel->mark_count && count < MOST_LABELS; i++) {
        const struct mark *mark = &area->panel->marks[i];
        const struct point at = locate(area, mark->at);
        const uint32_t colour = colours[mark->trace];
        char text[TICKS_LABEL_SIZE];

        pen_set_colour(pen, colour);
        cairo_arc(pen->cairo, at.x, at.y, MARK_RADIUS, 0, 2 * M_PI);
        cairo_fill(pen->cairo);
        ticks_describe(mark->at.x, area->across->unit, mark->resolution, text);

        struct box label = {.width = (int)pen_measure(pen, text, LABEL_SIZE) + LABEL_GAP,
                            .height = LABEL_SIZE + 2};
        if (!place_label(area, at, &label, taken, count))
            continue;
        taken[count++] = label;
        pen_fill(pen, label, LABEL_GROUND);
        pen_write(pen, label.x + label.width / 2.0, label.y + label.height / 2.0,
                  (struct text_style){ALIGN_CENTRE, .size = LABEL_SIZE, .colour = colour}, text);
    }
}

static void draw_legend(const struct area *area, struct box side)
{
    const struct panel *panel = area->panel;
    const double spacing =
        fmin(LINE_HEIGHT + 2, (double)area->box.height / (double)panel->trace_count);

    for (size_t i = 0; i < panel->trace_count; i++) {
        const int y = area->box.y + (int)(((double)i + 0.5) * spacing);

        if (!panel->traces[i].name)
            continue;
        pen_fill(area->pen, (struct box){side.x, y - 1, LAYOUT_SAMPLE_WIDTH - LABEL_GAP, 3},
                 colours[i]);
        pen_write(area->pen, side.x + LAYOUT_SAMPLE_WIDTH, y,
                  (struct text_style){.room = side.width - LAYOUT_SAMPLE_WIDTH},
                  panel->traces[i].name);
    }
}

void lines_draw(const struct pen *pen, const struct layout *layout, int panel)
{
    const struct area area = {pen, &layout->figure->across, &layout->figure->panels[panel],
                              layout_panel(layout, panel)};

    cairo_save(pen->cairo);
    cairo_rectangle(pen->cairo, area.box.x, area.box.y, area.box.width, area.box.height);
    cairo_clip(pen->cairo);
    draw_grid(&area);
    for (size_t i = 0; i < area.panel->trace_count; i++)
        draw_trace(&area, i);
    draw_marks(&area);
    cairo_restore(pen->cairo);
    draw_legend(&area, layout->side);
}
