/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plot/quantity.h"

#include <float.h>
#include <math.h>
#include <string.h>

static const struct {
    const char *key; /* as fftflow_shape has it */
    struct quantity quantity;
} known[] = {
    {"amplitude", {"Magnitude", UNIT_SAME, .shows_db = true, .is_amplitude = true}},
    {"magnitude", {"Magnitude", UNIT_SAME, .shows_db = true, .is_amplitude = true}},
    {"power", {"Power", UNIT_PRODUCT, .shows_db = true}},
    {"power spectral density", {"PSD", UNIT_PRODUCT, .shows_db = true}},
    {"cross power", {"Cross power", UNIT_PRODUCT, .shows_db = true, .has_phase = true}},
    {"cross spectral density", {"CSD", UNIT_PRODUCT, .shows_db = true, .has_phase = true}},
    {"transfer function",
     {"Gain", UNIT_RATIO, .shows_db = true, .is_amplitude = true, .has_phase = true}},
    {"coherence", {"Coherence", UNIT_NONE}},
    {"correlation", {"Correlation", UNIT_NONE}},
};

struct quantity quantity_of(const fftflow_shape *shape, bool is_level)
{
    struct quantity found = {shape->quantity, UNIT_NONE};

    for (size_t i = 0; i < sizeof known / sizeof known[0]; i++)
        if (strcmp(shape->quantity, known[i].key) == 0)
            found = known[i].quantity;
    if (shape->axis_count == 1)
        found = (struct quantity){shape->is_complex ? "Magnitude" : "Amplitude", UNIT_SAME};
    if (is_level) {
        found.name = "Level";
        found.rule = UNIT_SAME;
    }
    found.comes_in_db = strncmp(shape->unit, "dB", 2) == 0;
    found.shows_db |= found.comes_in_db;
    found.is_complex = shape->is_complex;
    found.is_density = strstr(shape->unit, "/Hz") != NULL;
    return found;
}

double quantity_measure(const struct quantity *quantity, double real, double imaginary)
{
    if (quantity->comes_in_db)
        return exp(real * (M_LN10 / 10));
    if (quantity->is_amplitude)
        return real * real + imaginary * imaginary;
    return quantity->is_complex ? hypot(real, imaginary) : real;
}

double quantity_show(const struct quantity *quantity, double measure)
{
    return quantity->shows_db ? 10 * log10(measure) : measure;
}

void quantity_show_pixels(const struct quantity *quantity, const double *measures, size_t count,
                          float *pixels)
{
    const bool shows_db = quantity->shows_db;

    for (size_t i = 0; i < count; i++) {
        const float narrow = (float)measures[i];

        if (shows_db && narrow >= FLT_MIN && narrow <= FLT_MAX)
            pixels[i] = (float)(10 / M_LN10) * logf(narrow);
        else
            pixels[i] = (float)quantity_show(quantity, measures[i]);
    }
}

/* Puts a unit such as m/s in brackets, so that it can be a part of another. */
static const char *enclose(const char *unit, struct pool *pool)
{
    return strpbrk(unit, "/^*. 0123456789") ? pool_print(pool, "(%s)", unit) : unit;
}

static const char *combine_units(unit_rule rule, const char *channel, const char *reference,
                                 struct pool *pool)
{
    const bool are_same = strcmp(channel, reference) == 0;

    if (rule == UNIT_SAME)
        return channel;
    if (rule == UNIT_NONE || !channel[0] || !reference[0] || (rule == UNIT_RATIO && are_same))
        return "";
    channel = enclose(channel, pool);
    reference = enclose(reference, pool);
    if (!channel || !reference)
        return NULL;
    if (are_same)
        return pool_print(pool, "%s²", channel);
    return pool_print(pool, "%s%s%s", channel, rule == UNIT_RATIO ? "/" : " ", reference);
}

const char *quantity_unit(const struct quantity *quantity, const char *channel,
                          const char *reference, struct pool *pool)
{
    const char *unit = combine_units(quantity->rule, channel, reference, pool);

    if (!unit || !quantity->shows_db)
        return unit;
    return pool_print(pool, "dB%s%s%s", unit[0] ? " re 1 " : "", unit,
                      quantity->is_density ? "/Hz" : "");
}
