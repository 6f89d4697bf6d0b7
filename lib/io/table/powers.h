/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Exact powers, for going between decimal and binary. */
#ifndef FFL_IO_TABLE_POWERS_H
#define FFL_IO_TABLE_POWERS_H

#include <stdint.h>
#include <string.h>

#define FFL_MAX_POWER_OF_FIVE 27

#ifdef __SIZEOF_INT128__
typedef unsigned __int128 ffl_uint128;
#endif

static inline uint64_t ffl_power_of_five(int power)
{
    static const uint64_t powers[FFL_MAX_POWER_OF_FIVE + 1] = {1,
                                                               5,
                                                               25,
                                                               125,
                                                               625,
                                                               3125,
                                                               15625,
                                                               78125,
                                                               390625,
                                                               1953125,
                                                               9765625,
                                                               48828125,
                                                               244140625,
                                                               1220703125,
                                                               6103515625,
                                                               30517578125,
                                                               152587890625,
                                                               762939453125,
                                                               3814697265625,
                                                               19073486328125,
                                                               95367431640625,
                                                               476837158203125,
                                                               2384185791015625,
                                                               11920928955078125,
                                                               59604644775390625,
                                                               298023223876953125,
                                                               1490116119384765625,
                                                               7450580596923828125};

    return powers[power];
}

/* `power` is from -1022 to 1023. */
static inline double ffl_power_of_two(int power)
{
    const uint64_t bits = (uint64_t)(power + 1023) << 52;
    double value;

    memcpy(&value, &bits, sizeof value);
    return value;
}

#endif
