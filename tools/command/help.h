/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What --help prints. */
#ifndef COMMAND_HELP_H
#define COMMAND_HELP_H

#include <stdio.h>

#include "arguments/verb.h"

extern const char help_introduction[];
extern const char help_exit_status[];

/* Gives the forms of a verb's paths in turn, and NULL past the last. */
const char *help_operands(const struct verb *verb, size_t index);

void help_print_overview(FILE *stream);
void help_print_verb(const struct verb *verb);

#endif
