/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/convolve/levels.h"

#include <string.h>

void ffl_levels_set(ffl_levels *levels, double wet, double dry)
{
    levels->points[0] = (ffl_level){0, wet, dry};
    levels->count = 1;
}

static int point_before(const ffl_levels *levels, int64_t position)
{
    int index = 0;

    while (index + 1 < levels->count && levels->points[index + 1].position <= position)
        index++;
    return index;
}

static ffl_level_line line_after(const ffl_levels *levels, int index, int64_t position)
{
    const ffl_level *from = &levels->points[index];

    if (index + 1 == levels->count)
        return (ffl_level_line){INT64_MAX, {from->wet}, {from->dry}};

    const ffl_level *to = from + 1;
    const double wet_slope = (to->wet - from->wet) / (double)(to->position - from->position);
    const double dry_slope = (to->dry - from->dry) / (double)(to->position - from->position);
    const double gone = (double)(position - from->position);
    return (ffl_level_line){to->position,
                            {from->wet + wet_slope * gone, wet_slope},
                            {from->dry + dry_slope * gone, dry_slope}};
}

void ffl_levels_glide(ffl_levels *levels, int64_t start, ffl_level target)
{
    const ffl_level *last = &levels->points[levels->count - 1];

    if (last->wet == target.wet && last->dry == target.dry)
        return;

    const int index = point_before(levels, start);
    const ffl_level_line line = line_after(levels, index, start);
    const int kept = levels->points[index].position < start ? index + 1 : index;
    if (kept + 2 > FFL_LEVEL_POINTS)
        return;
    levels->points[kept] = (ffl_level){start, line.wet.start, line.dry.start};
    levels->points[kept + 1] = target;
    levels->count = kept + 2;
}

ffl_level_line ffl_levels_line(ffl_levels *levels, int64_t position)
{
    const int passed = point_before(levels, position);

    levels->count -= passed;
    memmove(levels->points, levels->points + passed, (size_t)levels->count * sizeof(ffl_level));
    return line_after(levels, 0, position);
}
