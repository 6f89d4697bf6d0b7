/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "io/ascii.h"
#include "io/table/number.h"
#include "io/table/powers.h"

#define ENOUGH_DIGITS 17

/* At least 17 digits of a positive number, which are enough to give it back. */
static ffl_decimal to_decimal(double value)
{
    ffl_decimal number = {0};
    char text[48];

#ifdef __SIZEOF_INT128__
    int binary_exponent;
    const uint64_t mantissa = (uint64_t)(frexp(value, &binary_exponent) * 0x1p53);
    const int power = ENOUGH_DIGITS - 1 - (int)floor((binary_exponent - 1) * 0.3010299956639812);
    const int shift = 53 - binary_exponent - power;

    if (power >= 0 && power <= FFL_MAX_POWER_OF_FIVE && shift > 0) {
        const ffl_uint128 scaled = (ffl_uint128)mantissa * ffl_power_of_five(power);
        return (ffl_decimal){(uint64_t)(((scaled >> (shift - 1)) + 1) >> 1), -power};
    }
#endif
    snprintf(text, sizeof text, "%.*e", ENOUGH_DIGITS - 1, value);

    const char *exponent = strrchr(text, 'e');
    for (const char *at = text; at < exponent; at++) {
        if (ffl_is_digit(*at))
            number.digits = number.digits * 10 + (uint64_t)(*at - '0');
    }
    number.exponent = strtol(exponent + 1, NULL, 10) - (ENOUGH_DIGITS - 1);
    return number;
}

static ffl_decimal shorten(ffl_decimal full, double value, bool is_single)
{
    const int length = ENOUGH_DIGITS + (full.digits >= UINT64_C(100000000000000000));

    for (int kept = is_single ? 6 : 15; kept < length; kept++) {
        const uint64_t unit = ffl_power_of_five(length - kept) << (length - kept);
        const ffl_decimal number = {(full.digits + unit / 2) / unit, full.exponent + length - kept};
        const double back = ffl_decimal_value(number);

        if (is_single ? (float)back == (float)value : back == value)
            return number;
    }
    return full;
}

static char *put_zeros(char *at, int64_t count)
{
    while (count-- > 0)
        *at++ = '0';
    return at;
}

static char *put_decimal(char *at, ffl_decimal number)
{
    char buffer[20];
    char *digits = buffer + sizeof buffer;

    for (; number.digits % 10 == 0; number.digits /= 10)
        number.exponent++;
    for (; number.digits > 0; number.digits /= 10)
        *--digits = (char)('0' + number.digits % 10);

    const int64_t count = buffer + sizeof buffer - digits;
    const int64_t whole = count + number.exponent;
    const bool is_scientific = whole < -4 || whole > 16;
    const int64_t before_point = is_scientific ? 1 : whole;

    if (before_point <= 0) {
        *at++ = '0';
        *at++ = '.';
        return mempcpy(put_zeros(at, -whole), digits, (size_t)count);
    }
    at = mempcpy(at, digits, (size_t)(count < before_point ? count : before_point));
    at = put_zeros(at, before_point - count);
    if (count > before_point) {
        *at++ = '.';
        at = mempcpy(at, digits + before_point, (size_t)(count - before_point));
    }
    return is_scientific ? at + snprintf(at, 8, "e%+03d", (int)(whole - 1) % 1000) : at;
}

char *ffl_format_number(char *at, double value, bool is_single)
{
    if (signbit(value) && !isnan(value))
        *at++ = '-';
    value = fabs(value);
    if (!isfinite(value))
        return stpcpy(at, isnan(value) ? "nan" : "inf");
    if (value == 0)
        return stpcpy(at, "0");
    return put_decimal(at, shorten(to_decimal(value), value, is_single));
}
