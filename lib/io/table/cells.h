/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Splitting a line into cells, and reading one. */
#ifndef FFL_IO_TABLE_CELLS_H
#define FFL_IO_TABLE_CELLS_H

#include "io/table/charconv.h"

#define FFL_SHOWN_SIZE 44

/* Without quotes or blanks around it. */
typedef struct ffl_cell {
    const char *text;
    size_t size;
} ffl_cell;

typedef struct ffl_cells {
    const char *at; /* NULL after the last */
    char separator; /* ' ' stands for any run of blanks */
    bool met_comment;
} ffl_cells;

bool ffl_cells_next(ffl_cells *cells, ffl_cell *cell);

/* Up to the last one that is not empty, where `is_trimmed`. */
int64_t ffl_count_cells(const char *line, char separator, bool is_trimmed);

/* Where the line is a comment, what follows its mark; else NULL. */
const char *ffl_comment_text(const char *line);

/* Whether it has nothing but blanks, separators and quotes. */
bool ffl_line_is_empty(const char *line);

/* For "-", "." and the digits. It has no branch, since one on the sign is badly predicted. */
static inline bool ffl_may_start_number(char c)
{
    return (c >= '-') & (c <= '9') & (c != '/');
}

/* Whether the line is neither empty nor a comment. */
static inline bool ffl_line_has_content(const char *line)
{
    if (ffl_may_start_number(*line))
        return true;
    return !ffl_line_is_empty(line) && !ffl_comment_text(line);
}

/* What follows the first `phrase` in the line, or NULL. The phrase is given in lower case. */
const char *ffl_find_phrase(const char *line, const char *phrase);

bool ffl_starts_like_number(const char *text);

/* Fails where the cell is too long to be a value. */
bool ffl_cell_copy(ffl_cell cell, char text[FFL_MAX_VALUE_SIZE]);

/* The cell's start, fit for a message. */
const char *ffl_cell_show(ffl_cell cell, char text[FFL_SHOWN_SIZE]);

/*
 * Reads the whole cell as a number with the decimal mark `point`, as programs or people write it.
 * Returns its parts: 1 for a real number, 2 for a complex one, 0 for anything else.
 */
int ffl_cell_number(ffl_cell cell, char point, double value[2]);

typedef enum ffl_mark {
    FFL_MARK_NONE, /* no number, or the same one either way */
    FFL_MARK_POINT,
    FFL_MARK_COMMA,
    FFL_MARK_EITHER, /* a different number each way, as 1,234 is */
} ffl_mark;

/* What the cell shows of its table's decimal mark. */
ffl_mark ffl_cell_mark(ffl_cell cell);

/* With either decimal mark. */
bool ffl_cell_is_number(ffl_cell cell);

/* The bits of a double or a float, in 16 or 8 hexadecimal digits. */
bool ffl_cell_hexadecimal(ffl_cell cell, double *value);

#endif
