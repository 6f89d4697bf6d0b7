/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/table/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"
#include "base/util.h"
#include "io/ascii.h"
#include "io/table/powers.h"

#define EXACT_DIGITS 19     /* what 64 bits always hold */
#define DECISIVE_DIGITS 800 /* later ones can only break a tie */
#define MAX_EXPONENT 100000000

static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* Succeeds where one rounding is all that it takes. */
static bool convert_quickly(ffl_decimal number, double *value)
{
    const int64_t power = llabs(number.exponent);

    if (number.digits == 0) {
        *value = 0;
        return true;
    }
    if (number.digits <= UINT64_C(1) << 53 && power < (int64_t)FFL_COUNT(powers_of_ten)) {
        const double digits = (double)number.digits;
        *value =
            number.exponent < 0 ? digits / powers_of_ten[power] : digits * powers_of_ten[power];
        return true;
    }
#ifdef __SIZEOF_INT128__
    if (number.exponent < 0 && power <= FFL_MAX_POWER_OF_FIVE) {
        /* 10^n is 5^n 2^n. The quotient gets 62 or 63 bits, and a last one for any remainder. */
        const uint64_t divisor = ffl_power_of_five((int)power);
        const int shift = 62 + __builtin_clzll(number.digits) - __builtin_clzll(divisor);
        const ffl_uint128 dividend = (ffl_uint128)number.digits << shift;
        const uint64_t quotient = (uint64_t)(dividend / divisor);
        const bool is_inexact = quotient * divisor != (uint64_t)dividend;

        *value = (double)(int64_t)(quotient | is_inexact) * ffl_power_of_two(-shift - (int)power);
        return true;
    }
#endif
    return false;
}

/* strtod() is given no decimal mark, which is all that it would take from the locale. */
static double convert_slowly(const char *digits, const char *end, int64_t exponent)
{
    char text[DECISIVE_DIGITS + 32];
    size_t used = 0;
    bool dropped_any = false;

    for (; digits < end; digits++) {
        if (!ffl_is_digit(*digits) || (used == 0 && *digits == '0'))
            continue;
        if (used < DECISIVE_DIGITS) {
            text[used++] = *digits;
        } else {
            dropped_any |= *digits != '0';
            exponent++;
        }
    }
    snprintf(text + used, sizeof text - used, "%de%" PRId64, dropped_any, exponent - 1);
    return strtod(text, NULL);
}

double ffl_decimal_value(ffl_decimal number)
{
    char text[48];
    double value;

    if (convert_quickly(number, &value))
        return value;
    snprintf(text, sizeof text, "%" PRIu64 "e%" PRId64, number.digits, number.exponent);
    return strtod(text, NULL);
}

static const char *scan_digits(const char *at, uint64_t *digits)
{
    uint64_t sum = *digits;

    for (; ffl_is_digit(*at); at++)
        sum = sum * 10 + (uint64_t)(*at - '0');
    *digits = sum;
    return at;
}

/* Fortran writes D for E. */
static const char *scan_exponent(const char *text, int64_t *exponent)
{
    int64_t power = 0;

    if (ffl_to_lower(*text) != 'e' && ffl_to_lower(*text) != 'd')
        return text;
    const char *at = text + 1 + (text[1] == '-' || text[1] == '+');
    if (!ffl_is_digit(*at))
        return text;
    for (; ffl_is_digit(*at); at++)
        power = ffl_min(power * 10 + (*at - '0'), MAX_EXPONENT);
    *exponent += text[1] == '-' ? -power : power;
    return at;
}

static const char *scan_non_finite(const char *text, double *value)
{
    *value = ffl_to_lower(*text) == 'n' ? NAN : INFINITY;
    if (ffl_starts_with(text, "infinity"))
        return text + strlen("infinity");
    return ffl_starts_with(text, "inf") || ffl_starts_with(text, "nan") ? text + 3 : NULL;
}

static const char *scan_magnitude(const char *text, char point, double *value)
{
    ffl_decimal number = {0};
    const char *end = scan_digits(text, &number.digits);
    int64_t count = end - text;

    if (*end == point) {
        const char *fraction = end + 1;
        end = scan_digits(fraction, &number.digits);
        number.exponent = fraction - end;
        count += end - fraction;
    }
    if (count == 0)
        return scan_non_finite(text, value);
    for (const char *at = text; count > EXACT_DIGITS && (*at == '0' || *at == point); at++)
        count -= *at == '0';

    const char *after = scan_exponent(end, &number.exponent);
    if (count <= EXACT_DIGITS && convert_quickly(number, value))
        return after;
    *value = convert_slowly(text, end, number.exponent);
    return isfinite(*value) ? after : NULL;
}

const char *ffl_scan_number(const char *text, char point, double *value)
{
    static const double signs[] = {1, -1};
    const bool is_negative = *text == '-';
    const char *end = scan_magnitude(text + (is_negative | (*text == '+')), point, value);

    if (end)
        *value *= signs[is_negative];
    return end;
}

/* Returns what follows the number and its blanks, or NULL. */
static const char *scan_finite(const char *text, double *value)
{
    const char *end = ffl_scan_number(text + strspn(text, FFL_SPACES), '.', value);

    return end && isfinite(*value) ? end + strspn(end, FFL_SPACES) : NULL;
}

fftflow_status ffl_parse_number(const char *text, double *value)
{
    double number = 0;
    const char *end = scan_finite(text, &number);

    if (!end || *end)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "\"%.60s\" is not a number", text);
    *value = number;
    return FFTFLOW_OK;
}

fftflow_status ffl_parse_number_list(const char *name, const char *text, fftflow_array **array)
{
    fftflow_array_info info = {.format = FFTFLOW_F64, .shape = {1}, .name = name};

    *array = NULL;
    for (const char *at = text; *at; at++)
        info.shape[0] += *at == ',';

    double *values = malloc(info.shape[0] * sizeof *values);
    if (!values)
        return FFL_OUT_OF_MEMORY();
    for (uint64_t i = 0; i < info.shape[0]; i++) {
        const char *end = scan_finite(text, &values[i]);
        if (!end || (*end && *end != ',')) {
            free(values);
            return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                            "%s: value %" PRIu64 ", \"%.*s\", is not a number", name, i + 1,
                            (int)ffl_min((int64_t)strcspn(text, ","), 60), text);
        }
        text = end + 1;
    }
    return ffl_array_adopt(&info, values, array);
}
