/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds channels that the dB floor hides, which a chain's stats miss beside louder ones. */
#ifndef COMMAND_FLOOR_WATCH_H
#define COMMAND_FLOOR_WATCH_H

#include <fftflow/fftflow.h>

struct floor_watch {
    double floor_db;
    uint64_t channels, bins;
    bool is_f32;
    bool has_frames;
    uint64_t left; /* channels that have not risen */
    bool has_risen[FFTFLOW_MAX_CHANNELS];
};

/* For the results of `graph`. It watches nothing unless they are levels with a floor. */
void floor_watch_init(struct floor_watch *watch, const fftflow_graph *graph,
                      const fftflow_stream *output);

/* A channel is looked at only until it rises, so an ordinary one costs a single frame. */
void floor_watch_add(struct floor_watch *watch, const void *data, uint64_t frames);

/* Tells of a channel that has stayed on the floor. It may be silent, so --strict lets it pass. */
void floor_watch_tell(const struct floor_watch *watch, const char *output);

#endif
