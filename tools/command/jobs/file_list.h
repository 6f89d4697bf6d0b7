/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inputs that --files-from lists. */
#ifndef COMMAND_FILE_LIST_H
#define COMMAND_FILE_LIST_H

#include "jobs/folder.h"

/*
 * Visits the path on each line of `list`, which may be "-", in order. Each is named from the
 * deepest folder that holds them all. Fails where the list cannot be read or is not text.
 */
bool file_list_visit(const char *list, const struct input_visitor *visitor,
                     struct failure *failure);

#endif
