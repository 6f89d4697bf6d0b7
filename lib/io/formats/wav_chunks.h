/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The chunks of a WAV file that say something about its samples, on their way to another file. */
#ifndef FFL_IO_FORMATS_WAV_CHUNKS_H
#define FFL_IO_FORMATS_WAV_CHUNKS_H

#include "io/encoder.h"

/* Whether a chunk of that name passes from WAV to WAV. */
bool ffl_wav_chunk_is_kept(const uint8_t *id);

/* Whether it is one of those, or padding, or a summary of the samples, such as their peak. */
bool ffl_wav_chunk_is_known(const uint8_t *id, size_t size);

/* Adds a whole chunk, with its padding. */
fftflow_status ffl_wav_chunk_append(ffl_buffer *chunks, const char *id, const void *body,
                                    size_t size);

/* Runs over whole chunks: it gives the first for NULL, and NULL after the last. */
const uint8_t *ffl_wav_chunk_next(const ffl_buffer *chunks, const uint8_t *chunk);

/*
 * Appends the metadata's chunks as they should be for the writer's samples: positions are moved to
 * its rate, and loudness, peaks and what is said of other channels are cleared.
 */
fftflow_status ffl_wav_chunks_update(const fftflow_writer *writer, const ffl_metadata *metadata,
                                     ffl_buffer *chunks);

#endif
