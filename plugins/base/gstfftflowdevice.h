/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sharing a device: within a pipeline through GstContext, and across the process by name. */
#ifndef GST_FFTFLOW_DEVICE_H
#define GST_FFTFLOW_DEVICE_H

#include <fftflow/fftflow.h>
#include <gst/gst.h>

#define GST_TYPE_FFTFLOW_DEVICE (gst_fftflow_device_get_type())
G_DECLARE_FINAL_TYPE(GstFftflowDevice, gst_fftflow_device, GST, FFTFLOW_DEVICE, GObject)

/*
 * Finds the pipeline's device if it suits the element's `backend` and `device`, or else opens one
 * and offers it to the pipeline. Posts an error and returns NULL on failure.
 */
GstFftflowDevice *gst_fftflow_device_obtain(GstElement *element);

/* An element that names its device offers it on the way to READY, so that the others follow it. */
gboolean gst_fftflow_device_offer_if_named(GstElement *element);

fftflow_device *gst_fftflow_device_get_handle(GstFftflowDevice *self);

/* Answers a context query from the element's own context, if it can. */
gboolean gst_fftflow_device_answer_query(GstElement *element, GstQuery *query);

#endif
