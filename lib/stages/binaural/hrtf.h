/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A head's responses, from a SOFA file or HeSuVi's channels, as filters for each speaker. */
#ifndef FFL_BINAURAL_HRTF_H
#define FFL_BINAURAL_HRTF_H

#include <fftflow/array.h>

#include "stages/binaural/speakers.h"

#define FFL_EARS 2

typedef struct ffl_hrtf ffl_hrtf;

typedef struct ffl_pair {
    fftflow_array *ears[FFL_EARS];
} ffl_pair;

/* Refuses an array that is neither kind, or cannot be brought to `rate`. Gives the taps there. */
fftflow_status ffl_hrtf_check(fftflow_array *array, double rate, int64_t *taps);

/* For a stream's speakers, at its rate. Free it whatever the result. */
fftflow_status ffl_hrtf_new(fftflow_array *array, const fftflow_stream *stream,
                            fftflow_format precision, const fftflow_listener *listener,
                            ffl_hrtf **hrtf);
void ffl_hrtf_free(ffl_hrtf *hrtf);

/* Does at once what would otherwise delay a pose. Call it before the first. */
fftflow_status ffl_hrtf_prepare_all_poses(ffl_hrtf *hrtf);

/*
 * Gives a pair for each speaker, which last until the next call. Each has the same arrays while the
 * pose calls for the same responses. Time zero is at tap `delay`, for any pose.
 */
fftflow_status ffl_hrtf_get_pairs(ffl_hrtf *hrtf, ffl_pose pose, const ffl_pair **pairs,
                                  int64_t *delay);

#endif
