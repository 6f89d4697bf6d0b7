/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A picture on its way to a file, for streamed and whole results alike. */
#ifndef COMMAND_DRAWING_H
#define COMMAND_DRAWING_H

#include "arguments/args.h"
#include "failure.h"
#include "plot/plot.h"

/* All that it points to outlives the drawing. */
struct drawing_request {
    const struct args *args;
    const char *input;
    const char *output;
    const fftflow_file_info *info;   /* of the input; or NULL */
    const uint64_t *channel_origins; /* as fftflow_graph_trace_channels() gives them; or NULL */
    struct plot_request plot; /* but for the view and the channels, which follow from those */
    double rate;              /* of the signal, or 0 */
    char details[128];        /* follow the rate in the heading */
    fftflow_listener listener;
};

struct drawing;

/* What the flags ask of a picture. */
struct view_request drawing_view(const struct args *args);

/* Close a drawing whether or not it opened. */
bool drawing_open(const struct drawing_request *request, struct drawing **made,
                  struct failure *failure);
void drawing_add(struct drawing *drawing, const void *data, uint64_t frames);
/*
 * Puts the file in place. `seconds` is the signal's length, or 0. `peak` may be NULL, and gets the
 * greatest value in the images.
 */
bool drawing_commit(struct drawing *drawing, double seconds, double *peak, struct failure *failure);
void drawing_close(struct drawing *drawing);

/* Titles a figure that is ready, and puts it in its file. */
bool drawing_save_figure(const struct args *args, const char *input, const char *output,
                         struct figure *figure, struct failure *failure);

#endif
