/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The two forms of a streaming verb: IN OUT, and --out-dir. */
#ifndef COMMAND_STREAMING_H
#define COMMAND_STREAMING_H

#include "arguments/args.h"

/* Streams each input through the verb's stages into its output, and reports how that went. */
exit_status run_streaming(const struct args *args);

#endif
