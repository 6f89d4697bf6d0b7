/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "figure/indexed_png.h"

#include <png.h>
#include <zlib.h>

#include "colours.h"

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
static void paint(struct canvas canvas, const struct layout *layout)
{
    const struct figure *figure = layout->figure;
    const size_t size = (size_t)canvas.stride * (size_t)layout->height;
    struct box bar;

    for (size_t i = 0; i < size; i++)
        canvas.pixels[i] /= PALETTE_SIZE / GREYS;
    for (int i = 0; i < figure->panel_count; i++)
        paint_panel(canvas, layout_panel(layout, i), &figure->panels[i].colours.range,
                    figure->panels[i].values);
    for (int first = 0; first < figure->panel_count;) {
        first = layout_colour_bar(layout, first, &bar);
        for (int y = 0; y < bar.height; y++)
            for (int x = 0; x < bar.width; x++)
                row_of(canvas, bar, y)[x] = shade((y + 0.5) / bar.height);
    }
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

bool indexed_png_write(cairo_surface_t *ink, const struct layout *layout, FILE *file)
{
    const struct canvas canvas = {cairo_image_surface_get_data(ink),
                                  cairo_image_surface_get_stride(ink)};
    png_structp writer = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, on_png_error, NULL);
    png_infop info = png_create_info_struct(writer);

    cairo_surface_flush(ink);
    paint(canvas, layout);
    const bool ok = info && write_png(writer, info, file, canvas, layout);

    png_destroy_write_struct(&writer, &info);
    return ok;
}
