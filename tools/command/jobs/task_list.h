/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inputs of --out-dir, paired with their outputs. */
#ifndef COMMAND_TASK_LIST_H
#define COMMAND_TASK_LIST_H

#include "arguments/args.h"
#include "failure.h"

struct task {
    const char *input;
    char *output;
    uint64_t size; /* of the input, in bytes; 0 where it is not known */
    bool is_skipped;
};

struct task_list {
    struct task *tasks;
    size_t count;
};

/* Keeps this shard's inputs, in their order, and makes the folder. Clear it in any case. */
bool task_list_init(struct task_list *list, const struct args *args, struct failure *failure);
void task_list_clear(struct task_list *list);

/* Whether --skip-existing leaves this output as it is. */
bool task_is_skipped(const struct args *args, const char *output);

#endif
