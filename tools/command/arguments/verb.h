/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What a verb is called, takes and does. Each stage of the library gets a verb by itself; any other
 * is a file in verbs/ that fills in this struct, and a row in verbs/registry.c.
 */
#ifndef COMMAND_VERB_H
#define COMMAND_VERB_H

#include "arguments/flag.h"

#define VERB_MAX_STAGES 4
#define VERB_MAX_GROUPS 8
#define VERB_MAX_EXAMPLES 6

/* The groups of flags that run_arrays() and run_streaming() read. */
#define FILE_FLAGS                                                                                 \
    &precision_flags, &input_flags, &output_flags, &picture_flags, &batch_flags, &device_flags,    \
        &message_flags
#define STREAM_FLAGS &plan_flags, FILE_FLAGS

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
    OPERANDS_GRAPH_IN_OUT,
    OPERANDS_OUT,
} verb_operands;

struct args;
struct failure;
struct sink_type;

/* What a verb goes by to make the graph for one input. */
struct fitting {
    const struct args *args;
    const char *name; /* of the input, for messages */
    const fftflow_file_info *input;
    fftflow_graph *stages; /* the verb's, with their flags set; it may change them */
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

    /* Each list ends at its first empty entry. */
    const char *stages[VERB_MAX_STAGES + 1];
    const struct flag *flags; /* NULL offers every parameter of the stages */
    const struct flag_group *groups[VERB_MAX_GROUPS + 1];
    const char *needs_one_of[5]; /* names of flags */
    struct example examples[VERB_MAX_EXAMPLES + 1];

    const char *extension; /* of its outputs under --out-dir, or NULL to go by its graph */
    exit_status (*run)(const struct args *args);

    /* The rest may be NULL. This one refuses flags that do not go together, before any work. */
    bool (*check)(const struct args *args, struct failure *failure);
    /* Appends the stages for one input to an empty graph; without it, all of `stages` serve. */
    bool (*fit)(const struct fitting *fitting, fftflow_graph *graph, struct failure *failure);
    const struct sink_type *sink; /* where the results go; without it, as the name OUT says */
};

/*
 * Gives the verb's flags in turn, and false past the last. `group` may be NULL, and gets NULL for
 * a flag that is the verb's own. Such a flag hides a group's of the same name.
 */
bool verb_get_flag(const struct verb *verb, size_t index, struct flag *found,
                   const struct flag_group **group);
bool verb_find_flag(const struct verb *verb, const char *name, struct flag *found);

#endif
