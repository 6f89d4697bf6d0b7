/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/encoding.h"

#include <math.h>
#include <string.h>

#include "base/stream.h"

int ffl_encoding_size(const ffl_encoding *encoding)
{
    if (encoding->storage == FFL_STORED_HALF)
        return 2;
    return encoding->storage == FFL_STORED_BOOL ? 1 : ffl_format_size(encoding->format);
}

/* The data need not be aligned, and changes its type in place, so all access is by memcpy(). */
#define MAP_BACKWARDS(from_type, to_type, expression)                                              \
    for (size_t i = count; i-- > 0;) {                                                             \
        from_type x;                                                                               \
        memcpy(&x, (char *)data + i * sizeof x, sizeof x);                                         \
        const to_type y = (to_type)(expression);                                                   \
        memcpy((char *)data + i * sizeof y, &y, sizeof y);                                         \
    }

typedef struct three_bytes {
    uint8_t at[3];
} three_bytes;

void ffl_swap_bytes(void *data, size_t count, int size)
{
    if (size == 2) {
        MAP_BACKWARDS(uint16_t, uint16_t, __builtin_bswap16(x))
    } else if (size == 4) {
        MAP_BACKWARDS(uint32_t, uint32_t, __builtin_bswap32(x))
    } else if (size == 8) {
        MAP_BACKWARDS(uint64_t, uint64_t, __builtin_bswap64(x))
    } else if (size == 3) {
        for (uint8_t *at = data; count-- > 0; at += 3) {
            const uint8_t first = at[0];
            at[0] = at[2];
            at[2] = first;
        }
    }
}

static float from_half(uint16_t bits)
{
    const int exponent = bits >> 10 & 0x1f;
    const int fraction = bits & 0x3ff;
    float magnitude = fraction ? NAN : INFINITY;

    if (exponent < 0x1f)
        magnitude = exponent ? ldexpf((float)(fraction + 0x400), exponent - 25)
                             : ldexpf((float)fraction, -24);
    return bits >> 15 ? -magnitude : magnitude;
}

void ffl_encoding_decode(const ffl_encoding *encoding, void *data, size_t count)
{
    if (encoding->is_big_endian != FFL_HOST_IS_BIG_ENDIAN)
        ffl_swap_bytes(data, count, ffl_encoding_size(encoding));
    switch (encoding->storage) {
    case FFL_STORED_AS_IS:
        break;
    case FFL_STORED_UNSIGNED:
        if (encoding->format == FFTFLOW_S16) {
            MAP_BACKWARDS(uint16_t, uint16_t, x ^ 0x8000U)
        } else {
            MAP_BACKWARDS(uint32_t, uint32_t, x ^ 0x80000000U)
        }
        break;
    case FFL_STORED_LOW_24:
        MAP_BACKWARDS(uint32_t, uint32_t, x << 8)
        break;
    case FFL_STORED_HALF:
        MAP_BACKWARDS(uint16_t, float, from_half(x))
        break;
    case FFL_STORED_BOOL:
        MAP_BACKWARDS(uint8_t, float, x != 0)
        break;
    case FFL_STORED_INT64:
        MAP_BACKWARDS(int64_t, double, x)
        break;
    case FFL_STORED_UINT64:
        MAP_BACKWARDS(uint64_t, double, x)
        break;
    }
}

static int32_t from_s24(three_bytes x)
{
    const int low = FFL_HOST_IS_BIG_ENDIAN ? 2 : 0;

    return (int8_t)x.at[2 - low] * 65536 + x.at[1] * 256 + x.at[low];
}

#define WIDEN(from_type, expression)                                                               \
    if (to == FFTFLOW_F32) {                                                                       \
        MAP_BACKWARDS(from_type, float, expression)                                                \
    } else {                                                                                       \
        MAP_BACKWARDS(from_type, double, expression)                                               \
    }

void ffl_widen(void *data, size_t count, fftflow_format from, fftflow_format to)
{
    switch (from == to ? FFTFLOW_FORMAT_DEFAULT : from) {
    case FFTFLOW_U8:
        WIDEN(uint8_t, (x - 128) * 0x1p-7)
        break;
    case FFTFLOW_S8:
        WIDEN(int8_t, x * 0x1p-7)
        break;
    case FFTFLOW_S16:
        WIDEN(int16_t, x * 0x1p-15)
        break;
    case FFTFLOW_S24:
        WIDEN(three_bytes, from_s24(x) * 0x1p-23)
        break;
    case FFTFLOW_S32:
        WIDEN(int32_t, x * 0x1p-31)
        break;
    case FFTFLOW_F32:
        WIDEN(float, x)
        break;
    default:
        break;
    }
}
