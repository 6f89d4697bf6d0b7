/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "engine/second_input.h"

#include "stages/spectrum.h"

static fftflow_status check_same(const char *what, double first, double second)
{
    if (first != second)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "the spectra do not match: the %s is %.10g in the first and %.10g in the "
                        "second",
                        what, first, second);
    return FFTFLOW_OK;
}

static fftflow_status check_match(const fftflow_stream *first, const fftflow_stream *second)
{
    FFL_TRY(ffl_stream_check(second));
    FFL_TRY(ffl_require_complex("the second input", second));
    FFL_TRY(check_same("rate", first->rate, second->rate));
    FFL_TRY(check_same("fft-size", (double)first->fft_size, (double)second->fft_size));
    FFL_TRY(check_same("hop", (double)first->hop, (double)second->hop));
    if (first->iq != second->iq)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "the spectra do not match: only the %s is two-sided",
                        first->iq ? "first" : "second");
    if (first->window != second->window)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "the spectra do not match: the window is %s in the first and %s in the "
                        "second",
                        fftflow_window_name(first->window), fftflow_window_name(second->window));
    if (first->window == FFTFLOW_WINDOW_KAISER)
        FFL_TRY(check_same("kaiser-beta", first->kaiser_beta, second->kaiser_beta));
    if (second->channels == 1)
        return FFTFLOW_OK;
    return check_same("number of channels", (double)first->channels, (double)second->channels);
}

fftflow_status ffl_reserve_second_input(const ffl_scheduler *scheduler, ffl_runtime *runtime,
                                        const fftflow_stream *stream)
{
    const ffl_link *first = ffl_scheduler_input(scheduler);
    const ffl_node *node = NULL;
    bool is_in_step = true;
    bool is_read = false;

    for (int64_t i = 0; (node = ffl_scheduler_node(scheduler, i)); i++) {
        is_in_step &= node->in->stream.kind == FFTFLOW_SPECTRUM;
        is_read |= node->reads_second;
        if (node->reads_second && !is_in_step)
            return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                            "a second stream meets only a spectrum that comes into the chain: put "
                            "the stft in a chain of its own");
    }
    if (is_read != (stream != NULL))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "%s",
                        stream ? "no stage reads the second input: set operand to stream"
                               : "the operand is a stream, but the chain has no second input");
    if (!stream)
        return FFTFLOW_OK;
    FFL_TRY(check_match(&first->stream, stream));
    runtime->second.stream = *stream;
    runtime->second.stream.custom_window = NULL;
    ffl_arena_reserve_ring(&runtime->arena, &runtime->second.ring, 1,
                           first->step_frames * ffl_stream_frame_values(stream),
                           runtime->precision);
    return FFTFLOW_OK;
}
