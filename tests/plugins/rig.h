/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs elements in a GstHarness or a pipeline, and records what comes out, in order. */
#ifndef TESTS_PLUGINS_RIG_H
#define TESTS_PLUGINS_RIG_H

#include <gst/check/gstharness.h>
#include <math.h>

#include "signals.h"
#include "support/reference.h"
#include "support/support.h"

#define RATE 48000
#define F32_ERROR 1e-6

/* Starts GStreamer with the plugin in $FFTFLOW_PLUGIN. */
Suite *rig_suite(const char *name);

/* Adds a test, which fails if GStreamer's leak tracer finds anything left after it. */
void rig_add(Suite *suite, const TTest *test, int runs);

typedef struct {
    GstHarness *harness; /* NULL for a pipeline */
    GstElement *top;
    GstBus *bus;
    GMutex lock;
    GCond changed;
    GPtrArray *items;         /* copies of buffers, and serialized events, since the last flush */
    GPtrArray *messages;      /* errors, warnings and infos */
    const char *first_format; /* of the caps before those items, or NULL */
    gboolean has_eos;
    guint64 bytes;
    guint rate; /* of the input, as are the next two */
    guint channels;
    guint64 position;
} Rig;

/* Around elements with one free pad at each end. */
Rig *rig_new(gboolean is_live, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Not started. It records what reaches the element called "out", if there is one. */
Rig *rig_new_pipeline(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Only records what reaches another element of a pipeline. Free it once that has ended. */
Rig *rig_new_tap(Rig *rig, const char *name);
void rig_free(Rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)

/* Borrowed. */
GstElement *rig_element(Rig *rig, const char *name);
guint64 rig_stat(Rig *rig, const char *element, const char *field);

/* Sends F32 caps and a segment; or new caps alone. */
void rig_start(Rig *rig, guint rate, guint channels);
void rig_set_caps(Rig *rig, guint rate, guint channels);
GstClockTime rig_time(const Rig *rig, guint64 frame);
/* An F32 buffer stamped at `position`, which it advances. */
GstBuffer *rig_buffer(Rig *rig, const double *values, size_t frames);
void rig_push(Rig *rig, const double *values, size_t frames, size_t piece);
void rig_send(Rig *rig, GstEvent *event);
/* Waits for all that the input so far completes. */
void rig_drain(Rig *rig);
void rig_finish(Rig *rig);
void rig_wait_for_bytes(Rig *rig, guint64 bytes);
/* Waits for the nth such event, and gives the bytes that came before it. */
guint64 rig_wait_for_event(Rig *rig, GstEventType type, guint nth);

/* Pauses a pipeline, and waits until its sinks have prerolled. */
void rig_preroll(Rig *rig);
/* An accurate seek, which must succeed. */
void rig_seek(Rig *rig, gdouble rate, GstSeekFlags flags, GstClockTime start, GstClockTime stop);

/* Plays a pipeline to its end, and gives the first error's text, or NULL. */
const char *rig_play(Rig *rig);
#define rig_assert_plays(rig) ck_assert_pstr_eq(rig_play(rig), NULL)
void rig_forget(Rig *rig);

/* The text of the nth such message, or NULL. */
const char *rig_message(Rig *rig, GstMessageType type, guint nth);
/* The nth such event or NULL, and the bytes that came before it. */
GstEvent *rig_event(Rig *rig, GstEventType type, guint nth, guint64 *bytes);
/* The buffer that starts at this byte, which must exist. */
GstBuffer *rig_buffer_at(Rig *rig, guint64 byte);
GstStructure *rig_caps(Rig *rig);

/* All output as numbers, integers scaled to ±1. The caller frees them. */
double *rig_values(Rig *rig, size_t *count);
void rig_assert_values(Rig *rig, const double *expected, size_t count, double tolerance);
/* Each buffer starts where the last ended, at its sample's time, from `start`. */
void rig_assert_perfect(Rig *rig, GstClockTime start, double frames_a_second, size_t frame_size);

#endif
