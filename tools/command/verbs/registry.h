/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All the verbs that the command has. */
#ifndef COMMAND_REGISTRY_H
#define COMMAND_REGISTRY_H

#include "arguments/verb.h"

/* In the order of the help. It ends with NULL, and is static. */
const struct verb *const *registry_list(void);

/* Gives NULL where no verb has that name. */
const struct verb *registry_find(const char *name);

#endif
