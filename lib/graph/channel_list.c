/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "graph/channel_list.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"

/* 0 where there is no channel's number. */
static long take_channel(const char **at)
{
    char *end = NULL;

    *at += strspn(*at, " ");
    if (**at < '0' || **at > '9')
        return 0;

    const long channel = strtol(*at, &end, 10);
    *at = end + strspn(end, " ");
    return channel <= FFTFLOW_MAX_CHANNELS ? channel : 0;
}

static fftflow_status parse(const char *name, const char *text, double *channels, uint64_t *count)
{
    for (const char *at = text;; at++) {
        const long first = take_channel(&at);
        long last = first;

        if (*at == '-') {
            at++;
            last = take_channel(&at);
        }
        if (first == 0 || last == 0 || (*at && *at != ','))
            return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                            "%s must be channels from 1 to %d, such as 1,3-5, not \"%s\"", name,
                            FFTFLOW_MAX_CHANNELS, text);
        if (*count + (uint64_t)labs(last - first) >= FFTFLOW_MAX_CHANNELS)
            return FFL_FAIL(FFTFLOW_ERROR_INVALID, "%s names more than %d channels", name,
                            FFTFLOW_MAX_CHANNELS);
        for (long i = 0; i <= labs(last - first); i++)
            channels[(*count)++] = (double)(last < first ? first - i : first + i);
        if (!*at)
            return FFTFLOW_OK;
    }
}

fftflow_status ffl_parse_channel_list(const char *name, const char *text, fftflow_array **array)
{
    fftflow_array_info info = {.format = FFTFLOW_F64, .name = name};
    double *channels = calloc(FFTFLOW_MAX_CHANNELS, sizeof *channels);
    const fftflow_status status =
        channels ? parse(name, text, channels, info.shape) : FFL_OUT_OF_MEMORY();

    if (status == FFTFLOW_OK)
        return ffl_array_adopt(&info, channels, array);
    free(channels);
    return status;
}
