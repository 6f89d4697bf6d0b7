/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A writer that a signal cleans up after. Most file systems forget an uncommitted file by
 * themselves, but NFS and its like would keep it under a hidden name, and a signal must not fall
 * between the renames of an array and its description.
 */
#ifndef COMMAND_OUTPUT_H
#define COMMAND_OUTPUT_H

#include "failure.h"

struct output;

/* Call it before there are other threads. The process still ends by the signal. */
void output_catch_signals(void);

/* These are like the writer's own calls. Close an output whether or not it opened. */
bool output_open(const char *path, const fftflow_write_settings *settings, struct output **made,
                 struct failure *failure);
const fftflow_stream *output_stream(const struct output *output);
fftflow_status output_write(struct output *output, const void *data, uint64_t frames);
fftflow_status output_commit(struct output *output, uint64_t signal_frames);
void output_close(struct output *output);

/* For a file that the command makes itself, which then appears only when it is whole too. */
bool output_open_bytes(const char *path, struct output **made, struct failure *failure);

fftflow_status output_save_array(const char *path, const fftflow_array *array);

#endif
