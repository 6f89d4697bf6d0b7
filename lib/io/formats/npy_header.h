/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The header of NumPy's .npy format. */
#ifndef FFL_IO_FORMATS_NPY_HEADER_H
#define FFL_IO_FORMATS_NPY_HEADER_H

#include "io/bytes/input.h"
#include "io/encoding.h"

#define FFL_NPY_MAX_RANK 4      /* rows, reference, channels, bins */
#define FFL_NPY_HEADER_SIZE 128 /* as we write it, whatever the shape */

typedef struct ffl_npy_header {
    ffl_encoding encoding;
    bool is_column_major;
    int rank;
    int64_t shape[FFL_NPY_MAX_RANK];
} ffl_npy_header;

bool ffl_is_npy(const uint8_t *start, size_t size);

/* Leaves the input at the data. The rank is at least 1, and only the first dimension can be 0. */
fftflow_status ffl_npy_read_header(ffl_input *input, ffl_npy_header *header);

/* For little-endian data in C order. NumPy has no S24, and no complex integers. */
void ffl_npy_format_header(const ffl_npy_header *header, char bytes[FFL_NPY_HEADER_SIZE]);

#endif
