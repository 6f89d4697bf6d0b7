/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/table/times.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "base/error.h"
#include "io/ascii.h"

#define MAX_WHOLE 4.5e18
#define LONG_TIME 1000000 /* from here on, a double has too few digits left for nanoseconds */

/* The functions that scan return what follows their part, or NULL. */

static const char *scan_date(const char *text, int64_t *seconds)
{
    struct tm date = {0};
    const char *end = strptime(text, text[4] == '/' ? "%Y/%m/%d" : "%Y-%m-%d", &date);
    const int day = date.tm_mday;

    /* timegm() carries 30 February into March. */
    *seconds = timegm(&date);
    return date.tm_mday == day ? end : NULL;
}

/* The date, the hour and the minute, as far as the text has them. */
static const char *scan_minute(const char *text, ffl_minute *minute)
{
    const size_t known = strlen(minute->text);
    struct tm clock = {.tm_hour = 24};
    const char *at = text;

    if (known > 0 && strncmp(text, minute->text, known) == 0 && text[known] == ':')
        return text + known;
    *minute = (ffl_minute){.parts = strspn(text, FFL_DIGITS) == 4 ? FFL_HAS_DATE : 0};
    if (minute->parts) {
        at = scan_date(text, &minute->seconds);
        if (!at || !*at)
            return at;
        if (!strchr("Tt _", *at++))
            return NULL;
    }
    at = strptime(at, ffl_starts_with(at, "24:") ? "24:%M" : "%H:%M", &clock);
    minute->seconds += clock.tm_hour * 3600 + clock.tm_min * 60;
    minute->parts |= FFL_HAS_CLOCK;
    if (at && at - text < (ptrdiff_t)sizeof minute->text)
        memcpy(minute->text, text, (size_t)(at - text));
    return at;
}

static const char *scan_seconds(const char *at, ffl_time *time)
{
    const char *end = at + strlen(at);
    int64_t seconds = 0;
    double fraction = 0;

    at = ffl_is_digit(*at) ? ffl_scan_integer(at, end, &seconds) : NULL;
    if (at && (*at == '.' || *at == ','))
        at = ffl_scan_number(at, end, *at, &fraction);
    if (seconds > 60 || fraction >= 1)
        return NULL;
    time->whole += seconds;
    time->rest += fraction;
    return at;
}

static const char *scan_zone(const char *at, ffl_time *time)
{
    struct tm zone = {0};

    at += *at == ' ';
    if (ffl_is_word(at, "z") || ffl_is_word(at, "utc"))
        return at + strlen(at);
    at = strptime(at, "%z", &zone);
    time->whole -= zone.tm_gmtoff;
    return at;
}

int ffl_cell_time(ffl_cell cell, ffl_minute *last, ffl_time *time)
{
    char text[FFL_MAX_VALUE_SIZE];

    if (!ffl_cell_copy(cell, text) || !ffl_is_digit(*text))
        return 0;

    const char *at = scan_minute(text, last);
    ffl_time sum = {time->whole + last->seconds, time->rest};
    int parts = last->parts;
    if (at && *at == ':')
        at = scan_seconds(at + 1, &sum);
    if (at && *at) {
        at = scan_zone(at, &sum);
        parts |= FFL_HAS_ZONE;
    }
    if (!at || *at)
        return 0;
    *time = sum;
    return parts;
}

ffl_time ffl_time_from_number(ffl_cell cell, double value)
{
    const char *end = cell.text + cell.size;
    ffl_time time = {0};

    if (value >= LONG_TIME && value < MAX_WHOLE) {
        const char *at = ffl_scan_integer(cell.text, end, &time.whole);

        if (at && at < end && (*at == '.' || *at == ','))
            at = ffl_scan_number(at, end, *at, &time.rest);
        /* An exponent, or a mark between thousands, makes the parts another number. */
        if (at == end && fabs((double)time.whole + time.rest - value) <= value * 1e-15)
            return time;
    }
    if (fabs(value) < MAX_WHOLE && value == (double)(int64_t)value)
        return (ffl_time){(int64_t)value, 0};
    return (ffl_time){0, value};
}

fftflow_status ffl_time_printer_init(ffl_time_printer *printer, const ffl_metadata *metadata,
                                     const fftflow_stream *stream)
{
    const double unit = metadata->time_name ? metadata->time_unit : 1;
    /* 1e9 is exact, and 1e-9 is not. */
    const long double per_second = unit < 1 ? round(1 / unit) : 1.0L / unit;
    const bool is_signal = stream->kind == FFTFLOW_SIGNAL;
    fftflow_shape shape;

    FFL_TRY(fftflow_stream_get_shape(stream, &shape));
    *printer = (ffl_time_printer){
        .start = {metadata->start_whole,
                  metadata->start_rest + (double)(per_second * shape.start.num / shape.start.den)},
        .step = per_second * shape.period.num / shape.period.den,
        .has_dates = metadata->has_dates,
        .has_zone = metadata->has_zone,
        .scale = 1e22,
    };
    /* Whole times stay whole at the input's rate, and where rounding costs little of a step. */
    printer->is_whole = metadata->has_whole_times &&
                        printer->step >= (is_signal && stream->rate == metadata->rate ? 2 : 1000);
    return FFTFLOW_OK;
}

/* Returns the whole part of the time, and sets `ticks` to its fraction of `per_unit`. */
static int64_t split(const ffl_time_printer *printer, long double offset, int per_unit, int *ticks)
{
    const int64_t whole = (int64_t)offset - (offset < 0);

    *ticks = (int)((offset - (long double)whole) * per_unit + 0.5L);

    const int carry = *ticks / per_unit;
    *ticks -= carry * per_unit;
    return printer->start.whole + whole + carry;
}

static char *print_date(const ffl_time_printer *printer, char *at, long double offset)
{
    const bool has_nanoseconds = printer->step < 1e-4L;
    int ticks;
    const time_t seconds = split(printer, offset, has_nanoseconds ? 1000000000 : 1000000, &ticks);
    struct tm date = {0};

    gmtime_r(&seconds, &date);
    at += strftime(at, FFL_MAX_TIME_SIZE / 2, "%FT%T", &date);
    return at + snprintf(at, FFL_MAX_TIME_SIZE / 2, ".%0*d%s", has_nanoseconds ? 9 : 6, ticks,
                         printer->has_zone ? "Z" : "");
}

static char *print_timestamp(const ffl_time_printer *printer, char *at, long double offset)
{
    int ticks;
    const int64_t whole = split(printer, offset, printer->is_whole ? 1 : 1000000000, &ticks);

    at += snprintf(at, FFL_MAX_TIME_SIZE, "%" PRId64 ".%09d", whole, ticks);
    while (at[-1] == '0')
        at--;
    return at - (at[-1] == '.');
}

/* Rounding keeps -0.3 + 0.1 from coming out as -0.19999999999999998. */
static char *print_short(ffl_time_printer *printer, char *at, long double offset)
{
    const double start = (double)printer->start.whole + printer->start.rest;
    double time = (double)((long double)printer->start.whole + offset);

    while (fmax(fabs(start), fabs(time)) * printer->scale > 1e15 && printer->scale > 1)
        printer->scale /= 10;
    if (printer->step * printer->scale > 1e3L)
        time = round(time * printer->scale) / printer->scale + 0.0;
    return ffl_format_number(at, time, false);
}

char *ffl_time_print(ffl_time_printer *printer, char *at, int64_t frame)
{
    const long double offset = printer->start.rest + printer->step * (long double)frame;

    if (fabsl(offset) < MAX_WHOLE && printer->has_dates)
        return print_date(printer, at, offset);
    if (fabsl(offset) < MAX_WHOLE && (printer->is_whole || printer->start.whole >= LONG_TIME))
        return print_timestamp(printer, at, offset);
    return print_short(printer, at, offset);
}
