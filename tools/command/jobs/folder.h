/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inputs that lie below a folder. */
#ifndef COMMAND_FOLDER_H
#define COMMAND_FOLDER_H

#include "arguments/args.h"
#include "failure.h"

/*
 * Is given an input, and `name`, which is where its result belongs below the output folder. The
 * name is relative and never climbs. Both strings last only for the call. False stops the search.
 */
struct input_visitor {
    bool (*visit)(void *user, const char *path, const char *name, struct failure *failure);
    void *user;
};

/*
 * Visits the files whose extensions say that they hold signals, sorted by name so that every shard
 * sees the same list, and notes how many others there are. It follows links, and passes over hidden
 * names and the output folder. Fails where a folder cannot be read, or there is no input at all.
 */
bool folder_visit(const struct args *args, const char *folder, const struct input_visitor *visitor,
                  struct failure *failure);

#endif
