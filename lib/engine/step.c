/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One step of a chain, and what becomes of the chain when one fails. */
#include <stdatomic.h>
#include <stdio.h>

#include "engine/chain.h"

fftflow_status ffl_chain_check(const fftflow_chain *chain)
{
    FFL_REQUIRE(chain);

    const fftflow_status failure = atomic_load(&chain->failure);
    return failure ? FFL_FAIL(failure, "%s", chain->failure_cause) : FFTFLOW_OK;
}

fftflow_status ffl_chain_check_open(fftflow_chain *chain, bool is_pair)
{
    FFL_TRY(ffl_chain_check(chain));
    chain->lent = 0;
    if (chain->state == FFL_FINISHING)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the stream is finished; reset the chain first");
    if (is_pair != (ffl_slots_get_settings(chain->slots)->second.rows > 0))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the chain has %s",
                        is_pair ? "no second input"
                                : "a second input: use fftflow_chain_send_pair()");
    return FFTFLOW_OK;
}

fftflow_status ffl_chain_check_idle(fftflow_chain *chain)
{
    FFL_TRY(ffl_chain_check_open(chain, false));
    if (chain->staged > 0 || ffl_results_peek(chain->results))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "collect and receive what was sent first");
    chain->state = FFL_FLOWING;
    return FFTFLOW_OK;
}

fftflow_status ffl_chain_sync(fftflow_chain *chain)
{
    const fftflow_status uploaded = ffl_slots_sync(chain->slots);
    const fftflow_status computed = ffl_queue_sync(chain->runtime.queue);
    const fftflow_status downloaded = ffl_results_sync(chain->results);

    return uploaded ? uploaded : computed ? computed : downloaded;
}

fftflow_status ffl_chain_latch(fftflow_chain *chain, fftflow_status status)
{
    if (status >= FFTFLOW_OK)
        return status;
    if (!atomic_load(&chain->failure)) {
        snprintf(chain->failure_cause, sizeof chain->failure_cause, "%s", fftflow_last_error());
        atomic_store(&chain->failure, status);
        /* A step that stopped halfway has recorded no event to guard the memory that it uses. */
        (void)ffl_chain_sync(chain);
    }
    return ffl_chain_check(chain);
}

fftflow_status ffl_chain_compute(fftflow_chain *chain, const ffl_piece *piece)
{
    if (piece->frames > 0)
        FFL_TRY(ffl_slots_unpack(chain->slots, piece, ffl_scheduler_input(chain->scheduler)));
    return ffl_scheduler_step(chain->scheduler, piece->frames, piece->is_last, piece->drains);
}

fftflow_status ffl_chain_emit(fftflow_chain *chain, int64_t position, int64_t frames, ffl_view to,
                              ffl_event *done)
{
    FFL_TRY(ffl_results_pack(chain->results, position, frames, to));
    if (done)
        FFL_TRY(FFL_ON(chain->runtime.queue, record, done));
    FFL_TRY(ffl_scheduler_run_ahead(chain->scheduler));
    return ffl_queue_submit(chain->runtime.queue);
}

fftflow_status ffl_chain_step(fftflow_chain *chain, const ffl_piece *piece, fftflow_buffer **result)
{
    const ffl_link *last = ffl_scheduler_output(chain->scheduler);

    *result = NULL;
    FFL_TRY(ffl_chain_compute(chain, piece));
    if (last->written == last->step_begin)
        return ffl_chain_emit(chain, 0, 0, (ffl_view){0}, NULL);
    FFL_TRY(ffl_results_push(chain->results, result));
    return ffl_chain_emit(chain, last->step_begin, (*result)->frames,
                          ffl_buffer_device_view(*result), (*result)->written);
}
