/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Puts the tables of an impulse response in a picture, or side by side in one table. */
#ifndef COMMAND_RESPONSE_OUTPUT_H
#define COMMAND_RESPONSE_OUTPUT_H

#include "jobs/array_job.h"
#include "plot/response.h"

/* Sets the request's view. `settings` and `rate` are for the heading. */
bool response_draw(struct array_job *job, struct response_request *request,
                   const fftflow_response_settings *settings, double rate);

/* The tables all go by frequency, or all by time. */
bool response_tabulate(struct array_job *job, const struct response_request *request);

#endif
