/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Mean levels and phases over intervals, as GStreamer's spectrum element measures them: Hamming
 * windows end to end from each interval's start, and dB that are floored before they are averaged.
 * An interval shorter than a window gets the one window that ends with it.
 */
#ifndef GST_FFTFLOW_METER_H
#define GST_FFTFLOW_METER_H

#include "base/gstfftflowinfo.h"

typedef struct {
    guint bands;
    GstClockTime interval;
    gboolean is_multi_channel; /* else the channels' mean is measured */
    gboolean wants_phase;
} GstFftflowMeterSettings;

/* The arrays are shaped (channels, bands), and last until the meter is next used. */
typedef struct {
    guint64 frames;
    guint channels;
    const gdouble *levels;
    const gdouble *phases;
} GstFftflowReading;

typedef struct _GstFftflowMeter GstFftflowMeter;

GstFftflowMeter *gst_fftflow_meter_new(const GstFftflowMeterSettings *settings,
                                       const GstFftflowInfo *input, fftflow_device *device,
                                       GError **error);
void gst_fftflow_meter_free(GstFftflowMeter *self);

/* Drops the interval under way. */
gboolean gst_fftflow_meter_restart(GstFftflowMeter *self, GError **error);

gboolean gst_fftflow_meter_is_between_intervals(const GstFftflowMeter *self);
guint64 gst_fftflow_meter_frames_wanted(const GstFftflowMeter *self);

/* Takes no more frames than are wanted. `threshold` is the floor, in dB. */
gboolean gst_fftflow_meter_add(GstFftflowMeter *self, const guint8 *data, guint64 frames,
                               gint threshold, GError **error);

/* Once no frames are wanted: waits for the interval's means, and begins the next. */
gboolean gst_fftflow_meter_read(GstFftflowMeter *self, GstFftflowReading *reading, GError **error);

#endif
