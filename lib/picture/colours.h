/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The colour map of spectrograms, shared by the command and the plugin. */
#ifndef PICTURE_COLOURS_H
#define PICTURE_COLOURS_H

#include <stdint.h>

enum {
    COLOUR_COUNT = 256
};

/* Fills the map with opaque 0xAARRGGBB words, from near black through purple and orange to pale
 * yellow. Lightness rises evenly, so equal steps look equal, in grey too. */
void colours_fill(uint32_t map[COLOUR_COUNT]);

/* The map's entry for a place on a scale from 0 to 1. NaN counts as the bottom. */
static inline unsigned colours_index(float place)
{
    if (!(place > 0))
        return 0;
    return place >= 1 ? COLOUR_COUNT - 1 : (unsigned)(place * (COLOUR_COUNT - 1) + 0.5F);
}

#endif
