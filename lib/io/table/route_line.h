/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One line of a list of routes: INPUT OUTPUT FILE [channel=N] [gain=DB] [delay=FRAMES]. */
#ifndef FFL_IO_TABLE_ROUTE_LINE_H
#define FFL_IO_TABLE_ROUTE_LINE_H

#include <fftflow/common.h>

/* Channels count from 1. */
typedef struct ffl_route_line {
    double input;
    double output;
    const char *file; /* within the line, and not ended; NULL for a blank line or a comment */
    size_t file_size;
    double channel; /* of the file, or 0 */
    double gain;
    double delay;
} ffl_route_line;

/* The message names neither the file nor the line. */
fftflow_status ffl_parse_route_line(const char *text, ffl_route_line *route);

#endif
