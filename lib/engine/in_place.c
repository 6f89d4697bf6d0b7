/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "engine/in_place.h"

#include "engine/convert.h"

static ffl_samples samples_of(const ffl_link *link, ffl_view view)
{
    const fftflow_stream *stream = &link->stream;
    const bool is_complex =
        stream->kind == FFTFLOW_SIGNAL ? stream->iq : stream->values == FFTFLOW_VALUES_COMPLEX;
    const bool is_planar = link->order == FFL_PLANAR;

    if (!view.data || link->order == FFL_RING_ONLY ||
        (uintptr_t)view.data % ((size_t)ffl_format_size(stream->format) << is_complex) != 0)
        return (ffl_samples){0};
    return (ffl_samples){view.data, link->written, INT64_MAX, is_planar ? view.stride : 1,
                         is_planar ? 1 : (int64_t)stream->channels};
}

void ffl_in_place_begin(fftflow_chain *chain, ffl_view input, ffl_view output, bool is_on_device)
{
    const ffl_link *first = ffl_scheduler_input(chain->scheduler);

    ffl_scheduler_lend(chain->scheduler,
                       first->is_read_in_place ? samples_of(first, input) : (ffl_samples){0},
                       samples_of(ffl_scheduler_output(chain->scheduler), output), is_on_device);
}

fftflow_status ffl_in_place_compute(fftflow_chain *chain, const ffl_piece *piece)
{
    if (!ffl_scheduler_input(chain->scheduler)->samples.data)
        return ffl_chain_compute(chain, piece);
    return ffl_scheduler_step(chain->scheduler, piece->frames, piece->is_last, false);
}

fftflow_status ffl_in_place_emit(fftflow_chain *chain, ffl_view to, bool is_last)
{
    const ffl_link *last = ffl_scheduler_output(chain->scheduler);
    const int64_t begin = last->step_begin;

    if (last->placed_begin == last->placed_end)
        return ffl_chain_emit(chain, begin, last->written - begin, to, NULL);
    if (last->placed_begin > begin)
        FFL_TRY(ffl_results_pack(chain->results, begin, last->placed_begin - begin, to));
    /* Publishing the counters is a launch of its own, and can wait for the end. */
    if (last->placed_end == last->written && !is_last)
        return FFTFLOW_OK;
    return ffl_chain_emit(chain, last->placed_end, last->written - last->placed_end,
                          ffl_view_from(to, last->placed_end - begin), NULL);
}

static fftflow_status unpack(fftflow_chain *chain, ffl_view input, int64_t begin, int64_t end,
                             ffl_counters *counters)
{
    const ffl_link *first = ffl_scheduler_input(chain->scheduler);
    ffl_convert_op op =
        ffl_conversion(&chain->runtime, first, begin,
                       ffl_view_from(input, begin - first->samples.begin), end - begin);

    op.counters = counters;
    return begin < end ? FFL_RUN(&chain->runtime, FFL_OP_UNPACK, .convert = op) : FFTFLOW_OK;
}

static fftflow_status keep_history(fftflow_chain *chain, ffl_view input)
{
    const ffl_link *first = ffl_scheduler_input(chain->scheduler);
    const int64_t oldest = ffl_max(first->samples.begin, first->written - first->history);
    const int64_t counted = ffl_max(oldest, first->counted);
    ffl_counters *counters = chain->runtime.counters;

    if (!first->has_ended)
        FFL_TRY(unpack(chain, input, oldest, counted, &counters[FFL_IGNORED_COUNTERS]));
    if (counted == first->written)
        return FFTFLOW_OK;
    FFL_TRY(unpack(chain, input, counted, first->written, counters));
    return ffl_results_pack(chain->results, 0, 0, (ffl_view){0});
}

fftflow_status ffl_in_place_end(fftflow_chain *chain, ffl_view input)
{
    const ffl_link *first = ffl_scheduler_input(chain->scheduler);
    const fftflow_status status = first->samples.data ? keep_history(chain, input) : FFTFLOW_OK;

    ffl_scheduler_lend(chain->scheduler, (ffl_samples){0}, (ffl_samples){0}, false);
    return status;
}
