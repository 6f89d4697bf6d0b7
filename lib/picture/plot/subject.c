/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plot/subject.h"

#include <inttypes.h>
#include <string.h>

struct channel {
    uint64_t number;
    const char *name; /* or NULL */
    const char *unit;
};

/* Takes "Speed (m/s)" and "Speed [m/s]" apart. */
static bool find_channel(const struct subject *subject, size_t index, struct channel *channel)
{
    const struct plot_request *request = &subject->request;
    const char *text = request->names && request->names[index] ? request->names[index] : "";
    const size_t length = strlen(text);
    const int last = length > 0 ? text[length - 1] : 0;
    const char *open = last == ')' ? strrchr(text, '(') : last == ']' ? strrchr(text, '[') : NULL;
    size_t name = open ? (size_t)(open - text) : length;

    while (name > 0 && text[name - 1] == ' ')
        name--;
    *channel = (struct channel){request->numbers ? request->numbers[index] : index + 1, NULL, ""};
    if (open)
        channel->unit = pool_print(subject->pool, "%.*s", (int)strlen(open) - 2, open + 1);
    if (name > 0)
        channel->name = pool_print(subject->pool, "%.*s", (int)name, text);
    return channel->unit && (name == 0 || channel->name);
}

static const char *name_pair(struct pool *pool, const struct channel *own,
                             const struct channel *reference)
{
    if (own->name && reference->name)
        return pool_print(pool, "%s to %s", reference->name, own->name);
    return pool_print(pool, "%" PRIu64 " to %" PRIu64, reference->number, own->number);
}

/* An image of thousands of pairs shows no names, and one unit at most. */
static bool add_series(struct subject *subject, size_t row, const struct channel *own,
                       const struct channel *reference, const struct series *alike)
{
    struct series *made = &subject->series[subject->count];

    *made = (struct series){row * subject->bins.length, own->number, own->name};
    if (alike) {
        made->unit = alike->unit;
        made->group = alike->group;
        subject->count++;
        return true;
    }
    made->unit = quantity_unit(&subject->quantity, own->unit, reference->unit, subject->pool);
    if (!made->unit)
        return false;
    if (subject->request.has_full_scale && subject->request.tones.gain > 0)
        made->unit = "dBFS";
    made->group = subject->group_count;
    for (size_t i = 0; i < subject->count && made->group == subject->group_count; i++)
        if (strcmp(subject->series[i].unit, made->unit) == 0)
            made->group = subject->series[i].group;
    subject->group_count += made->group == subject->group_count;
    subject->count++;
    return true;
}

/* Each pair is drawn once, since its mirror image says nothing new. */
static bool add_pairs(struct subject *subject, const struct channel *channels, size_t count)
{
    const bool are_many = count * (count - 1) / 2 > FIGURE_MAX_PANELS;

    for (size_t reference = 0; reference < count; reference++) {
        for (size_t own = reference + 1; own < count; own++) {
            struct series *made = &subject->series[subject->count];
            const struct channel plain = {channels[own].number, NULL, ""};

            if (!add_series(subject, reference * count + own, are_many ? &plain : &channels[own],
                            &channels[reference],
                            are_many && subject->count > 0 ? subject->series : NULL))
                return false;
            if (!are_many &&
                !(made->name = name_pair(subject->pool, &channels[own], &channels[reference])))
                return false;
        }
    }
    return true;
}

/* Beside a few channels, the reference's own line would only take their room. */
static bool add_channels(struct subject *subject, const struct channel *channels, size_t count)
{
    const uint64_t reference = subject->request.reference;

    for (size_t own = 0; own < count; own++) {
        if (own + 1 == reference && count > 1 && count <= FIGURE_MAX_TRACES + 1)
            continue;
        if (!add_series(subject, own, &channels[own], &channels[reference ? reference - 1 : own],
                        NULL))
            return false;
    }
    return true;
}

static double to_seconds(fftflow_ratio ratio)
{
    return (double)ratio.num / (double)ratio.den;
}

static bool has_pairs(const struct subject *subject)
{
    return subject->request.shape.axis_count > 2 && subject->request.shape.axes[0].length > 1;
}

bool subject_init(struct subject *subject, const struct plot_request *request, struct pool *pool)
{
    const fftflow_shape *shape = &request->shape;
    const size_t count = shape->axes[0].length;
    struct channel *channels = pool_take(pool, count, sizeof *channels);

    *subject = (struct subject){
        .request = *request,
        .pool = pool,
        .quantity = quantity_of(shape, request->tones.gain > 0),
        .start = to_seconds(shape->start),
        .period = to_seconds(shape->period),
        .frame_size = (request->format == FFTFLOW_F32 ? sizeof(float) : sizeof(double)) *
                      (shape->is_complex ? 2 : 1),
        .bins = shape->axis_count > 1 ? shape->axes[shape->axis_count - 1]
                                      : (fftflow_axis){"", "", 1, .step = 1},
    };
    for (uint64_t i = 0; i < shape->axis_count; i++)
        subject->frame_size *= shape->axes[i].length;
    subject->series =
        pool_take(pool, has_pairs(subject) ? count * count / 2 : count, sizeof *subject->series);
    if (!channels || !subject->series)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!find_channel(subject, i, &channels[i]))
            return false;
    return (has_pairs(subject) ? add_pairs : add_channels)(subject, channels, count);
}

void subject_read(const struct subject *subject, const void *frame, size_t bin, double parts[2])
{
    const size_t count = subject->quantity.is_complex ? 2 : 1;

    parts[0] = parts[1] = 0;
    for (size_t i = 0; i < count; i++)
        parts[i] = subject->request.format == FFTFLOW_F32
                       ? ((const float *)frame)[bin * count + i]
                       : ((const double *)frame)[bin * count + i];
}

void subject_accumulate(const struct subject *subject, const void *frame, double *restrict sums)
{
    const struct quantity *quantity = &subject->quantity;
    const size_t bins = subject->bins.length;
    const bool is_plain = subject->request.format == FFTFLOW_F32 && !quantity->is_complex &&
                          !quantity->is_amplitude && !quantity->comes_in_db;

    for (size_t i = 0; i < subject->count; i++, sums += bins) {
        const size_t first = subject->series[i].first;
        double parts[2];

        /* A spectrogram's time goes into this loop, which the compiler can vectorise. */
        for (size_t bin = 0; is_plain && bin < bins; bin++)
            sums[bin] += ((const float *)frame)[first + bin];
        for (size_t bin = 0; !is_plain && bin < bins; bin++) {
            subject_read(subject, frame, first + bin, parts);
            sums[bin] += quantity_measure(quantity, parts[0], parts[1]);
        }
    }
}

void subject_take_means(const struct subject *subject, double *sums, uint64_t frames)
{
    const struct tone_scaling *tones = &subject->request.tones;
    const size_t bins = subject->bins.length;
    const double share = (tones->gain > 0 ? tones->gain : 1) / (double)(frames ? frames : 1);

    for (size_t i = 0; i < subject->count * bins; i++)
        sums[i] *= share;
    for (size_t i = 0; tones->gain > 0 && i < subject->count; i++) {
        sums[i * bins] *= tones->end_gain / tones->gain;
        sums[i * bins + bins - 1] *= tones->has_nyquist ? tones->end_gain / tones->gain : 1;
    }
}

const char *subject_name(const struct subject *subject, const struct series *series, bool is_brief)
{
    if (series->name)
        return series->name;
    return pool_print(subject->pool, "%s %" PRIu64, is_brief ? "Ch" : "Channel", series->number);
}

struct scale subject_bin_scale(const struct subject *subject)
{
    static const char *const titles[][2] = {
        {"frequency", "Frequency"}, {"lag", "Lag"}, {"band", "Mel band"}};
    const fftflow_axis *bins = &subject->bins;
    struct scale scale = {subject->band, bins->name, bins->unit, .is_whole = !bins->unit[0]};

    for (size_t i = 0; i < sizeof titles / sizeof titles[0]; i++)
        if (strcmp(bins->name, titles[i][0]) == 0)
            scale.name = titles[i][1];
    return scale;
}

struct scale subject_series_scale(const struct subject *subject)
{
    uint64_t first = has_pairs(subject) ? 1 : subject->series[0].number;

    for (size_t i = 0; i < subject->count; i++)
        if (subject->series[i].number != first + i)
            first = 1;
    return (struct scale){
        {AXIS_LINEAR, (double)first - 0.5, (double)(first + subject->count) - 0.5},
        has_pairs(subject) ? "Pair, in the order 1 to 2, 1 to 3, ..." : "Channel",
        "",
        .is_whole = true,
    };
}

struct scale subject_value_scale(const struct subject *subject, const struct series *series,
                                 struct axis range)
{
    const char *mixed = subject->quantity.shows_db ? "dB" : "";

    if (!series && subject->group_count == 1)
        series = subject->series;
    return (struct scale){range, subject->quantity.name, series ? series->unit : mixed};
}
