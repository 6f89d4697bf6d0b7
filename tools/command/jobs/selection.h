/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the channels of an input that --select names, so that the rest cost nothing more. */
#ifndef COMMAND_SELECTION_H
#define COMMAND_SELECTION_H

#include "failure.h"
#include "figure.h"

struct selection {
    fftflow_reader *reader;
    fftflow_file_info info;               /* of what it gives */
    uint32_t channels[FIGURE_MAX_PANELS]; /* from 0 */
    void *whole_frames;                   /* NULL where it gives them as they are */
    uint64_t room;
};

/* Takes a list such as "1,3-5", of channels from 1 to `most`. */
bool selection_parse(const char *text, uint64_t most, uint32_t channels[FIGURE_MAX_PANELS],
                     uint64_t *count);

/* `text` is such a list, or NULL for all. Clear it in any case. */
bool selection_init(struct selection *selection, fftflow_reader *reader, const char *text,
                    const char *name, struct failure *failure);
void selection_clear(struct selection *selection);

/* Like the reader's own call. */
fftflow_status selection_read(struct selection *selection, void *data, uint64_t room,
                              uint64_t *frames);

#endif
