/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A thread that fills a file in memory with zeros ahead of its writer. Getting the pages is the
 * part of writing that threads cannot share, and it can be done while a chain is still starting.
 */
#ifndef FFL_IO_BYTES_PREFILL_H
#define FFL_IO_BYTES_PREFILL_H

#include <fftflow/common.h>

typedef struct ffl_prefill ffl_prefill;

/* Gives NULL, which the other two accept, where it cannot be had. */
ffl_prefill *ffl_prefill_begin(int fd, int64_t begin, int64_t end);

/* Makes it safe to write the bytes before `end`, and says whether they have their pages. */
bool ffl_prefill_claim(ffl_prefill *start, int64_t end);

/* Frees it. The file may be left longer than what was written to it. */
void ffl_prefill_stop(ffl_prefill *start);

#endif
