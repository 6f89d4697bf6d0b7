/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "arguments/flag.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report.h"
#include "text.h"

/* A bound beyond this is there for safety, and would only clutter the help. */
#define LARGEST_BOUND_SHOWN 1e8

struct flag flag_from_param(const fftflow_param *param, size_t stage)
{
    struct flag made = {
        .name = param->name,
        .type = FLAG_TEXT,
        .placeholder = param->placeholder,
        .help = param->help,
        .choices = param->choices,
        .minimum = param->minimum,
        .maximum = param->maximum,
        .param = param,
        .stage = stage,
    };

    if (param->type == FFTFLOW_PARAM_INTEGER)
        made.type = FLAG_INTEGER;
    else if (param->type == FFTFLOW_PARAM_REAL)
        made.type = FLAG_REAL;
    else if (param->type == FFTFLOW_PARAM_CHOICE)
        made.type = FLAG_CHOICE;
    else if (param->type == FFTFLOW_PARAM_FILE)
        made.type = FLAG_FILE;
    else if (param->type == FFTFLOW_PARAM_BOOLEAN)
        made.type = FLAG_SWITCH;
    if (made.type == FLAG_SWITCH)
        made.placeholder = NULL;
    return made;
}

void flag_join_choices(const struct flag *flag, const char *separator, char text[FLAG_TEXT_SIZE])
{
    text[0] = '\0';
    for (size_t i = (size_t)flag->minimum; flag->choices[i]; i++)
        text_append(text, FLAG_TEXT_SIZE, "%s%s", text[0] ? separator : "", flag->choices[i]);
}

static void append_range_and_default(const fftflow_param *param, char text[FLAG_TEXT_SIZE])
{
    if (fabs(param->minimum) < LARGEST_BOUND_SHOWN && param->maximum < LARGEST_BOUND_SHOWN)
        text_append(text, FLAG_TEXT_SIZE, " From %.9g to %.9g%s.", param->minimum, param->maximum,
                    param->allows_auto ? ", or auto" : "");
    if (param->allows_auto && param->initial == FFTFLOW_AUTO)
        text_append(text, FLAG_TEXT_SIZE, " Default: auto.");
    else
        text_append(text, FLAG_TEXT_SIZE, " Default: %.9g.", param->initial);
}

void flag_describe(const struct flag *flag, char text[FLAG_TEXT_SIZE])
{
    text[0] = '\0';
    text_append(text, FLAG_TEXT_SIZE, "%s.", flag->help);
    text[0] = (char)toupper((unsigned char)text[0]);
    if (flag->type == FLAG_CHOICE) {
        char choices[FLAG_TEXT_SIZE];

        flag_join_choices(flag, ", ", choices);
        text_append(text, FLAG_TEXT_SIZE, " One of: %s.", choices);
        if (flag->param)
            text_append(text, FLAG_TEXT_SIZE, " Default: %s.",
                        flag->choices[(size_t)flag->param->initial]);
    } else if (flag->param && (flag->type == FLAG_INTEGER || flag->type == FLAG_REAL)) {
        append_range_and_default(flag->param, text);
    }
}

static bool accepts_choice(const struct flag *flag, const char *value)
{
    char choices[FLAG_TEXT_SIZE];

    for (size_t i = 0; flag->choices[i]; i++)
        if (strcmp(value, flag->choices[i]) == 0)
            return true;
    flag_join_choices(flag, ", ", choices);
    report_error("--%s must be one of %s, not '%s'", flag->name, choices, value);
    return false;
}

static bool accepts_number(const struct flag *flag, const char *value)
{
    const bool is_whole = flag->type == FLAG_INTEGER;
    char *end = NULL;
    const double number = strtod(value, &end);

    if (*end == '\0' && number >= flag->minimum && number <= flag->maximum &&
        (!is_whole || number == floor(number)))
        return true;
    report_error("--%s must be a %s from %g to %g, not '%s'", flag->name,
                 is_whole ? "whole number" : "number", flag->minimum, flag->maximum, value);
    return false;
}

bool flag_accepts(const struct flag *flag, const char *value)
{
    if (!value || !value[0]) {
        report_error("--%s needs a value: %s", flag->name, flag->placeholder);
        return false;
    }
    if (flag->param)
        return true;
    if (flag->type == FLAG_CHOICE)
        return accepts_choice(flag, value);
    if (flag->type == FLAG_INTEGER || flag->type == FLAG_REAL)
        return accepts_number(flag, value);
    return true;
}
