/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Draws a job's results as a spectrogram, in a PNG file. */
#ifndef COMMAND_PICTURE_SINK_H
#define COMMAND_PICTURE_SINK_H

#include "jobs/sink.h"
#include "view.h"

/* What the flags and the input make of a picture with that many panels. */
struct view picture_view(const struct args *args, const fftflow_file_info *input, uint64_t panels);

/* It takes the power spectrum that the view asks for, with a channel for each panel. */
extern const struct sink_type picture_sink;

#endif
