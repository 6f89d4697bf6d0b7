/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* SigMF recordings: NAME.sigmf-data, described by NAME.sigmf-meta. Either name stands for both. */
#ifndef FFL_IO_FORMATS_SIGMF_H
#define FFL_IO_FORMATS_SIGMF_H

#include <fftflow/io.h>

bool ffl_is_sigmf(const char *path);

/* These open the input, or the outputs, themselves. */
fftflow_status ffl_sigmf_open_decoder(fftflow_reader *reader, const char *path);
fftflow_status ffl_sigmf_open_encoder(fftflow_writer *writer, const char *path,
                                      const fftflow_write_settings *settings);

#endif
