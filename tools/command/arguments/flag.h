/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Flags, declared once for parsing, --help, the man page and the shells' completion. */
#ifndef COMMAND_FLAG_H
#define COMMAND_FLAG_H

#include <fftflow/fftflow.h>

typedef enum flag_type {
    FLAG_SWITCH,
    FLAG_TEXT,
    FLAG_FILE,
    FLAG_FOLDER,
    FLAG_CHOICE,
    FLAG_INTEGER,
    FLAG_REAL,
    FLAG_OF_STAGE, /* in a verb's table, the parameter of that name, perhaps with its own help */
} flag_type;

struct flag {
    const char *name; /* without its dashes; NULL ends a table */
    flag_type type;
    const char *placeholder;
    const char *help;
    const char *const *choices; /* ends with NULL */
    double minimum;
    double maximum;

    /* Set where the flag stands for a parameter of a stage, which then checks the value. */
    const fftflow_param *param;
    size_t stage;
};

struct flag_group {
    const char *title;
    const struct flag *flags;
};

extern const struct flag_group plan_flags;
extern const struct flag_group precision_flags;
extern const struct flag_group input_flags;
extern const struct flag_group output_flags;
extern const struct flag_group picture_flags;
extern const struct flag_group batch_flags;
extern const struct flag_group device_flags;
extern const struct flag_group message_flags;

#define FLAG_TEXT_SIZE 1024

struct flag flag_from_param(const fftflow_param *param, size_t stage);

/* Its help, with its choices, its range and its default. */
void flag_describe(const struct flag *flag, char text[FLAG_TEXT_SIZE]);

void flag_join_choices(const struct flag *flag, const char *separator, char text[FLAG_TEXT_SIZE]);

/* Reports a value that the flag does not take. */
bool flag_accepts(const struct flag *flag, const char *value);

#endif
