/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A verb is a file that fills in this struct, and a row of the table in verbs/registry.c. */
#ifndef COMMAND_VERB_H
#define COMMAND_VERB_H

#include "arguments/flag.h"

#define VERB_MAX_STAGES 4
#define VERB_MAX_GROUPS 6
#define VERB_MAX_EXAMPLES 6

/* The groups of flags that run_streaming() and run_arrays() read. */
#define FILE_FLAGS                                                                                 \
    &precision_flags, &input_flags, &output_flags, &batch_flags, &device_flags, &message_flags

typedef enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
} exit_status;

/* What a verb takes beside its flags. */
typedef enum verb_operands {
    OPERANDS_NONE,
    OPERANDS_FILES,  /* one or more, which it only reads */
    OPERANDS_IN_OUT, /* or, with --out-dir, inputs alone */
} verb_operands;

struct args;
struct failure;

/* The stages of one job. */
struct plan {
    fftflow_stage *stages[VERB_MAX_STAGES];
    uint64_t count;
};

struct example {
    const char *purpose;
    const char *command;
};

struct verb {
    const char *name;
    const char *summary;
    const char *description;
    verb_operands operands;
    bool draws; /* OUT is a picture of what the stages give */

    /* Each list ends at its first empty entry. */
    const char *stages[VERB_MAX_STAGES + 1];
    const struct flag *flags; /* NULL offers every parameter of the stages */
    const struct flag_group *groups[VERB_MAX_GROUPS + 1];
    const char *needs_one_of[3]; /* names of flags */
    struct example examples[VERB_MAX_EXAMPLES + 1];

    const char *extension; /* of its outputs under --out-dir, or NULL to keep the input's */
    exit_status (*run)(const struct args *args);

    /* The rest may be NULL. This one refuses flags that do not go together, before any work. */
    bool (*check)(const struct args *args, struct failure *failure);
    /* Fits copies of the stages to one input, and may lower their count. */
    fftflow_status (*fit)(const struct args *args, const fftflow_file_info *input,
                          struct plan *plan);
};

/*
 * Gives the verb's flags in turn, and false past the last. `group` may be NULL, and gets NULL for
 * a flag that is the verb's own.
 */
bool verb_get_flag(const struct verb *verb, size_t index, struct flag *found,
                   const struct flag_group **group);
bool verb_find_flag(const struct verb *verb, const char *name, struct flag *found);

#endif
