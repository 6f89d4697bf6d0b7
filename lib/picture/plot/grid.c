/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plot/grid.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

/* Once they are joined in pairs, there are still two for each pixel. */
#define COLUMNS_PER_PIXEL 4
/* With fewer frames in a pixel, each frame gets a column. */
#define LEAST_SHARED_FRAMES 1.5

struct grid {
    size_t cells;
    bool keeps_peaks;
    size_t capacity; /* in columns */
    size_t count;
    double *columns;
    double origin; /* where the first column starts */
    double column_frames;
    uint64_t frames;
};

struct grid *grid_new(const struct grid_settings *settings, struct pool *pool)
{
    const double pixel = settings->expected / settings->width;
    const bool is_shared = pixel >= LEAST_SHARED_FRAMES;
    struct grid *grid = pool_take(pool, 1, sizeof *grid);

    if (!grid)
        return NULL;
    *grid = (struct grid){
        .cells = settings->cells,
        .keeps_peaks = settings->keeps_peaks,
        .capacity = (size_t)settings->width * COLUMNS_PER_PIXEL,
        /* The columns' edges are then the pixels'. */
        .origin = is_shared ? settings->left + floor(-settings->left / pixel) * pixel : -0.5,
        .column_frames = is_shared ? pixel : 1,
    };
    grid->columns = pool_take(pool, grid->capacity * grid->cells, sizeof(double));
    return grid->columns ? grid : NULL;
}

static void join_pairs(struct grid *grid)
{
    const size_t cells = grid->cells;

    grid->count /= 2;
    grid->column_frames *= 2;
    for (size_t i = 0; i < grid->count; i++) {
        const double *pair = grid->columns + 2 * i * cells;

        for (size_t cell = 0; cell < cells; cell++)
            grid->columns[i * cells + cell] = grid->keeps_peaks
                                                  ? fmax(pair[cell], pair[cells + cell])
                                                  : pair[cell] / 2 + pair[cells + cell] / 2;
    }
}

bool grid_count_frame(struct grid *grid)
{
    if (grid->count == grid->capacity)
        join_pairs(grid);
    return (double)++grid->frames >= grid->origin + (double)(grid->count + 1) * grid->column_frames;
}

double *grid_append(struct grid *grid)
{
    return grid->columns + grid->count++ * grid->cells;
}

void grid_read(const struct grid *grid, double from, double to, bool smooths, double *cells)
{
    const double middle = ((from + to) / 2 - grid->origin) / grid->column_frames;
    const double reach = fmax((to - from) / grid->column_frames, smooths ? 1 : 1e-6) / 2;
    const double last = (double)grid->count - 1;
    /* The columns at the ends go on outwards. */
    const double start = fmin(fmax(middle - reach, 0), last + 0.5);
    const double end = fmax(fmin(middle + reach, last + 1), start + 1e-6);

    memset(cells, 0, grid->cells * sizeof *cells);
    for (size_t i = (size_t)fmax(start, 0); i < grid->count && (double)i < end; i++) {
        const double *column = grid->columns + i * grid->cells;
        const double weight = (fmin(end, (double)i + 1) - fmax(start, (double)i)) / (end - start);

        for (size_t cell = 0; grid->keeps_peaks && cell < grid->cells; cell++)
            cells[cell] = (double)i <= start ? column[cell] : fmax(cells[cell], column[cell]);
        for (size_t cell = 0; !grid->keeps_peaks && cell < grid->cells; cell++)
            cells[cell] += weight * column[cell];
    }
}

const double *grid_column(const struct grid *grid, size_t index, double *middle)
{
    *middle = grid->origin + ((double)index + 0.5) * grid->column_frames;
    return index < grid->count ? grid->columns + index * grid->cells : NULL;
}
