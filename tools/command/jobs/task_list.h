/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inputs of --out-dir, paired with their outputs. */
#ifndef COMMAND_TASK_LIST_H
#define COMMAND_TASK_LIST_H

#include "arguments/args.h"
#include "failure.h"

struct task {
    char *input;
    const char *output; /* lies in the same allocation */
    uint64_t size;      /* of the input, in bytes; 0 where it is not known */
    bool is_skipped;
};

struct task_list {
    struct task *tasks;
    size_t count;
};

/*
 * Keeps this shard's inputs, in their order, and makes the folders for their outputs. `extension`,
 * with its dot, is that of outputs unless --out-type gives one; NULL follows each input. Two inputs
 * with one output, in any shard, are refused before anything is made. Clear the list in any case.
 */
bool task_list_init(struct task_list *list, const struct args *args, const char *extension,
                    struct failure *failure);
void task_list_clear(struct task_list *list);

/* Whether --skip-existing was given and the output is there, if only its samples. */
bool task_has_output(const struct args *args, const char *output);

/* Whether --skip-existing leaves this output as it is: an array needs its description too. */
bool task_is_skipped(const struct args *args, const char *output);

#endif
