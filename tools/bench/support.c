/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "bench.h"

void give_up(const char *message)
{
    fprintf(stderr, "fftflow-bench: %s\n", message);
    exit(EXIT_FAILURE);
}

void require(fftflow_status status)
{
    if (status != FFTFLOW_OK)
        give_up(fftflow_last_error());
}

void *allocate(size_t size)
{
    void *memory = malloc(size + 1);

    if (!memory)
        give_up("out of memory");
    return memory;
}

double seconds_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void sleep_until(double time)
{
    const struct timespec until = {(time_t)time, (long)(fmod(time, 1) * 1e9)};

    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR) {
    }
}

void add_figure(result *out, const char *name, double value)
{
    if (out->count < MOST_FIGURES)
        out->figures[out->count++] = (figure){name, value};
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double quantile(double *values, size_t count, double share)
{
    qsort(values, count, sizeof *values, compare);
    return values[(size_t)((double)(count - 1) * share + 0.5)];
}

double bessel_i0(double x)
{
    double sum = 1;
    double term = 1;

    for (int k = 1; k < 40; k++) {
        term *= x * x / (4.0 * k * k);
        sum += term;
    }
    return sum;
}

float noise(uint64_t index)
{
    uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15U;

    bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9U;
    return (float)(int32_t)(bits >> 40) * 0x1p-24F - 0.5F;
}

float input_value(uint64_t index, fftflow_format format)
{
    if (format == FFTFLOW_U8)
        return floorf(noise(index) * 128) / 128;
    return format == FFTFLOW_S16 ? floorf(noise(index) * 32768) / 32768 : noise(index);
}
