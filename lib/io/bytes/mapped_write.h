/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Writing to a file in memory with several threads. write() holds the inode's lock while it
 * allocates and copies, so only a mapping lets them share the work.
 */
#ifndef FFL_IO_BYTES_MAPPED_WRITE_H
#define FFL_IO_BYTES_MAPPED_WRITE_H

#include "base/workers.h"

/* How many threads pay for this file: 1 where a plain write() is best. */
int ffl_mapped_write_threads(int fd);

/*
 * As ffl_write_all(), to such a file, which is open for reading too and which nobody else can
 * shorten. `has_pages` says that the range was written before.
 */
bool ffl_mapped_write(ffl_workers *workers, int fd, const void *data, size_t size, int64_t offset,
                      bool has_pages);

#endif
