/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bit rates of lossy formats, which libsndfile takes only as a level of compression. */
#ifndef FFL_IO_FORMATS_BITRATE_H
#define FFL_IO_FORMATS_BITRATE_H

#include "io/encoder.h"
#include "io/formats/sound.h"

/* Sets the bit rate of a file that has no samples yet, or refuses one that its codec lacks. */
fftflow_status ffl_sound_set_bitrate(const fftflow_writer *writer, SNDFILE *file,
                                     const SF_INFO *info, uint64_t bitrate);

#endif
