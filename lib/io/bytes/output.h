/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Where output bytes go. A regular file is written beside its target, without a name where the
 * file system allows, and takes the target's place when it is whole. Anything else, such as a
 * pipe or a device, is written to directly.
 */
#ifndef FFL_IO_BYTES_OUTPUT_H
#define FFL_IO_BYTES_OUTPUT_H

#include "base/workers.h"
#include "io/bytes/prefill.h"

typedef struct ffl_output {
    char *name; /* for messages */
    bool is_seekable;
    int64_t size;

    int fd;
    int64_t origin;  /* standard output need not start at its file's start */
    char *target;    /* the regular file to replace, with links followed; else NULL */
    char *temporary; /* the name that `fd` has for now, or NULL */
    int spooled_for; /* the descriptor that gets a copy at the commit, or -1 */
    bool is_busy;    /* has made a large write */
    ffl_workers *workers;
    ffl_prefill *prefill;
} ffl_output;

fftflow_status ffl_output_open(const char *path, ffl_output **output);

/* Discards what was not committed. */
void ffl_output_close(ffl_output *output);

/* Makes an empty output seekable: a pipe then gets everything at the commit. */
fftflow_status ffl_output_spool(ffl_output *output);

/* A hint that about this many more bytes will come. */
void ffl_output_expect(ffl_output *output, int64_t size);

fftflow_status ffl_output_write(ffl_output *output, const void *data, size_t size);

/* These two are for a seekable output. */
fftflow_status ffl_output_truncate(ffl_output *output, int64_t size);
fftflow_status ffl_output_write_at(ffl_output *output, int64_t position, const void *data,
                                   size_t size);

fftflow_status ffl_output_commit(ffl_output *output);

/*
 * Commits data and the file that describes it. At no moment do the two names hold the data of one
 * job and the description of another: in between, there is no description.
 */
fftflow_status ffl_output_commit_pair(ffl_output *data, ffl_output *description);

#endif
