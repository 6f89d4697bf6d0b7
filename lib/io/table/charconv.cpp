/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/table/charconv.h"

#include <algorithm>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>

#include "io/ascii.h"

namespace
{

/* from_chars() takes only a point and the letter E, and refuses what rounds to zero. */
[[gnu::noinline]] const char *scan_respelt(const char *text, const char *end, char point,
                                           double *value)
{
    char copy[FFL_MAX_VALUE_SIZE];
    char *last = copy;

    end = text + std::min<ptrdiff_t>(end - text, sizeof copy - 1);
    for (const char *at = text; at < end; at++) {
        if (ffl_is_digit(*at) || *at == '-' || *at == '+')
            *last++ = *at;
        else if (*at == point)
            *last++ = '.';
        else if (ffl_to_lower(*at) == 'e' || ffl_to_lower(*at) == 'd')
            *last++ = 'e';
        else
            break;
    }
    *last = '\0';

    const auto [after, error] = std::from_chars(copy, last, *value);
    if (error == std::errc::result_out_of_range) {
        const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
        if (!plain)
            return nullptr;
        *value = strtod_l(copy, nullptr, plain);
        freelocale(plain);
    }
    return after == copy || std::isinf(*value) ? nullptr : text + (after - copy);
}

template <typename Real>
char *format(char *at, Real value)
{
    const Real size = std::fabs(value);
    const bool is_plain = size == 0 || (size >= Real(1e-5) && size < Real(1e16));

    return std::to_chars(at, at + FFL_MAX_NUMBER_SIZE, std::isnan(value) ? size : value,
                         is_plain ? std::chars_format::fixed : std::chars_format::scientific)
        .ptr;
}

} // namespace

const char *ffl_scan_number(const char *text, const char *end, char point, double *value)
{
    text += *text == '+' && text[1] != '-';
    if (point != '.' && ffl_to_lower(text[*text == '-']) < 'a')
        return scan_respelt(text, end, point, value);

    const auto [after, error] = std::from_chars(text, end, *value);
    if (error == std::errc::invalid_argument)
        return nullptr;
    if (error != std::errc() || (ffl_to_lower(*after) == 'd' && std::isfinite(*value)))
        return scan_respelt(text, end, point, value);
    return after;
}

const char *ffl_scan_integer(const char *text, const char *end, int64_t *value)
{
    const auto [after, error] =
        std::from_chars(text + (*text == '+' && text[1] != '-'), end, *value);

    return error == std::errc() ? after : nullptr;
}

char *ffl_format_number(char *at, double value, bool is_single)
{
    return is_single ? format(at, static_cast<float>(value)) : format(at, value);
}
