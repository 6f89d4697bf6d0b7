/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The base of every element that runs a chain. A subclass adds pad templates called "sink" and
 * "src", for signals or spectra, and its stage.
 *
 * The streaming thread sends input to the chain and queues each result while it is still being
 * computed; the source pad's task pushes them. So transfers overlap, and nothing waits for the
 * next input buffer.
 */
#ifndef GST_FFTFLOW_FILTER_H
#define GST_FFTFLOW_FILTER_H

#include "base/gstfftflowclass.h"
#include "base/gstfftflowdevice.h"
#include "base/gstfftflowtimestamper.h"

#define GST_TYPE_FFTFLOW_FILTER (gst_fftflow_filter_get_type())
#define GST_FFTFLOW_FILTER(object)                                                                 \
    G_TYPE_CHECK_INSTANCE_CAST(object, GST_TYPE_FFTFLOW_FILTER, GstFftflowFilter)
#define GST_FFTFLOW_FILTER_CLASS(klass)                                                            \
    G_TYPE_CHECK_CLASS_CAST(klass, GST_TYPE_FFTFLOW_FILTER, GstFftflowFilterClass)
#define GST_FFTFLOW_FILTER_GET_CLASS(object)                                                       \
    G_TYPE_INSTANCE_GET_CLASS(object, GST_TYPE_FFTFLOW_FILTER, GstFftflowFilterClass)

typedef enum {
    GST_FFTFLOW_PRECISION_AUTO,
    GST_FFTFLOW_PRECISION_F32,
    GST_FFTFLOW_PRECISION_F64,
} GstFftflowPrecision;

/* The locks are taken in this order: work, stage, object. */
typedef struct {
    GstElement parent;
    GstPad *sinkpad;
    GstPad *srcpad;
    GstFftflowOutputQueue output_queue;
    GQueue notices;
    gint must_restart; /* atomic: the next input needs a new chain */

    /* Under the object lock. */
    gchar *backend;
    gint device_index;
    GstFftflowPrecision precision;
    gboolean iq;
    gboolean dither;
    gboolean low_latency;
    GHashTable *values;         /* the stage's properties that were set, by name */
    fftflow_chain_stats totals; /* what the chain no longer counts */
    const gchar *used_backend;
    GstClockTime latency;
    GstClockTime tail;

    /* Under stage_lock, which a filter change holds for long. NULL until started. */
    GRecMutex stage_lock;
    fftflow_stage *stage;

    /* Written under all three locks, and read under any. */
    fftflow_chain *chain;
    GstFftflowInfo input;
    GstFftflowInfo output;
    GstFftflowInfo operand;

    /* Under work_lock. */
    GMutex work_lock;
    GstFftflowDevice *device;
    GstFftflowTimestamper timestamper;
    GstCaps *input_caps;
    GstCaps *output_caps;
    GstCaps *operand_caps; /* of a second input, or NULL */
    GstAllocator *input_allocator;
    GstAllocator *output_allocator;
    GByteArray *partial_frame;
    fftflow_buffer *last_result;
    guint64 silence;      /* samples of gap at the end of the input */
    guint64 output_limit; /* the position past which output is dropped */
    gint announced_rate;
    gboolean is_live;
    gboolean has_failed;
    gboolean has_told_clipping;
    gboolean has_told_non_finite;
} GstFftflowFilter;

typedef struct {
    GstElementClass parent;

    const gchar *stage_type;

    /* Text properties, ending with NULL, of which only the one set last holds. Optional. */
    const gchar *const *alternatives;

    /* Called before a chain is made for a new rate, and may set properties. Optional. */
    void (*rate_changed)(GstFftflowFilter *self, gint rate);

    /* Whether a change to a live parameter should finish the tail and start anew. Optional. */
    gboolean (*restarts_for)(GstFftflowFilter *self, const fftflow_param *param);

    /* Lets a stage for spectra take a signal, between an STFT of this size and its inverse. */
    guint (*fft_size_for)(gdouble rate);
} GstFftflowFilterClass;

GType gst_fftflow_filter_get_type(void);

/*
 * Names the stage of a class that has its pads. Each parameter becomes a property, and a side that
 * takes or gives a signal adds `iq` or `dither`. A subclass with properties of its own numbers them
 * from 1, and passes those that it does not know to the two functions below.
 */
void gst_fftflow_filter_class_set_stage(GstFftflowFilterClass *klass, const gchar *type);
void gst_fftflow_filter_set_stage_property(GObject *object, guint id, const GValue *value,
                                           GParamSpec *spec);
void gst_fftflow_filter_get_stage_property(GObject *object, guint id, GValue *value,
                                           GParamSpec *spec);

/* Sets a parameter that would name a file to an array, or clears it with NULL. */
void gst_fftflow_filter_set_stage_array(GstFftflowFilter *self, const gchar *name,
                                        fftflow_array *array);
/* A reference to that array, or NULL. */
fftflow_array *gst_fftflow_filter_get_stage_array(GstFftflowFilter *self, const gchar *name);

#endif
