/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fields of headers, in either byte order. */
#ifndef FFL_IO_BYTES_ENDIAN_H
#define FFL_IO_BYTES_ENDIAN_H

#include <stdint.h>

static inline uint16_t ffl_get_le16(const uint8_t *at)
{
    return (uint16_t)(at[0] | at[1] << 8);
}

static inline uint32_t ffl_get_le32(const uint8_t *at)
{
    return ffl_get_le16(at) | (uint32_t)ffl_get_le16(at + 2) << 16;
}

static inline uint64_t ffl_get_le64(const uint8_t *at)
{
    return ffl_get_le32(at) | (uint64_t)ffl_get_le32(at + 4) << 32;
}

static inline uint64_t ffl_get_be(const uint8_t *at, int size)
{
    uint64_t value = 0;

    for (int i = 0; i < size; i++)
        value = value << 8 | at[i];
    return value;
}

/* These two return the place after the field. */

static inline uint8_t *ffl_put_be(uint8_t *at, uint64_t value, int size)
{
    while (size-- > 0)
        *at++ = (uint8_t)(value >> 8 * size);
    return at;
}

static inline uint8_t *ffl_put_le(uint8_t *at, uint64_t value, int size)
{
    for (int i = 0; i < size; i++)
        *at++ = (uint8_t)(value >> 8 * i);
    return at;
}

#endif
