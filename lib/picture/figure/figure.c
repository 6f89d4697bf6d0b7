/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The module's entry: it chooses cairo's surface, and makes the file's bytes of it. */
#include <cairo-svg.h>
#include <stdlib.h>
#include <string.h>

#include "colours.h"
#include "figure/indexed_png.h"
#include "figure/lines.h"

#define SVG_END "</svg>"

/* Takes the surface over. */
static struct pen open_pen(cairo_surface_t *surface)
{
    const struct pen pen = {cairo_create(surface)};

    cairo_surface_destroy(surface);
    return pen;
}

static cairo_status_t close_pen(const struct pen *pen)
{
    const cairo_status_t status = cairo_status(pen->cairo);

    cairo_destroy(pen->cairo);
    return status;
}

/* Stretches `columns` of values over the box. */
static void draw_image(const struct pen *pen, struct box box, const float *values, int columns,
                       const struct axis *range)
{
    cairo_surface_t *image = cairo_image_surface_create(CAIRO_FORMAT_RGB24, box.width, box.height);
    uint32_t *pixels = (uint32_t *)cairo_image_surface_get_data(image);
    uint32_t colours[COLOUR_COUNT];

    colours_fill(colours);
    for (ptrdiff_t y = 0; pixels && y < box.height; y++) {
        for (ptrdiff_t x = 0; x < box.width; x++) {
            const float value = values[x * columns / box.width * box.height + box.height - 1 - y];

            pixels[y * box.width + x] = colours[colours_index((float)axis_place(range, value))];
        }
    }
    cairo_surface_mark_dirty(image);
    cairo_set_source_surface(pen->cairo, image, box.x, box.y);
    cairo_paint(pen->cairo);
    cairo_surface_destroy(image);
}

static bool draw_colour_bars(const struct pen *pen, const struct layout *layout)
{
    float *ramp = calloc((size_t)layout->side.height, sizeof *ramp);
    struct box bar;

    if (!ramp)
        return false;
    for (int y = 0; y < layout->side.height; y++)
        ramp[y] = (float)y + 0.5F;
    for (int first = 0; first < layout->figure->panel_count;) {
        first = layout_colour_bar(layout, first, &bar);
        draw_image(pen, bar, ramp, 1, &(struct axis){AXIS_LINEAR, 0, bar.height});
    }
    free(ramp);
    return true;
}

/* False means no memory. */
static bool draw_in_colour(const struct pen *pen, const struct layout *layout)
{
    const struct figure *figure = layout->figure;

    pen_fill(pen, (struct box){0, 0, layout->width, layout->height}, 0xFFFFFFFFU);
    layout_draw(pen, layout);
    for (int i = 0; i < figure->panel_count; i++) {
        const struct panel *panel = &figure->panels[i];

        if (panel->values)
            draw_image(pen, layout_panel(layout, i), panel->values, figure->width,
                       &panel->colours.range);
        else
            lines_draw(pen, layout, i);
    }
    if (figure->below) {
        const struct layout lower = layout_below(layout);

        layout_draw(pen, &lower);
        for (int i = 0; i < lower.figure->panel_count; i++)
            lines_draw(pen, &lower, i);
    }
    return !figure->panels[0].values || draw_colour_bars(pen, layout);
}

static cairo_status_t put_bytes(void *file, const unsigned char *data, unsigned size)
{
    return fwrite(data, 1, size, file) == size ? CAIRO_STATUS_SUCCESS : CAIRO_STATUS_NO_MEMORY;
}

static cairo_status_t write_png(const struct layout *layout, FILE *file)
{
    const bool is_image = layout->figure->panels[0].values != NULL;
    const struct pen pen = open_pen(cairo_image_surface_create(
        is_image ? CAIRO_FORMAT_A8 : CAIRO_FORMAT_RGB24, layout->width, layout->height));
    cairo_surface_t *surface = cairo_get_target(pen.cairo);
    bool ok = true;

    if (is_image) {
        layout_draw(&pen, layout);
        ok = cairo_status(pen.cairo) == CAIRO_STATUS_SUCCESS &&
             indexed_png_write(surface, layout, file);
    } else {
        ok = draw_in_colour(&pen, layout) &&
             cairo_surface_write_to_png_stream(surface, put_bytes, file) == CAIRO_STATUS_SUCCESS;
    }
    const cairo_status_t status = close_pen(&pen);
    return status != CAIRO_STATUS_SUCCESS || ok ? status : CAIRO_STATUS_NO_MEMORY;
}

/* Cairo's document goes to `file`, and the text that belongs in it to `text`. */
static cairo_status_t draw_svg(const struct layout *layout, FILE *file, FILE *text)
{
    struct pen pen = open_pen(
        cairo_svg_surface_create_for_stream(put_bytes, file, layout->width, layout->height));
    cairo_surface_t *surface = cairo_get_target(pen.cairo);

    pen.svg_text = text;
    cairo_svg_surface_set_document_unit(surface, CAIRO_SVG_UNIT_PX);
    bool ok = draw_in_colour(&pen, layout);
    cairo_surface_finish(surface);
    ok = ok && cairo_surface_status(surface) == CAIRO_STATUS_SUCCESS;

    const cairo_status_t status = close_pen(&pen);
    return status != CAIRO_STATUS_SUCCESS || ok ? status : CAIRO_STATUS_NO_MEMORY;
}

static cairo_status_t write_svg(const struct layout *layout, FILE *file)
{
    char *shapes = NULL, *text = NULL;
    size_t shapes_size = 0, text_size = 0;
    FILE *shapes_file = open_memstream(&shapes, &shapes_size);
    FILE *text_file = open_memstream(&text, &text_size);
    cairo_status_t status = shapes_file && text_file ? draw_svg(layout, shapes_file, text_file)
                                                     : CAIRO_STATUS_NO_MEMORY;
    const bool has_shapes = shapes_file && fclose(shapes_file) == 0;
    const bool has_text = text_file && fclose(text_file) == 0;
    const char *end = has_shapes && has_text ? strstr(shapes, SVG_END) : NULL;

    if (status == CAIRO_STATUS_SUCCESS &&
        (!end || fwrite(shapes, (size_t)(end - shapes), 1, file) != 1 ||
         fprintf(file, "<g font-family=\"sans-serif\">\n%s</g>\n" SVG_END "\n", text) < 0))
        status = CAIRO_STATUS_NO_MEMORY;
    free(shapes);
    free(text);
    return status;
}

static void load_fonts(void)
{
    const struct pen pen = open_pen(cairo_image_surface_create(CAIRO_FORMAT_A8, 1, 1));

    pen_write(&pen, 0, 0, (struct text_style){0}, "0123456789");
    close_pen(&pen);
}

static const char *draw(const struct figure *figure, char **bytes, size_t *size)
{
    const struct pen ruler = open_pen(cairo_image_surface_create(CAIRO_FORMAT_A8, 1, 1));
    const struct layout layout = layout_plan(&ruler, figure);
    cairo_status_t status = close_pen(&ruler);

    *bytes = NULL;
    FILE *file = open_memstream(bytes, size);
    if (file && status == CAIRO_STATUS_SUCCESS)
        status = figure->is_svg ? write_svg(&layout, file) : write_png(&layout, file);
    if (!file || fclose(file) != 0)
        status = CAIRO_STATUS_NO_MEMORY;
    return status == CAIRO_STATUS_SUCCESS ? NULL : cairo_status_to_string(status);
}

__attribute__((visibility("default")))
const struct figure_module figure_module = {FFL_VERSION, load_fonts, draw};
