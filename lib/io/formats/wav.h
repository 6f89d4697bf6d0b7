/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* WAV and RF64 with PCM or float samples. libsndfile has the other codecs. */
#ifndef FFL_IO_FORMATS_WAV_H
#define FFL_IO_FORMATS_WAV_H

#include <fftflow/io.h>

#define FFL_RIFF_HEADER_SIZE 12
#define FFL_CHUNK_HEADER_SIZE 8

enum {
    FFL_WAVE_PCM = 1,
    FFL_WAVE_FLOAT = 3,
    FFL_WAVE_EXTENSIBLE = 0xfffe
};

bool ffl_is_wav(const uint8_t *start, size_t size);

/* The input is at its start. */
fftflow_status ffl_wav_open_decoder(fftflow_reader *reader);

fftflow_status ffl_wav_open_encoder(fftflow_writer *writer, const fftflow_write_settings *settings,
                                    bool always_rf64);

/* An ffl_trailer_test, for the chunks that follow samples of unstated length. */
bool ffl_wav_is_trailer(const uint8_t *bytes, size_t size, bool is_odd, bool is_all);

#endif
