/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sound files, through libsndfile. */
#ifndef FFL_IO_FORMATS_SOUND_H
#define FFL_IO_FORMATS_SOUND_H

#include <fftflow/io.h>
#include <sndfile.h>

#define FFL_SOUND_MAX_CHANNELS 1024 /* libsndfile's */

/*
 * FFTFLOW_END says that libsndfile does not take the file, and leaves its reason in the last error;
 * another decoder may then try.
 */
fftflow_status ffl_sound_open_decoder(fftflow_reader *reader);

bool ffl_sound_has_extension(const char *extension);
fftflow_status ffl_sound_open_encoder(fftflow_writer *writer, const char *extension,
                                      const fftflow_write_settings *settings);

/* sf_open_virtual(), for any thread. A failure leaves libsndfile's reason in the last error. */
SNDFILE *ffl_sound_open(SF_VIRTUAL_IO *io, int mode, SF_INFO *info, void *user);

/* The format that loses nothing of a libsndfile format's samples. */
fftflow_format ffl_sound_sample_format(int sndfile_format);

#endif
