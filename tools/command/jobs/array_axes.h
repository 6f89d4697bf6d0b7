/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Puts the result of an array_job in a picture, or in a table with a column of Hz. */
#ifndef COMMAND_ARRAY_AXES_H
#define COMMAND_ARRAY_AXES_H

#include "jobs/array_job.h"

bool array_save_with_axes(struct array_job *job, const fftflow_array *result);

#endif
