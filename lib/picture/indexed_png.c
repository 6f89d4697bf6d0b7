/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The picture has a palette: a few greys for the ink, and the rest for levels. That is a third of
 * the bytes of full colour, and compressing them is most of the time that drawing takes.
 */
#include <png.h>
#include <stdbool.h>
#include <stdio.h>
#include <zlib.h>

#include "colours.h"
#include "layout.h"

enum {
    PALETTE_SIZE = 256,
    GREYS = 16,
    SHADES = PALETTE_SIZE - GREYS,
    DARKEST_GREY = 30,
};

struct canvas {
    uint8_t *pixels;
    int stride;
};

static void fill_palette(png_color palette[PALETTE_SIZE])
{
    uint32_t colours[COLOUR_COUNT];

    colours_fill(colours);
    for (int i = 0; i < GREYS; i++) {
        const png_byte grey = (png_byte)(255 - i * (255 - DARKEST_GREY) / (GREYS - 1));

        palette[i] = (png_color){grey, grey, grey};
    }
    for (int i = 0; i < SHADES; i++) {
        const uint32_t colour = colours[colours_index((float)i / (SHADES - 1))];

        palette[GREYS + i] =
            (png_color){(png_byte)(colour >> 16), (png_byte)(colour >> 8), (png_byte)colour};
    }
}

static uint8_t shade(double place)
{
    return (uint8_t)(GREYS + (place > 0 ? (place < 1 ? place : 1) * (SHADES - 1) + 0.5 : 0));
}

static uint8_t *row_of(struct canvas canvas, struct box box, int from_bottom)
{
    return canvas.pixels + (ptrdiff_t)(box.y + box.height - 1 - from_bottom) * canvas.stride +
           box.x;
}

static void paint_panel(struct canvas canvas, struct box box, const struct axis *scale,
                        const float *levels)
{
    const double slope = 1 / (scale->high - scale->low);

    for (int y = 0; y < box.height; y++) {
        uint8_t *row = row_of(canvas, box, y);

        for (int x = 0; x < box.width; x++)
            row[x] = shade((levels[(ptrdiff_t)x * box.height + y] - scale->low) * slope);
    }
}

/* Turns cairo's coverage into greys, and fills in the boxes. */
static void paint(struct canvas canvas, const struct figure *figure, const struct layout *layout)
{
    const size_t size = (size_t)canvas.stride * (size_t)layout->height;

    for (size_t i = 0; i < size; i++)
        canvas.pixels[i] /= PALETTE_SIZE / GREYS;
    for (int i = 0; i < figure->panel_count; i++)
        paint_panel(canvas, layout_panel(figure, layout, i), &figure->level,
                    figure->levels + (ptrdiff_t)i * figure->width * figure->height);
    for (int y = 0; y < layout->scale.height; y++)
        for (int x = 0; x < layout->scale.width; x++)
            row_of(canvas, layout->scale, y)[x] = shade((y + 0.5) / layout->scale.height);
}

static void on_png_error(png_structp writer, png_const_charp message)
{
    (void)message;
    png_longjmp(writer, 1);
}

static bool write_png(png_structp writer, png_infop info, FILE *file, struct canvas canvas,
                      const struct layout *layout)
{
    png_color palette[PALETTE_SIZE];

    if (setjmp(png_jmpbuf(writer)))
        return false;
    fill_palette(palette);
    png_init_io(writer, file);
    png_set_IHDR(writer, info, (png_uint_32)layout->width, (png_uint_32)layout->height, 8,
                 PNG_COLOR_TYPE_PALETTE, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_set_PLTE(writer, info, palette, PALETTE_SIZE);
    /* Levels are near their neighbours', but have no patterns that are worth a search. */
    png_set_filter(writer, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
    png_set_compression_strategy(writer, Z_RLE);
    png_write_info(writer, info);
    for (int y = 0; y < layout->height; y++)
        png_write_row(writer, canvas.pixels + (ptrdiff_t)y * canvas.stride);
    png_write_end(writer, info);
    return true;
}

/* Only a lack of memory can make it fail. */
static bool encode(struct canvas canvas, const struct layout *layout, char **png, size_t *size)
{
    FILE *file = open_memstream(png, size);
    png_structp writer = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, on_png_error, NULL);
    png_infop info = png_create_info_struct(writer);
    const bool ok = file && info && write_png(writer, info, file, canvas, layout);

    png_destroy_write_struct(&writer, &info);
    return file && fclose(file) == 0 && ok;
}

static void load_fonts(void)
{
    cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_A8, 1, 1);
    cairo_t *cairo = cairo_create(surface);

    layout_choose_font(cairo);
    cairo_show_text(cairo, "0123456789");
    cairo_destroy(cairo);
    cairo_surface_destroy(surface);
}

static const char *draw(const struct figure *figure, char **png, size_t *size)
{
    const struct layout layout = layout_plan(figure);
    cairo_surface_t *surface =
        cairo_image_surface_create(CAIRO_FORMAT_A8, layout.width, layout.height);
    cairo_t *cairo = cairo_create(surface);
    const char *error = NULL;

    *png = NULL;
    layout_draw(cairo, figure, &layout);
    cairo_surface_flush(surface);
    if (cairo_status(cairo) == CAIRO_STATUS_SUCCESS) {
        const struct canvas canvas = {cairo_image_surface_get_data(surface),
                                      cairo_image_surface_get_stride(surface)};

        paint(canvas, figure, &layout);
        error = encode(canvas, &layout, png, size) ? NULL : "out of memory";
    } else {
        error = cairo_status_to_string(cairo_status(cairo));
    }
    cairo_destroy(cairo);
    cairo_surface_destroy(surface);
    return error;
}

__attribute__((visibility("default")))
const struct figure_module figure_module = {FFL_VERSION, load_fonts, draw};
