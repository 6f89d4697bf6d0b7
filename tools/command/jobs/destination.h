/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the flags and the name of an output say about it, for streamed and whole results alike. */
#ifndef COMMAND_DESTINATION_H
#define COMMAND_DESTINATION_H

#include "arguments/args.h"
#include "failure.h"

/* The type that stands in for the extension of an output of that stream, or NULL. */
const char *destination_type(const struct args *args, const char *output,
                             const fftflow_stream *stream);

/* Whether it is written as text. */
bool destination_is_table(const struct args *args, const char *output,
                          const fftflow_stream *stream);

bool destination_is_svg(const struct args *args, const char *output);

/* Whether it is a table or an array, whose values have no full scale. */
bool destination_has_units(const struct args *args, const char *output);

/*
 * The extension of a graph's outputs under --out-dir, with its dot; NULL where each follows its
 * input's. No input is needed, so that outputs can be named before any is opened.
 */
const char *destination_extension(const fftflow_graph *graph);

/*
 * Fails where the output would replace an input of which a part was not used. `unused` says what
 * that part is, and NULL that there is none.
 */
bool destination_spares_input(const char *output, const char *input, const char *unused,
                              struct failure *failure);

#endif
