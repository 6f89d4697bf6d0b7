/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All that the command says while it works. Any thread may report. */
#ifndef COMMAND_REPORT_H
#define COMMAND_REPORT_H

#include <fftflow/common.h>
#include <jansson.h>
#include <stdio.h>

#include "text.h"

/* Call it before there are other threads. Quiet leaves out notes and progress. */
void report_set_up(bool quiet, FILE *json_stream, FILE *text_stream);

void report_error(const char *format, ...) PRINTF_LIKE(1);
void report_warning(const char *format, ...) PRINTF_LIKE(1);
void report_note(const char *format, ...) PRINTF_LIKE(1);

/* Passes on what the library told a listener. */
void report_notice(fftflow_level level, const char *message);

/* Prints whole lines that were asked for, such as those of --explain. */
void report_text(const char *lines);

/* Prints the object on one line, and releases it. */
void report_json(json_t *object);

/* A JSON string, even of a file's name that is not UTF-8. */
json_t *report_json_text(const char *text);

/* Draws a bar on a terminal. A total of 0 is unknown. */
void report_progress(double done, double total, const char *unit);

/* Takes the bar away, and gives whether all that was printed to standard output got there. */
bool report_finish(void);

/* The time on a steady clock. */
double report_seconds(void);

#endif
