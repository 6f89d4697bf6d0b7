/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/denoise/loss.h"

#include <math.h>

#define MEASURED_SECONDS 20
/* Of the input's energy. Speech in white, pink or brown noise stays far under this. */
#define NOTABLE_SHARE 0.1
/* How far to each side of a peak its valleys are sought. */
#define PEAK_BINS 8
/* In a shorter stream, chance decides how smooth the noise looks. */
#define LEAST_FRAMES 16

static int64_t row_values(const ffl_loss *loss)
{
    return (int64_t)(loss->node->in->stream.channels * loss->node->in->stream.bins);
}

static int64_t row_bytes(const ffl_loss *loss)
{
    return row_values(loss) * ffl_format_size(loss->node->runtime->precision);
}

void ffl_loss_reserve(ffl_loss *loss, ffl_node *node)
{
    const fftflow_stream *spectrum = &node->in->stream;

    loss->node = node;
    loss->most_frames = (int64_t)fmin(
        fmax(MEASURED_SECONDS * spectrum->rate / (double)spectrum->hop, 8 * LEAST_FRAMES), 0x1p20);
    for (size_t i = 0; i < FFL_COUNT(loss->sides); i++) {
        ffl_averager_init(&loss->sides[i], FFTFLOW_UNKNOWN, true, 1);
        (void)ffl_averager_reserve(&loss->sides[i], node->runtime, row_values(loss), 1);
    }
    ffl_arena_reserve(&node->runtime->arena, &loss->means, 2 * row_bytes(loss));
}

fftflow_status ffl_loss_start(ffl_loss *loss)
{
    if (!loss->node)
        return FFTFLOW_OK;

    ffl_context *context = loss->node->runtime->context;
    FFL_TRY(FFL_CALL(context, allocate, FFL_PINNED, 2 * row_bytes(loss), &loss->downloaded));
    return FFL_CALL(context, event_new, false, &loss->arrival);
}

static fftflow_status add_frames(ffl_loss *loss, int side, int64_t frames, bool closes)
{
    const ffl_link *link = side == 0 ? loss->node->in : loss->node->out;
    ffl_average_op op = ffl_averager_take(&loss->sides[side], frames, closes);

    op.from = link->ring.data;
    op.is_complex = true;
    op.channels = (int64_t)link->stream.channels;
    op.bins = (int64_t)link->stream.bins;
    op.to = (char *)loss->means + side * row_bytes(loss);
    op.scale = 1;
    return FFL_RUN(loss->node->runtime, FFL_OP_AVERAGE, .average = op);
}

static fftflow_status measure(ffl_loss *loss, int64_t frames)
{
    ffl_queue *queue = loss->node->runtime->queue;
    const int64_t left = loss->most_frames - loss->sides[0].taken;
    const bool closes = frames >= left || loss->node->in->has_ended;

    if (closes && loss->sides[0].taken + frames < LEAST_FRAMES) {
        loss->is_judged = true;
        return FFTFLOW_OK;
    }
    for (int side = 0; side < 2 && (frames > 0 || closes); side++)
        FFL_TRY(add_frames(loss, side, ffl_min(frames, left), closes));
    loss->is_sent = closes;
    if (!closes)
        return FFTFLOW_OK;
    FFL_TRY(FFL_ON(queue, copy, loss->downloaded, loss->means, 2 * row_bytes(loss)));
    return FFL_ON(queue, record, loss->arrival);
}

static double mean_power(const ffl_loss *loss, int side, int64_t index)
{
    const int64_t at = side * row_values(loss) + index;

    return loss->node->runtime->precision == FFTFLOW_F32 ? ((const float *)loss->downloaded)[at]
                                                         : ((const double *)loss->downloaded)[at];
}

static double taken_power(const ffl_loss *loss, int64_t index)
{
    return mean_power(loss, 0, index) - mean_power(loss, 1, index);
}

/* The least that is taken from any bin, from `first` to `last`. */
static double least_taken(const ffl_loss *loss, int64_t first, int64_t last)
{
    double least = taken_power(loss, first);

    for (int64_t i = first + 1; i <= last; i++)
        least = taken_power(loss, i) < least ? taken_power(loss, i) : least;
    return fmax(least, 0);
}

/*
 * Noise of any colour is taken out smoothly over the bins, and does not count however loud it is.
 * A note is a peak, which stands above the valleys on both sides.
 */
static void judge(const ffl_loss *loss)
{
    const int64_t bins = (int64_t)loss->node->in->stream.bins;
    double whole = 0;
    double removed = 0;
    double in_peaks = 0;

    for (int64_t first = 0; first < row_values(loss); first += bins) {
        for (int64_t i = first; i < first + bins; i++) {
            const double below = least_taken(loss, ffl_max(first, i - PEAK_BINS), i);
            const double above = least_taken(loss, i, ffl_min(first + bins - 1, i + PEAK_BINS));

            whole += mean_power(loss, 0, i);
            removed += taken_power(loss, i);
            in_peaks += fmax(taken_power(loss, i) - 2 * fmax(below, above), 0);
        }
    }
    if (in_peaks > NOTABLE_SHARE * whole)
        ffl_notify(&loss->node->runtime->listener, FFTFLOW_WARNING,
                   "denoise takes %.0f%% of the signal's energy for noise: whatever is steady "
                   "counts as that, held notes too, so give music a noise sample",
                   100 * removed / whole);
}

fftflow_status ffl_loss_run(ffl_loss *loss, int64_t frames)
{
    if (!loss->node || loss->is_judged)
        return FFTFLOW_OK;
    if (!loss->is_sent)
        FFL_TRY(measure(loss, frames));
    if (!loss->is_sent)
        return FFTFLOW_OK;

    /* No later step would hear of it. */
    const fftflow_status status =
        loss->node->in->has_ended ? ffl_event_sync(loss->arrival) : ffl_event_query(loss->arrival);
    loss->is_judged = status == FFTFLOW_OK;
    if (loss->is_judged)
        judge(loss);
    return status == FFTFLOW_AGAIN ? FFTFLOW_OK : status;
}

void ffl_loss_reset(ffl_loss *loss)
{
    for (size_t i = 0; i < FFL_COUNT(loss->sides); i++)
        ffl_averager_reset(&loss->sides[i]);
    loss->is_sent = loss->is_judged = false;
}

void ffl_loss_destroy(ffl_loss *loss)
{
    if (!loss->node)
        return;
    ffl_event_free(loss->arrival);
    ffl_release(loss->node->runtime->context, FFL_PINNED, loss->downloaded);
}
