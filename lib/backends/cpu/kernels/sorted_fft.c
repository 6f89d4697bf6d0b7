/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/cpu/kernels/sorted_fft.h"

#include "backends/cpu/kernels/lane_fft.h"
#include "backends/cpu/kernels/long_fft.h"
#include "backends/cpu/kernels/short_fft.h"

/* So that every loop over a frame or over half of its bins has a whole vector. */
#define LEAST_SIZE 64
#define MOST_SIZE (1 << 18)

bool sorted_fft_has_size(int64_t size)
{
    if (size < LEAST_SIZE || size > MOST_SIZE)
        return false;
    for (int factor = 2; factor <= 7; factor++) {
        while (size % factor == 0)
            size /= factor;
    }
    return size == 1;
}

sorted_fft *sorted_fft_new(int64_t size, bool iq, int64_t *bytes)
{
    const bool is_halved = !iq && size % 2 == 0;
    const sorted_fft shape = {size, iq, is_halved, is_halved ? size / 2 : size};
    double least = short_fft_cost(&shape);
    int64_t best = 0;

    for (int64_t rows = ffl_max(LANES, MOST_RADIX + 1); rows * MOST_RADIX < shape.points; rows++) {
        if (shape.points % rows == 0 && long_fft_cost(&shape, rows) < least) {
            least = long_fft_cost(&shape, rows);
            best = rows;
        }
    }
    return best ? long_fft_new(&shape, best, bytes) : short_fft_new(&shape, bytes);
}
