/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define BAR_WIDTH 30
#define BAR_INTERVAL 0.1
#define ERASE_LINE "\r\033[K"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_quiet;
static FILE *json_output;
static FILE *text_output;
static bool output_is_lost;

static struct {
    bool is_wanted;
    bool is_drawn;
    double start;
    double last_drawn;
} bar;

double report_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void report_set_up(bool quiet, FILE *json_stream, FILE *text_stream)
{
    const char *terminal = getenv("TERM");

    is_quiet = quiet;
    json_output = json_stream;
    text_output = text_stream;
    bar.is_wanted = !quiet && isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    bar.start = bar.last_drawn = report_seconds();
}

static void erase_bar(void)
{
    if (bar.is_drawn)
        fputs(ERASE_LINE, stderr);
    bar.is_drawn = false;
}

__attribute__((format(printf, 2, 0))) static void print_line(const char *label, const char *format,
                                                             va_list arguments)
{
    char text[8192];

    /* One write, so that the lines of processes side by side do not mingle. */
    vsnprintf(text, sizeof text, format, arguments);
    pthread_mutex_lock(&lock);
    erase_bar();
    fprintf(stderr, "fftflow: %s%s\n", label, text);
    pthread_mutex_unlock(&lock);
}

void report_error(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    print_line("error: ", format, arguments);
    va_end(arguments);
}

void report_warning(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    print_line("warning: ", format, arguments);
    va_end(arguments);
}

void report_note(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (!is_quiet)
        print_line("", format, arguments);
    va_end(arguments);
}

void report_notice(fftflow_level level, const char *message)
{
    if (level == FFTFLOW_WARNING)
        report_warning("%s", message);
    else
        report_note("%s", message);
}

void report_text(const char *lines)
{
    pthread_mutex_lock(&lock);
    erase_bar();
    if (fputs(lines, text_output) < 0 || fflush(text_output) != 0)
        output_is_lost |= errno != EPIPE;
    pthread_mutex_unlock(&lock);
}

void report_json(json_t *object)
{
    char *text = json_dumps(object, 0);

    pthread_mutex_lock(&lock);
    erase_bar();
    if (!text || fprintf(json_output, "%s\n", text) < 0 || fflush(json_output) != 0)
        output_is_lost |= errno != EPIPE;
    pthread_mutex_unlock(&lock);
    free(text);
    json_decref(object);
}

json_t *report_json_text(const char *text)
{
    json_t *string = json_string(text);
    char *ascii = string ? NULL : strdup(text);

    if (!ascii)
        return string;
    for (char *at = ascii; *at; at++)
        if ((unsigned char)*at > 127)
            *at = '?';
    string = json_string(ascii);
    free(ascii);
    return string;
}

static void draw_bar(double done, double total, const char *unit, double elapsed)
{
    char cells[BAR_WIDTH + 1] = "";

    if (total <= 0 || done <= 0) {
        fprintf(stderr, ERASE_LINE "%.0f %s in %.0f s", done, unit, elapsed);
        return;
    }
    const double part = fmin(done / total, 1);
    for (int i = 0; i < BAR_WIDTH; i++)
        cells[i] = i < (int)(part * BAR_WIDTH) ? '#' : '.';
    fprintf(stderr, ERASE_LINE "[%s] %3.0f%% of %.0f %s, %.0f s left", cells, 100 * part, total,
            unit, elapsed * (1 - part) / part);
}

void report_progress(double done, double total, const char *unit)
{
    if (!bar.is_wanted)
        return;
    pthread_mutex_lock(&lock);
    const double now = report_seconds();
    if (now - bar.last_drawn >= BAR_INTERVAL) {
        draw_bar(done, total, unit, now - bar.start);
        bar.is_drawn = true;
        bar.last_drawn = now;
    }
    pthread_mutex_unlock(&lock);
}

bool report_finish(void)
{
    pthread_mutex_lock(&lock);
    erase_bar();
    pthread_mutex_unlock(&lock);
    if (!output_is_lost && (fflush(stdout) == 0 || errno == EPIPE))
        return true;
    report_error("cannot print to standard output");
    return false;
}
