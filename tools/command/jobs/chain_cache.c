/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/chain_cache.h"

#include <stdlib.h>

struct chain_cache {
    struct job_context *context;
    fftflow_chain *chain;
    fftflow_format precision;
    unsigned warnings;
};

struct chain_cache *chain_cache_new(struct job_context *context)
{
    struct chain_cache *cache = calloc(1, sizeof *cache);

    if (cache)
        cache->context = context;
    return cache;
}

void chain_cache_free(struct chain_cache *cache)
{
    if (cache && !context_ends_with_process(cache->context))
        fftflow_chain_free(cache->chain);
    free(cache);
}

static bool is_same_stream(const fftflow_stream *a, const fftflow_stream *b)
{
    return a->kind == b->kind && a->format == b->format && a->channels == b->channels &&
           a->rate == b->rate && a->iq == b->iq && a->mel == b->mel && a->values == b->values &&
           a->window == b->window && a->bins == b->bins && a->fft_size == b->fft_size &&
           a->hop == b->hop && a->kaiser_beta == b->kaiser_beta && a->average == b->average &&
           a->scaling == b->scaling && a->centred == b->centred && a->unpadded == b->unpadded &&
           a->reference == b->reference && a->channel_mask == b->channel_mask;
}

static bool can_serve(const struct chain_cache *cache, const struct chain_request *request)
{
    const fftflow_chain_info *info = cache->chain ? fftflow_chain_get_info(cache->chain) : NULL;
    const fftflow_stream *input = &request->input->stream;

    /* A window that came with an input is freed with it, and so cannot be compared. */
    return info && cache->precision == request->precision && !input->custom_window &&
           is_same_stream(&info->input, input) && is_same_stream(&info->output, &request->output);
}

fftflow_status chain_cache_get(struct chain_cache *cache, const struct chain_request *request,
                               fftflow_chain **chain, unsigned *warnings)
{
    fftflow_status status = FFTFLOW_OK;

    if (!can_serve(cache, request) || fftflow_chain_reset(cache->chain) != FFTFLOW_OK) {
        fftflow_chain_free(cache->chain);
        cache->chain = NULL;
        cache->precision = request->precision;
        status = context_make_chain(cache->context, request, &cache->chain, &cache->warnings);
    }
    *chain = cache->chain;
    *warnings = cache->warnings;
    return status;
}

uint64_t chain_cache_bytes(const struct chain_cache *cache)
{
    fftflow_chain_stats stats = {0};

    if (cache->chain)
        fftflow_chain_get_stats(cache->chain, &stats);
    return stats.device_bytes + stats.pinned_bytes;
}
