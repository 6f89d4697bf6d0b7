/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* fftflow-bench-pipeline: measures whole pipelines, and checks what comes out of them. */
#ifndef BENCH_PIPELINE_H
#define BENCH_PIPELINE_H

#include <gst/gst.h>

#include "../bench.h"

#define MOST_PROBES 128

typedef struct {
    const fftflow_device *device;
    gboolean is_quick;
    gint seconds; /* of live input */
} Options;

typedef struct Case {
    const char *name;
    void (*measure)(const struct Case *what, const Options *with);
    guint pipelines;
    guint channels;
    guint taps; /* 0 for no filter */
    gboolean is_pinned;
} Case;

/* Each prints a line of JSON. */
void measure_laps(const Case *what, const Options *with);
void measure_live(const Case *what, const Options *with);

G_NORETURN void die(const char *cause);

/* Follows changes of latency, and dies of an error. Whether the stream has ended. */
gboolean watch_bus(GstElement *pipeline, GstClockTime timeout);

/* Noise, and the filter that it goes through. */
typedef struct {
    guint channels;
    guint taps;
    guint64 frames;
    guint64 period; /* the input repeats after so many frames */
    float *filter;
    gchar *filter_path;
} Signal;

void signal_make_filter(Signal *signal);
void signal_clear(Signal *signal);
gchar *signal_caps(const Signal *signal);
void signal_fill(const Signal *signal, GstBuffer *buffer, guint64 first_frame);

/* Values from evenly spread places in one pipeline's output. */
typedef struct {
    guint wanted;
    guint count;
    guint64 frames; /* seen so far */
    float values[MOST_PROBES];
} Probes;

/* Maps the buffer, and so waits for its download. */
void probes_take(Probes *probes, const Signal *signal, GstBuffer *buffer);

/* The error against a direct float64 sum. Dies if it is too large, or an output's length wrong. */
double probes_check(const Probes *probes, guint count, const Signal *signal);

/* A live source that gives each buffer when its last frame is due, as a sound card does. */
GstElement *paced_source_new(const Signal *signal, guint buffer_frames);

#endif
