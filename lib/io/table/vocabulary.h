/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The words by which tables name their columns, units and settings, in nearly any case. */
#ifndef FFL_IO_TABLE_VOCABULARY_H
#define FFL_IO_TABLE_VOCABULARY_H

#include <fftflow/common.h>

typedef enum ffl_name_kind {
    FFL_NAME_OTHER,
    FFL_NAME_MAYBE_TIME, /* as "T", which may be a temperature */
    FFL_NAME_TIME,
    FFL_NAME_INDEX,
    FFL_NAME_REMARK,
    FFL_NAME_FREQUENCY,
    FFL_NAME_LEVEL, /* in dB */
} ffl_name_kind;

/*
 * What a column's name says that it holds. `unit`, unless NULL, gets the seconds in the unit of
 * time that it names, or 0.
 */
ffl_name_kind ffl_classify_name(const char *name, double *unit);

static inline bool ffl_may_name_time(const char *name)
{
    const ffl_name_kind kind = ffl_classify_name(name, NULL);

    return kind == FFL_NAME_TIME || kind == FFL_NAME_MAYBE_TIME;
}

/* Whether a time's name has a unit that gives no seconds: "(ticks)", or "(0.1 ms)". */
bool ffl_has_unknown_time_unit(const char *name);

/* As "Magnitude (linear)" and "Level (V)" have. */
bool ffl_has_linear_unit(const char *name);

/* As "Q" and "BW (oct)" do. */
bool ffl_names_filter_width(const char *name);

/* The seconds in a unit of time, and the hertz in a unit of rate; 0 for any other word. */
double ffl_unit_seconds(const char *word, size_t size);
double ffl_unit_hertz(const char *word, size_t size);

/* Whether a cell with this word shows its row to be the units of the names above it. */
bool ffl_is_unit(const char *word, size_t size);

typedef enum ffl_setting {
    FFL_SETTING_NONE,
    FFL_SETTING_RATE,
    FFL_SETTING_INTERVAL,
    FFL_SETTING_START,
    FFL_SETTING_LENGTH,
    /* These have a word for their value. */
    FFL_SETTING_TIME_UNIT,
    FFL_SETTING_UNIT, /* of the setting above it */
} ffl_setting;

/* Only the name's letters and digits count: "Delta_X" is "delta x". */
ffl_setting ffl_find_setting(const char *name, size_t size);

#endif
