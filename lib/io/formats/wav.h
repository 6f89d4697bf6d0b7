/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * WAV and RF64 with PCM or float samples. libsndfile has the other codecs, and is not used for
 * these because:
 * - it stops at 1,024 channels, and at rates that fit an int;
 * - it writes no WAV to a pipe, and on one it takes a placeholder length at its word, or the chunks
 *   after the samples for samples;
 * - it converts through a small buffer, where we read straight into the caller's memory, on several
 *   threads;
 * - it passes on only the chunks that it understands, and reads only the first chunk of samples.
 */
#ifndef FFL_IO_FORMATS_WAV_H
#define FFL_IO_FORMATS_WAV_H

#include <string.h>

#include "io/decoder.h"
#include "io/encoding.h"

#define FFL_RIFF_HEADER_SIZE 12
#define FFL_CHUNK_HEADER_SIZE 8

/* What follows the format's tag in the GUID of an extensible file. */
#define FFL_WAVE_GUID_SIZE 12
#define FFL_WAVE_PLAIN_GUID "\0\0\x10\0\x80\0\0\xaa\0\x38\x9b\x71"
#define FFL_WAVE_B_FORMAT_GUID "\x21\x07\xd3\x11\x86\x44\xc8\xc1\xca\0\0\0"

/*
 * A JUNK chunk of these bytes says that the channels are pairs of I and Q. Other programs pass over
 * it without complaint, and do not copy it to a file whose channels they may have changed.
 */
#define FFL_WAVE_IQ_MARK "fftflow IQ"

enum {
    FFL_WAVE_PCM = 1,
    FFL_WAVE_FLOAT = 3,
    FFL_WAVE_MPEG = 0x50,
    FFL_WAVE_MP3 = 0x55,
    FFL_WAVE_EXTENSIBLE = 0xfffe
};

static inline bool ffl_has_id(const uint8_t *bytes, const char *id)
{
    return memcmp(bytes, id, 4) == 0;
}

bool ffl_is_wav(const uint8_t *start, size_t size);

/* The input is at its start. */
fftflow_status ffl_wav_open_decoder(fftflow_reader *reader);

/* `extension` may ask for RF64 or for B-format. */
fftflow_status ffl_wav_open_encoder(fftflow_writer *writer, const char *extension,
                                    const fftflow_write_settings *settings);

/* An ffl_trailer_test, for the chunks that follow samples of unstated length. */
bool ffl_wav_is_trailer(const uint8_t *bytes, size_t size, bool is_odd, bool is_all);

/*
 * Passes the chunks after a chunk of samples, whose last byte the input has just passed. It stops
 * in the next such chunk and gives its `size`, or else gives FFTFLOW_END, with a warning if there
 * are bytes that are no chunks.
 */
fftflow_status ffl_wav_find_more_samples(fftflow_reader *reader, bool is_odd, int64_t *size);

/* The decoder for samples in many chunks. The input is in the first, which has `size` bytes. */
fftflow_status ffl_wav_open_segments(fftflow_reader *reader, const ffl_encoding *encoding,
                                     int64_t size);

#endif
