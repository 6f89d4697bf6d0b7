/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The command line, parsed and checked. */
#ifndef COMMAND_ARGS_H
#define COMMAND_ARGS_H

#include "arguments/verb.h"

struct setting {
    struct flag flag;
    const char *value; /* "" for a switch */
};

struct call {
    const struct verb *verb;
    struct setting *settings; /* in the order given */
    size_t setting_count;
    const char **paths;
    size_t path_count;
};

/* Takes the words after the verb, and reports what is wrong with them. Clear it in any case. */
exit_status call_parse(struct call *call, const struct verb *verb, int count, char *const *words);
void call_clear(struct call *call);

/* A flag that is given twice has its last value. */
bool call_has(const struct call *call, const char *name);
const char *call_text(const struct call *call, const char *name);
double call_number(const struct call *call, const char *name, double otherwise);
fftflow_format call_format(const struct call *call, const char *name, fftflow_format otherwise);
size_t call_choice(const struct call *call, const char *name, size_t otherwise);

fftflow_read_settings call_read_settings(const struct call *call, fftflow_listener listener);
fftflow_device_settings call_device_settings(const struct call *call, fftflow_listener listener);

#endif
