/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/table/vocabulary.h"

#include "base/util.h"
#include "io/ascii.h"

/* Each list has a space after every word. */

typedef enum word_class {
    WORD_TIME,
    WORD_SHORT_TIME,
    WORD_INDEX,
    WORD_REMARK,
    WORD_FREQUENCY,
    WORD_LEVEL,
    WORD_AXIS,
    WORD_FILLER,
    WORD_PATH,
    WORD_OTHER,
} word_class;

static const char *const column_words[] = {
    [WORD_TIME] = "time timestamp stamp datetime date elapsed zeit temps tiempo tempo ",
    [WORD_SHORT_TIME] = "t ts epoch ",
    [WORD_INDEX] = ("index idx n no nr num number id sample samples row frame tap point scan "
                    "record rn sequence seq count counter packet unnamed "),
    [WORD_REMARK] = "comment comments ",
    [WORD_FREQUENCY] = "freq frequency frequenz hz hertz khz ",
    [WORD_LEVEL] = "db dbfs dbm dbv spl ",
    [WORD_AXIS] = "x axis ",
    [WORD_FILLER] = "in utc unix ",
    [WORD_PATH] = "header ", /* only what follows it counts, as in ROS's "field.header.seq" */
};

typedef struct unit {
    const char *words;
    double size;
} unit;

static const unit time_units[] = {
    {"s sec secs second seconds ", 1},
    {"ms msec millis millisecond milliseconds ", 1e-3},
    {"us usec micros microsecond microseconds \xc2\xb5s \xce\xbcs \xb5s ", 1e-6},
    {"ns nsec nsecs nanos nanosec nanosecond nanoseconds ", 1e-9},
    {"ps picosecond picoseconds ", 1e-12},
    {"femtosecond femtoseconds ", 1e-15},
    {"min mins minute minutes ", 60},
    {"h hr hrs hour hours ", 3600},
    {"d day days ", 86400},
    {"wk weeks ", 7 * 86400}, /* a "time of week" is in seconds */
    {"yr yrs years ", 365.25 * 86400},
    {NULL},
};

static const unit rate_units[] = {
    {"hz hertz sps s/s sa/s samples/s samples/sec samples/second ", 1},
    {"khz ksps ks/s ksa/s ", 1e3},
    {"mhz msps ms/s msa/s ", 1e6},
    {"ghz gsps gs/s gsa/s ", 1e9},
    {NULL},
};

static const char other_units[] = "v mv volt volts amp ampere watt g sequence ";
static const char counts[] = "tick ticks samples frames cycles counts steps months ";
static const char linear_units[] = "linear lin ratio abs v mv volt volts pa ohm ohms ";
static const char widths[] = "q bw bandwidth ";

static const char *const setting_names[] = {
    [FFL_SETTING_RATE] =
        "samplerate samplingrate samplefrequency samplingfrequency scanrate updaterate rate fs ",
    [FFL_SETTING_INTERVAL] = ("sampleinterval samplinginterval sampleperiod samplingperiod "
                              "timeinterval increment xincrement xinc tinc deltax deltat dt "),
    [FFL_SETTING_START] = "start x0 t0 xorg xorigin ",
    [FFL_SETTING_LENGTH] = "recordlength lengthprocessed ",
    [FFL_SETTING_TIME_UNIT] = "horizontalunit horizontalunits xunit xunits timeunit timeunits ",
    [FFL_SETTING_UNIT] = "unit units ",
};

static bool is_listed(const char *word, size_t size, const char *list)
{
    for (; *list; list = strchr(list, ' ') + 1) {
        size_t same = 0;
        while (same < size && list[same] != ' ' && ffl_to_lower(word[same]) == list[same])
            same++;
        if (same == size && list[same] == ' ')
            return true;
    }
    return false;
}

static double find_unit(const char *word, size_t size, const unit *units)
{
    while (units->words && !is_listed(word, size, units->words))
        units++;
    return units->size;
}

double ffl_unit_seconds(const char *word, size_t size)
{
    /* "Fs" is a rate, and "FS" is full scale. */
    return size == 2 && memcmp(word, "fs", 2) == 0 ? 1e-15 : find_unit(word, size, time_units);
}

double ffl_unit_hertz(const char *word, size_t size)
{
    const double hertz = find_unit(word, size, rate_units);

    /* Whoever writes "mHz" minds the case, which "mhz" does not show. */
    return hertz == 1e6 && word[0] == 'm' && word[1] != ffl_to_lower(word[1]) ? 1e-3 : hertz;
}

bool ffl_is_unit(const char *word, size_t size)
{
    return ffl_unit_seconds(word, size) > 0 || is_listed(word, size, other_units);
}

/* Of a no-break space, or a bracket from an East Asian keyboard; else 0. */
static size_t wide_gap_size(const char *at)
{
    static const char *const gaps[] = {"\xc2\xa0",     "\xef\xbc\x88", "\xef\xbc\x89",
                                       "\xef\xbc\xbb", "\xef\xbc\xbd", "\xe3\x80\x90",
                                       "\xe3\x80\x91"};

    for (size_t i = 0; *at & 0x80 && i < FFL_COUNT(gaps); i++) {
        if (strncmp(at, gaps[i], strlen(gaps[i])) == 0)
            return strlen(gaps[i]);
    }
    return 0;
}

static bool is_letter(const char *at)
{
    return (ffl_to_lower(*at) >= 'a' && ffl_to_lower(*at) <= 'z') ||
           (*at & 0x80 && !wide_gap_size(at));
}

/* Of the word or the gap that comes next. A word ends at a capital too, as in "timeMs". */
static size_t token_size(const char *word)
{
    size_t size = 1;

    if (!is_letter(word))
        return wide_gap_size(word) ? wide_gap_size(word) : 1;
    while (is_letter(word + size) &&
           !(word[size - 1] >= 'a' && word[size] >= 'A' && word[size] <= 'Z' && size > 2))
        size++;
    return size;
}

/* Returns a bit for each class of word in the name, but for fillers and units of time. */
static unsigned classify_words(const char *name, double *seconds)
{
    unsigned classes = 0;

    *seconds = 0;
    for (size_t size; *name; name += size) {
        int kind = 0;

        size = token_size(name);
        while (kind < WORD_OTHER && !is_listed(name, size, column_words[kind]))
            kind++;
        if (ffl_unit_seconds(name, size) > 0)
            *seconds = ffl_unit_seconds(name, size);
        else if (kind == WORD_PATH && name[size])
            classes = 0;
        else if (is_letter(name) && kind != WORD_FILLER)
            classes |= 1U << kind;
    }
    return classes;
}

static bool has_word(const char *name, const char *list)
{
    for (size_t size; *name; name += size) {
        size = token_size(name);
        if (is_listed(name, size, list))
            return true;
    }
    return false;
}

bool ffl_has_unknown_time_unit(const char *name)
{
    const char *bracket = strpbrk(name, "([");
    const char *rest = bracket ? bracket : strrchr(name, '/');
    double seconds;

    classify_words(name, &seconds);
    if (seconds > 0)
        return bracket && strcspn(bracket, FFL_DIGITS) < strcspn(bracket, ")]") &&
               !has_word(bracket, "since ");
    rest = rest ? rest : strstr(name, " in ");
    return has_word(name, counts) ||
           (rest && classify_words(rest, &seconds) & ~(1U << WORD_TIME | 1U << WORD_SHORT_TIME));
}

bool ffl_has_linear_unit(const char *name)
{
    return has_word(name, linear_units);
}

bool ffl_names_filter_width(const char *name)
{
    return is_listed(name, strcspn(name, " (["), widths);
}

ffl_name_kind ffl_classify_name(const char *name, double *unit_size)
{
    const unsigned times = 1U << WORD_TIME | 1U << WORD_SHORT_TIME;
    double seconds;
    const unsigned classes = classify_words(name, &seconds);
    /* Without a word for time, "min", "h" and "d" are more often something else. */
    const bool has_short_unit = seconds > 0 && seconds <= 1;

    if (unit_size)
        *unit_size = seconds;
    if (classes & 1U << WORD_TIME)
        return classes & ~times ? FFL_NAME_MAYBE_TIME : FFL_NAME_TIME;
    if (classes == 1U << WORD_SHORT_TIME)
        return seconds > 0 ? FFL_NAME_TIME : FFL_NAME_MAYBE_TIME;
    if ((has_short_unit && !(classes & ~(1U << WORD_AXIS))) || ffl_is_word(name, "x_value"))
        return FFL_NAME_MAYBE_TIME;
    if (classes & 1U << WORD_LEVEL)
        return FFL_NAME_LEVEL;
    if (classes & 1U << WORD_FREQUENCY)
        return FFL_NAME_FREQUENCY;
    if (((classes & ~(1U << WORD_AXIS)) == 1U << WORD_INDEX && seconds == 0) || !*name ||
        name[strlen(name) - 1] == '#')
        return FFL_NAME_INDEX;
    return classes == 1U << WORD_REMARK ? FFL_NAME_REMARK : FFL_NAME_OTHER;
}

ffl_setting ffl_find_setting(const char *name, size_t size)
{
    char key[32];
    size_t used = 0;

    for (size_t i = 0; i < size && used < sizeof key;
         i += is_letter(name + i) ? 1 : token_size(name + i)) {
        if (is_letter(name + i) || ffl_is_digit(name[i]))
            key[used++] = name[i];
    }
    for (size_t i = FFL_SETTING_RATE; i < FFL_COUNT(setting_names); i++) {
        if (is_listed(key, used, setting_names[i]))
            return (ffl_setting)i;
    }
    return FFL_SETTING_NONE;
}
