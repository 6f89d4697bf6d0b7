/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the elements' classes share: pad templates, and properties that are plain fields. */
#ifndef GST_FFTFLOW_CLASS_H
#define GST_FFTFLOW_CLASS_H

#include <gst/gst.h>

#define GST_FFTFLOW_PARAM (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS)
#define GST_FFTFLOW_PARAM_READY (GST_FFTFLOW_PARAM | GST_PARAM_MUTABLE_READY)
#define GST_FFTFLOW_PARAM_PLAYING (GST_FFTFLOW_PARAM | GST_PARAM_MUTABLE_PLAYING)

/* Gives the class its metadata, and the templates "sink" and "src" for the caps that are given. */
typedef struct {
    const gchar *name;
    const gchar *kind;
    const gchar *summary;
    const gchar *sink_caps;
    const gchar *src_caps;
} GstFftflowDescription;

void gst_fftflow_class_describe(gpointer klass, const GstFftflowDescription *description);

/*
 * Installs a property whose value lies at `offset` in the instance, under the object lock, and
 * starts as its default. The offset is its number. The class frees a string in its finalizer.
 */
void gst_fftflow_class_add_field(gpointer klass, gsize offset, GParamSpec *spec);

/* A class that has other properties too sets its own accessors first, and calls these from them. */
void gst_fftflow_set_field(GObject *object, guint offset, const GValue *value, GParamSpec *spec);
void gst_fftflow_get_field(GObject *object, guint offset, GValue *value, GParamSpec *spec);

/* The properties that several elements have. */
GParamSpec *gst_fftflow_backend_spec_new(void);
GParamSpec *gst_fftflow_device_spec_new(void);
GParamSpec *gst_fftflow_iq_spec_new(void);
GParamSpec *gst_fftflow_low_latency_spec_new(void);

#endif
