/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loudspeaker masks, as in WAVE_FORMAT_EXTENSIBLE, and the channel orders of other formats. */
#ifndef FFL_IO_FORMATS_SPEAKERS_H
#define FFL_IO_FORMATS_SPEAKERS_H

#include <fftflow/common.h>

#define FFL_MAX_SPEAKERS 18
#define FFL_SPEAKERS_STEREO 0x3
#define FFL_SPEAKER_CENTRE 0x4
#define FFL_SPEAKER_LFE 0x8

typedef struct ffl_speakers {
    uint64_t mask;
    int count; /* 0 where the file's order is the mask's, or there is no mask */
    uint8_t place_in_file[FFL_MAX_SPEAKERS]; /* of each channel, in the mask's order */
} ffl_speakers;

/* What a libsndfile format implies for that many channels. */
ffl_speakers ffl_speakers_implied(int sndfile_format, int channels);

/* To and from libsndfile's channel maps. A map that no mask can express gives no mask. */
ffl_speakers ffl_speakers_from_map(const int map[], int channels);
bool ffl_speakers_to_map(uint64_t mask, int channels, int map[FFL_MAX_SPEAKERS]);

/* Reorders frames in place. `width` is the size of a sample. */
void ffl_speakers_reorder(const ffl_speakers *speakers, bool to_file, void *data, int64_t frames,
                          size_t width);

#endif
