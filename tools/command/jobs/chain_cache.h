/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The chain that one job leaves to the next on its thread, which reuses it if the streams agree. */
#ifndef COMMAND_CHAIN_CACHE_H
#define COMMAND_CHAIN_CACHE_H

#include "jobs/context.h"

struct chain_cache;

/* Gives NULL when out of memory. */
struct chain_cache *chain_cache_new(struct job_context *context);
void chain_cache_free(struct chain_cache *cache);

/*
 * Gives a chain at the start of a stream, which belongs to the cache and lasts until the next call.
 * `warnings` gets how many the stages gave when it was made.
 */
fftflow_status chain_cache_get(struct chain_cache *cache, const struct chain_request *request,
                               fftflow_chain **chain, unsigned *warnings);

/* The memory that its chain holds, on the device and pinned. */
uint64_t chain_cache_bytes(const struct chain_cache *cache);

#endif
