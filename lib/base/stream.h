/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Facts about streams. */
#ifndef FFL_BASE_STREAM_H
#define FFL_BASE_STREAM_H

#include <fftflow/stream.h>

#include "base/format.h"

FFTFLOW_BEGIN_DECLS

#define FFL_DEFAULT_FFT_SIZE 2048
#define FFL_MAX_FFT_SIZE (1 << 24)
#define FFL_MAX_KAISER_BETA 100
#define FFL_MAX_AVERAGE INT32_MAX

/* In the order of their enums, ending with NULL. */
extern const char *const ffl_values_names[];
extern const char *const ffl_own_values_names[]; /* only those that need no reference */
extern const char *const ffl_window_names[];
extern const char *const ffl_scaling_names[];

/* How many bins a transform of `size` samples has. */
FFL_INLINE int64_t ffl_bin_count(int64_t size, bool iq)
{
    return iq ? size : size / 2 + 1;
}

/* The signal behind a spectrum, or a signal with no stray fields of a spectrum. */
fftflow_stream ffl_signal_of(const fftflow_stream *stream);

/* Whether its values relate each channel to a reference. */
static inline bool ffl_stream_has_pairs(const fftflow_stream *stream)
{
    return stream->kind == FFTFLOW_SPECTRUM && stream->values >= FFTFLOW_VALUES_CROSS;
}

bool ffl_stream_is_complex(const fftflow_stream *stream);

/* Real numbers in a frame: a complex value counts as two. */
int64_t ffl_stream_frame_values(const fftflow_stream *stream);

/* Samples of the signal from one frame to the next; 0 where one frame stands for them all. */
int64_t ffl_stream_frame_step(const fftflow_stream *stream);

/* Frames in a second, likewise. */
double ffl_stream_frame_rate(const fftflow_stream *stream);

/* How many frames `stream` has in the time of one of `other`. */
double ffl_frames_per_frame(const fftflow_stream *stream, const fftflow_stream *other);

/* The frames of the STFT of `signal_frames` samples, with the extra one where it has one. */
int64_t ffl_spectrum_frames(const fftflow_stream *spectrum, int64_t signal_frames);

/* Whether the last of so many frames is that extra one. `signal_frames` may be -1 for not known. */
bool ffl_ends_on_extra_frame(const fftflow_stream *stream, int64_t frames, int64_t signal_frames);

/* Refuses a description that is out of range or contradicts itself. */
fftflow_status ffl_stream_check(const fftflow_stream *stream);

FFTFLOW_END_DECLS

#endif
