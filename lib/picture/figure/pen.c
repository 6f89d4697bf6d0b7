/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "figure/pen.h"

#include <math.h>
#include <string.h>

#define DIGIT_HEIGHT 0.72 /* of the font's size */
#define LEAST_SIZE 9
#define MOST_BYTES 512
#define ELLIPSIS "..."

void pen_set_colour(const struct pen *pen, uint32_t colour)
{
    cairo_set_source_rgba(pen->cairo, (colour >> 16 & 255) / 255.0, (colour >> 8 & 255) / 255.0,
                          (colour & 255) / 255.0, (colour >> 24) / 255.0);
}

void pen_fill(const struct pen *pen, struct box box, uint32_t colour)
{
    pen_set_colour(pen, colour);
    cairo_rectangle(pen->cairo, box.x, box.y, box.width, box.height);
    cairo_fill(pen->cairo);
}

double pen_measure(const struct pen *pen, const char *text, double size)
{
    cairo_text_extents_t extents;

    cairo_select_font_face(pen->cairo, "sans-serif", CAIRO_FONT_SLANT_NORMAL,
                           CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(pen->cairo, size);
    cairo_text_extents(pen->cairo, text, &extents);
    return extents.x_advance;
}

/* Cuts the text between two characters, where it and an ellipsis fit. */
static void shorten(const struct pen *pen, const char *text, const struct text_style *style,
                    char shown[MOST_BYTES])
{
    size_t length = strnlen(text, MOST_BYTES - sizeof ELLIPSIS);

    for (;; length--) {
        if (length > 0 && (text[length] & 0xC0) == 0x80)
            continue;
        snprintf(shown, MOST_BYTES, "%.*s%s", (int)length, text, text[length] ? ELLIPSIS : "");
        if (length == 0 || pen_measure(pen, shown, style->size) <= style->room)
            return;
    }
}

static void put_element(FILE *file, double x, double y, const struct text_style *style,
                        const char *text)
{
    static const char *const anchors[] = {"start", "middle", "end"};

    fprintf(file,
            "<text transform=\"translate(%.0f %.0f)%s\" y=\"%.0f\" font-size=\"%.0f\" "
            "text-anchor=\"%s\" fill=\"#%06x\" fill-opacity=\"%.2f\">",
            x, y, style->is_upright ? " rotate(-90)" : "", style->size * DIGIT_HEIGHT / 2,
            style->size, anchors[style->align], style->colour & 0xFFFFFFU,
            (style->colour >> 24) / 255.0);
    for (; *text; text++) {
        if (strchr("<>&", *text))
            fprintf(file, "&#%d;", *text);
        else /* XML cannot hold control characters. */
            fputc((unsigned char)*text < ' ' ? ' ' : *text, file);
    }
    fputs("</text>\n", file);
}

void pen_write(const struct pen *pen, double x, double y, struct text_style style, const char *text)
{
    char shown[MOST_BYTES];

    style.size = style.size > 0 ? style.size : PEN_FONT_SIZE;
    style.colour = style.colour ? style.colour : PEN_BLACK;
    style.room = style.room > 0 ? style.room : INFINITY;
    while (style.size > LEAST_SIZE && pen_measure(pen, text, style.size) > style.room)
        style.size--;
    shorten(pen, text, &style, shown);
    if (pen->svg_text) {
        put_element(pen->svg_text, x, y, &style, shown);
        return;
    }
    const double width = pen_measure(pen, shown, style.size);

    cairo_save(pen->cairo);
    pen_set_colour(pen, style.colour);
    cairo_translate(pen->cairo, round(x), round(y));
    cairo_rotate(pen->cairo, style.is_upright ? -M_PI / 2 : 0);
    cairo_move_to(pen->cairo, round(-width * style.align / ALIGN_RIGHT),
                  round(style.size * DIGIT_HEIGHT / 2));
    cairo_show_text(pen->cairo, shown);
    cairo_restore(pen->cairo);
}
