/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Compiled kernels, in fftflow/ under $XDG_CACHE_HOME or ~/.cache. It only saves time, so what
 * cannot be read or written is a miss and no error.
 */
#ifndef FFL_CUDA_JOINED_CACHE_H
#define FFL_CUDA_JOINED_CACHE_H

#include <stddef.h>
#include <stdint.h>

/* Adds a text to a key. */
uint64_t ffl_cache_hash(uint64_t key, const char *text);

/* To free(); NULL where there is no entry, or a damaged one. */
char *ffl_cache_read(uint64_t key);

/* Any number of processes may write at once. */
void ffl_cache_write(uint64_t key, const char *data, size_t size);

#endif
