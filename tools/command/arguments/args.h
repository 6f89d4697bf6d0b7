/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The command line, parsed and checked. */
#ifndef COMMAND_ARGS_H
#define COMMAND_ARGS_H

#include "arguments/verb.h"

struct setting {
    struct flag flag;
    const char *value; /* for a switch "", or a stage's "true" or "false" */
};

struct args {
    const struct verb *verb;
    struct setting *settings; /* in the order given */
    size_t setting_count;
    const char *graph;  /* its text, for a verb that takes one */
    const char **paths; /* ends with NULL */
    size_t path_count;
    char output_extension[16]; /* of --out-type, or empty */
};

/* Takes the words after the verb, and reports what is wrong with them. Clear it in any case. */
exit_status args_parse(struct args *args, const struct verb *verb, int count, char *const *words);
void args_clear(struct args *args);

/* A flag that is given twice has its last value. */
bool args_has(const struct args *args, const char *name);
const char *args_text(const struct args *args, const char *name);
double args_number(const struct args *args, const char *name, double otherwise);
fftflow_format args_format(const struct args *args, const char *name, fftflow_format otherwise);
size_t args_choice(const struct args *args, const char *name, size_t otherwise);

/* OUT, or NULL where the call names none. */
const char *args_output_path(const struct args *args);

/* In bits a second, or 0 where none was given. */
uint64_t args_bitrate(const struct args *args);

/* The extension that --out-type stands for, with its dot and without; NULL where there is none. */
const char *args_output_extension(const struct args *args);
const char *args_output_type(const struct args *args);

/* Whether results are drawn. `output` may be NULL, to go by the verb and the flags alone. */
bool args_has_picture(const struct args *args, const char *output);

/* Loads the stages' files, and `listener` hears of them. Free the graph in any case. */
fftflow_status args_make_graph(const struct args *args, fftflow_listener listener,
                               fftflow_graph **graph);

fftflow_read_settings args_read_settings(const struct args *args, fftflow_listener listener);
fftflow_device_settings args_device_settings(const struct args *args, fftflow_listener listener);

#endif
