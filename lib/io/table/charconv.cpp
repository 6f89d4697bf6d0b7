/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/table/charconv.h"

#include <algorithm>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include "io/ascii.h"

/* It is what libstdc++ uses too, but from its header it is inlined. */
#if __has_include(<fast_float/fast_float.h>)
#include <fast_float/fast_float.h>
namespace parser = fast_float;
#else
namespace parser = std;
#endif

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

    const auto [after, error] = parser::from_chars(copy, last, *value);
    if (error == std::errc::result_out_of_range) {
        const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
        if (!plain)
            return nullptr;
        *value = strtod_l(copy, nullptr, plain);
        freelocale(plain);
    }
    return after == copy || std::isinf(*value) ? nullptr : text + (after - copy);
}

const char *scan_size(const char *text, const char *end, char point, double *value)
{
    const bool is_word = ffl_to_lower(*text) >= 'a';

    if (point != '.' && !is_word)
        return scan_respelt(text, end, point, value);

    const auto [after, error] = parser::from_chars(text, end, *value);
    if (error == std::errc::invalid_argument)
        return nullptr;
    /* Before its version 4, fast_float gives infinity with no error. */
    if (!is_word && (error != std::errc() || ffl_to_lower(*after) == 'd' || std::isinf(*value)))
        return scan_respelt(text, end, point, value);
    return after;
}

const char *scan_number(const char *text, const char *end, char point, double *value)
{
    /* With no branch on the sign, which would be badly predicted. */
    static const double signs[] = {1, -1};
    const bool is_negative = *text == '-';

    text += is_negative | (*text == '+');

    const char *after = *text == '-' ? nullptr : scan_size(text, end, point, value);
    if (after)
        *value = std::copysign(*value, signs[is_negative]);
    return after;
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

[[gnu::flatten]] const char *ffl_scan_number(const char *text, const char *end, char point,
                                             double *value)
{
    return scan_number(text, end, point, value);
}

[[gnu::flatten]] const char *ffl_scan_numbers(const char *text, const char *end, char point,
                                              char separator, int64_t count, void *values)
{
    for (char *to = static_cast<char *>(values);; to += sizeof(double), text++) {
        double value = 0;

        while (*text == ' ')
            text++;
        text = scan_number(text, end, point, &value);
        if (!text)
            return nullptr;
        std::memcpy(to, &value, sizeof value);
        if (--count == 0)
            return text;
        if (*text != separator)
            return nullptr;
    }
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
