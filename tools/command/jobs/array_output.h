/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Puts the result of an array_job in its file. */
#ifndef COMMAND_ARRAY_OUTPUT_H
#define COMMAND_ARRAY_OUTPUT_H

#include "jobs/array_job.h"

/* Each gives whether all is well so far. */
bool array_check_output(struct array_job *job);
bool array_check_strict(struct array_job *job);
bool array_save(struct array_job *job, const fftflow_array *result);

double array_peak(const fftflow_array_info *info);

#endif
