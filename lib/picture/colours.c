/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A spiral through Björn Ottosson's Oklab space, which stays within sRGB. */
#include "colours.h"

#include <math.h>

static const double DARKEST = 0.10, LIGHTEST = 0.98;
static const double FIRST_HUE = 270, HUE_TURN = 200; /* degrees */
static const double MOST_CHROMA = 0.175;

static double cube(double x)
{
    return x * x * x;
}

static uint32_t to_srgb_byte(double linear)
{
    double x = fmin(fmax(linear, 0), 1);
    return (uint32_t)lround(255 * (x <= 0.0031308 ? 12.92 * x : 1.055 * pow(x, 1 / 2.4) - 0.055));
}

static uint32_t from_oklab(double lightness, double a, double b)
{
    double l = cube(lightness + 0.3963377774 * a + 0.2158037573 * b);
    double m = cube(lightness - 0.1055613458 * a - 0.0638541728 * b);
    double s = cube(lightness - 0.0894841775 * a - 1.2914855480 * b);
    uint32_t red = to_srgb_byte(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s);
    uint32_t green = to_srgb_byte(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s);
    uint32_t blue = to_srgb_byte(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s);
    return 0xFF000000U | red << 16 | green << 8 | blue;
}

void colours_fill(uint32_t map[COLOUR_COUNT])
{
    for (unsigned i = 0; i < COLOUR_COUNT; i++) {
        double place = (double)i / (COLOUR_COUNT - 1);
        double hue = (FIRST_HUE + HUE_TURN * place) * M_PI / 180;
        /* sRGB has little room for colour near black and white. */
        double chroma = MOST_CHROMA * sin(M_PI * (0.04 + 0.82 * place));
        map[i] = from_oklab(DARKEST + (LIGHTEST - DARKEST) * place, chroma * cos(hue),
                            chroma * sin(hue));
    }
}
