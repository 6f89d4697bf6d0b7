/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The library's failures and notices, as messages on the bus. */
#ifndef GST_FFTFLOW_MESSAGES_H
#define GST_FFTFLOW_MESSAGES_H

#include <fftflow/fftflow.h>
#include <gst/gst.h>

GST_DEBUG_CATEGORY_EXTERN(gst_fftflow_debug);
#define GST_CAT_DEFAULT gst_fftflow_debug

/* Whether `status` is no failure. Otherwise sets `error` from the thread's last library error. */
gboolean gst_fftflow_check(fftflow_status status, GError **error);

void gst_fftflow_post_error(gpointer element, const GError *error);

/* Notices wait in a queue, so that no bus handler runs inside the library. Threads may share it. */
fftflow_listener gst_fftflow_notices_listener(GQueue *notices);
void gst_fftflow_notices_post(GQueue *notices, gpointer element);

#endif
