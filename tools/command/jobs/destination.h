/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the flags and the name of an output say about it, for streamed and whole results alike. */
#ifndef COMMAND_DESTINATION_H
#define COMMAND_DESTINATION_H

#include "arguments/args.h"
#include "failure.h"

/* Whether it is written as text. */
bool destination_is_table(const struct args *args, const char *output);

/* Whether it is a table or an array, whose values have no full scale. */
bool destination_has_units(const struct args *args, const char *output);

/*
 * Fails where the output would replace an input of which a part was not used. `unused` says what
 * that part is, and NULL that there is none.
 */
bool destination_spares_input(const char *output, const char *input, const char *unused,
                              struct failure *failure);

#endif
