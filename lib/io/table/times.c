/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/table/times.h"

#include <math.h>

#include "base/util.h"
#include "io/ascii.h"
#include "io/table/charconv.h"

#define EVEN_ENOUGH 0.01

/* The functions that scan pass NULL on, so that only the last result needs a test. */
static const char *scan_field(const char *at, int digits, int most, int *value)
{
    *value = 0;
    for (; at && digits > 0; digits--, at++) {
        if (!ffl_is_digit(*at))
            return NULL;
        *value = *value * 10 + (*at - '0');
    }
    return *value <= most ? at : NULL;
}

static const char *scan_mark(const char *at, const char *marks)
{
    for (; at && *marks; marks++) {
        if (*at == *marks)
            return at + 1;
    }
    return NULL;
}

static int days_in_month(int year, int month)
{
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

    return days[month - 1] + (month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

static const char *scan_date(const char *at, double *seconds)
{
    int year;
    int month;
    int day;

    at = scan_mark(scan_field(at, 4, 9999, &year), "-/");
    at = scan_mark(scan_field(at, 2, 12, &month), "-/");
    at = scan_field(at, 2, 31, &day);
    if (!at || year < 1 || month < 1 || day < 1 || day > days_in_month(year, month))
        return NULL;

    const int past = year - 1;
    int days = past * 365 + past / 4 - past / 100 + past / 400 - 719162 /* to 1970 */ + day - 1;
    while (--month > 0)
        days += days_in_month(year, month);
    *seconds += days * 86400.0;
    return at;
}

static const char *scan_clock(const char *at, ffl_time *time)
{
    int hour;
    int minute;
    int second = 0;
    double fraction = 0;

    at = scan_mark(scan_field(at, at[0] && at[1] == ':' ? 1 : 2, 24, &hour), ":");
    at = scan_field(at, 2, 59, &minute);
    if (scan_mark(at, ":")) {
        at = scan_field(at + 1, 2, 60, &second);
        if (scan_mark(at, ".,"))
            at = ffl_scan_number(at, at + strlen(at), *at, &fraction);
    }
    time->whole += hour * 3600 + minute * 60 + second;
    time->rest += fraction;
    return fraction < 1 ? at : NULL;
}

static const char *scan_zone(const char *at, double *seconds)
{
    int hour;
    int minute = 0;

    at += *at == ' ';
    if (ffl_is_word(at, "z") || ffl_is_word(at, "utc"))
        return at + strlen(at);

    const int sign = *at == '-' ? -1 : 1;
    at = scan_field(scan_mark(at, "+-"), 2, 23, &hour);
    if (at && *at)
        at = scan_field(at + (*at == ':'), 2, 59, &minute);
    *seconds -= sign * (hour * 3600 + minute * 60);
    return at;
}

int ffl_cell_time(ffl_cell cell, ffl_time *time)
{
    char text[FFL_MAX_VALUE_SIZE];
    ffl_time sum = *time;

    if (!ffl_cell_copy(cell, text))
        return 0;

    const char *at = scan_date(text, &sum.whole);
    int parts = at ? FFL_HAS_DATE : 0;
    if (!at || *at) {
        at = at ? scan_mark(at, "Tt _") : text;
        at = at ? scan_clock(at, &sum) : NULL;
        parts |= FFL_HAS_CLOCK;
    }
    if (at && *at) {
        at = scan_zone(at, &sum.whole);
        parts |= FFL_HAS_ZONE;
    }
    if (!at || *at)
        return 0;
    *time = sum;
    return parts;
}

static bool is_letter(char c)
{
    return (ffl_to_lower(c) >= 'a' && ffl_to_lower(c) <= 'z') || c & 0x80;
}

/* `list` has a space after each word. */
static bool is_listed(const char *word, size_t size, const char *list)
{
    for (; *list; list = strchr(list, ' ') + 1) {
        size_t same = 0;
        while (same < size && ffl_to_lower(word[same]) == list[same])
            same++;
        if (same == size && list[same] == ' ')
            return true;
    }
    return false;
}

static double unit_of(const char *word, size_t size)
{
    static const struct {
        const char *words;
        double seconds;
    } units[] = {
        {"s sec secs second seconds ", 1},
        {"ms msec millis millisecond milliseconds ", 1e-3},
        {"us usec micros microsecond microseconds \xc2\xb5s \xce\xbcs \xb5s ", 1e-6},
        {"ns nsec nanos nanosecond nanoseconds ", 1e-9},
        {"min mins minute minutes ", 60},
        {"h hr hrs hour hours ", 3600},
        {"d day days ", 86400},
    };

    for (size_t i = 0; i < FFL_COUNT(units); i++) {
        if (is_listed(word, size, units[i].words))
            return units[i].seconds;
    }
    return 0;
}

/* A word ends at a capital too, as in "timeMs". */
static size_t word_size(const char *word)
{
    size_t size = 1;

    while (is_letter(word[size]) &&
           !(word[size - 1] >= 'a' && word[size] >= 'A' && word[size] <= 'Z' && size > 2))
        size++;
    return size;
}

ffl_time_hint ffl_name_suggests_time(const char *name, double *unit)
{
    bool has_time = false;
    bool has_short_form = false;
    bool has_other = false;

    *unit = 0;
    while (*name) {
        const size_t size = is_letter(*name) ? word_size(name) : 0;

        if (is_listed(name, size, "time timestamp datetime date elapsed zeit temps tiempo tempo "))
            has_time = true;
        else if (is_listed(name, size, "t ts epoch "))
            has_short_form = true;
        else if (unit_of(name, size) > 0)
            *unit = unit_of(name, size);
        else if (size > 0 && !is_listed(name, size, "in stamp utc unix "))
            has_other = true;
        name += size ? size : 1;
    }
    if (has_other)
        return has_time ? FFL_MAYBE_TIME : FFL_NOT_TIME;
    if (has_time || (has_short_form && *unit > 0))
        return FFL_SURELY_TIME;
    /* "min" and "h" alone are more often something else. */
    return has_short_form || (*unit > 0 && *unit <= 1) ? FFL_MAYBE_TIME : FFL_NOT_TIME;
}

static double time_between(ffl_time from, ffl_time to)
{
    return (to.whole - from.whole) + (to.rest - from.rest);
}

void ffl_timeline_add(ffl_timeline *timeline, ffl_time time, int64_t line)
{
    const ffl_step step = {time_between(timeline->last, time), line};

    if (timeline->count == 0)
        timeline->first = time;
    if (timeline->count <= 1 || step.size < timeline->shortest.size)
        timeline->shortest = step;
    if (timeline->count <= 1 || step.size > timeline->longest.size)
        timeline->longest = step;
    timeline->last = time;
    timeline->count++;
}

double ffl_timeline_rate(const ffl_timeline *timeline)
{
    const double span = time_between(timeline->first, timeline->last);
    const double rate = span > 0 ? (double)(timeline->count - 1) / span : 0;
    /* 0.1 has no exact double, and that alone should not make a rate fractional. */
    const double doubt =
        1e-15 * (1 + (fabs(timeline->first.rest) + fabs(timeline->last.rest)) / span);

    if (!isfinite(rate))
        return 0;
    return fabs(rate - round(rate)) <= fmin(doubt, 1e-4) * rate ? round(rate) : rate;
}

const ffl_step *ffl_timeline_uneven_step(const ffl_timeline *timeline)
{
    if (timeline->count < 3)
        return NULL;

    const double mean =
        time_between(timeline->first, timeline->last) / (double)(timeline->count - 1);
    const double over = timeline->longest.size - mean;
    const double under = mean - timeline->shortest.size;
    const double spread = over + under;
    /* Rounded times have steps of two sizes, which differ by one in their last digit. */
    const bool is_rounding =
        spread > 0 && spread < mean / 3 && fabs(log10(spread) - round(log10(spread))) < 1e-3;

    if (fmax(over, under) <= EVEN_ENOUGH * mean || is_rounding)
        return NULL;
    return over > under ? &timeline->longest : &timeline->shortest;
}
