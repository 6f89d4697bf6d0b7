/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From settings to the text form. */
#ifndef FFL_GRAPH_PRINT_H
#define FFL_GRAPH_PRINT_H

#include <fftflow/stage.h>

#include "base/text.h"

/* Its name, and the settings that are not at their defaults. */
void ffl_print_stage(ffl_text *text, const fftflow_stage *stage);

/* The shortest text that reads back as `value`, the same in every locale. */
void ffl_print_number(ffl_text *text, double value);

#endif
