/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inside of a panel of lines: its grid, traces and marked peaks; and its legend. */
#ifndef PICTURE_LINES_H
#define PICTURE_LINES_H

#include "figure/layout.h"

void lines_draw(const struct pen *pen, const struct layout *layout, int panel);

#endif
