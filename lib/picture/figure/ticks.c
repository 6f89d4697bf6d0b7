/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "figure/ticks.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* In pixels. */
#define GAP_ACROSS 70
#define GAP_UP 26
#define CHARACTER_WIDTH 10
/* A tall scale needs no more ticks than this. */
#define MOST_TICKS_UP 16

struct unit {
    const char *name;
    double size;
    double from;        /* the least value that it suits */
    const char *prefix; /* for a label that has no room for the name */
};

/* Labels are ASCII, which is all that cairo can draw on a machine with no fonts. */
static const struct unit times[] = {
    {"d", 86400, 432000}, {"h", 3600, 18000}, {"min", 60, 300}, {"s", 1, 1},
    {"ms", 1e-3, 1e-3},   {"us", 1e-6, 1e-6}, {"ns", 1e-9, 0},
};
static const struct unit frequencies[] = {
    {"GHz", 1e9, 1e10, "G"}, {"MHz", 1e6, 1e6, "M"},   {"kHz", 1e3, 1e3, "k"},
    {"Hz", 1, 0.1, ""},      {"mHz", 1e-3, 1e-4, "m"}, {"uHz", 1e-6, 0, "u"},
};

static struct unit choose_unit(const char *name, double value)
{
    const struct unit *unit = strcmp(name, "s") == 0    ? times
                              : strcmp(name, "Hz") == 0 ? frequencies
                                                        : NULL;

    if (!unit || value == 0)
        return (struct unit){name, 1, 0, ""};
    while (fabs(value) < unit->from)
        unit++;
    return *unit;
}

static size_t find_values(const struct scale *scale, const struct axis *range, double gap,
                          double values[AXIS_MAX_TICKS])
{
    const double step = scale->tick_step;
    size_t count = 0;

    if (step == 0)
        return axis_ticks(range, gap, values);
    for (; count < AXIS_MAX_TICKS && range->low + (double)count * step <= range->high; count++)
        values[count] = range->low + (double)count * step;
    return count;
}

/* A linear scale has one unit. On the others, each label has its own prefix. */
static void find_ticks(struct ticks *ticks, const struct scale *scale, double gap)
{
    const bool is_linear = scale->range.kind == AXIS_LINEAR;
    /* An axis that ends at 1 kHz reads better in Hz. */
    const double reach =
        fmax(-scale->range.low, scale->range.high) / (strcmp(scale->unit, "Hz") == 0 ? 2 : 1);
    const struct unit shared = choose_unit(scale->unit, is_linear ? reach : 0);
    const struct axis range = {scale->range.kind, scale->range.low / shared.size,
                               scale->range.high / shared.size};
    double values[AXIS_MAX_TICKS];
    const size_t count = find_values(scale, &range, gap, values);

    ticks->count = ticks->longest = 0;
    ticks->unit = shared.name;
    for (size_t i = 0; i < count; i++) {
        const struct unit own = choose_unit(scale->unit, is_linear ? 0 : values[i]);
        char *label = ticks->labels[ticks->count];

        if (scale->is_whole && fabs(values[i] - round(values[i])) > 1e-6)
            continue;
        /* Adding zero takes the sign from -0. */
        snprintf(label, TICKS_LABEL_SIZE, "%.12g%s", values[i] / own.size + 0.0, own.prefix);
        ticks->places[ticks->count++] = axis_place(&range, values[i]);
        ticks->longest = strlen(label) > ticks->longest ? strlen(label) : ticks->longest;
    }
}

void ticks_find(struct ticks *ticks, const struct scale *scale, int pixels, bool is_across)
{
    if (!is_across) {
        find_ticks(ticks, scale, fmax((double)GAP_UP / pixels, 1.0 / MOST_TICKS_UP));
        return;
    }
    find_ticks(ticks, scale, (double)GAP_ACROSS / pixels);
    if (ticks->longest * CHARACTER_WIDTH > GAP_ACROSS)
        find_ticks(ticks, scale, (double)ticks->longest * CHARACTER_WIDTH / pixels);
}

void ticks_describe(double value, const char *unit, double resolution, char text[TICKS_LABEL_SIZE])
{
    struct unit chosen = choose_unit(unit, value);
    const double step = pow(10, floor(log10(resolution / chosen.size)));
    const double shown =
        resolution > 0 ? round(value / chosen.size / step) * step + 0.0 : value / chosen.size;

    if (shown == 0)
        chosen = choose_unit(unit, 0);
    snprintf(text, TICKS_LABEL_SIZE, "%.*g", resolution > 0 ? 12 : 6, shown);
    if (chosen.name[0])
        snprintf(text + strlen(text), TICKS_LABEL_SIZE - strlen(text), " %s", chosen.name);
}
