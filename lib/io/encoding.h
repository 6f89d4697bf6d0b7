/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How files store numbers, and the way from there to a fftflow_format. */
#ifndef FFL_IO_ENCODING_H
#define FFL_IO_ENCODING_H

#include <fftflow/stream.h>

#define FFL_HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

typedef enum ffl_storage {
    FFL_STORED_AS_IS,
    FFL_STORED_UNSIGNED, /* S16 or S32, with silence at half scale */
    FFL_STORED_LOW_24,   /* S32, as 24 bits at the low end of four bytes */
    FFL_STORED_HALF,     /* F32, in 16 bits */
    FFL_STORED_BOOL,     /* F32, as a byte that is 0 or 1 */
    FFL_STORED_INT64,    /* F64, as a whole number */
    FFL_STORED_UINT64,
} ffl_storage;

typedef struct ffl_encoding {
    fftflow_format format;
    bool is_complex;
    bool is_big_endian;
    ffl_storage storage;
} ffl_encoding;

/* The bytes of one real number in the file: never more than in memory. */
int ffl_encoding_size(const ffl_encoding *encoding);

/* Turns `count` real numbers, as the file has them, into the encoding's format, in place. */
void ffl_encoding_decode(const ffl_encoding *encoding, void *data, size_t count);

void ffl_swap_bytes(void *data, size_t count, int size);

/* Integers become -1 to 1, in place. `data` has room for `to`: F32 or F64, and no smaller. */
void ffl_widen(void *data, size_t count, fftflow_format from, fftflow_format to);

#endif
