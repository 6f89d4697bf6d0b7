/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a run ends: well, or with an error. */
#include <stdlib.h>

#include "pipeline.h"

void die(const char *cause)
{
    g_printerr("fftflow-bench-pipeline: %s\n", cause);
    exit(EXIT_FAILURE);
}

gboolean watch_bus(GstElement *pipeline, GstClockTime timeout)
{
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
    g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
        bus, timeout, GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_LATENCY);
    const GstMessageType type = message ? GST_MESSAGE_TYPE(message) : GST_MESSAGE_UNKNOWN;
    GError *error = NULL;

    if (type == GST_MESSAGE_ERROR) {
        gst_message_parse_error(message, &error, NULL);
        die(error->message);
    }
    if (type == GST_MESSAGE_LATENCY)
        gst_bin_recalculate_latency(GST_BIN(pipeline));
    return type == GST_MESSAGE_EOS;
}
