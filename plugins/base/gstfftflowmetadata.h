/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sticky event that takes a file's metadata from fftflowsrc to fftflowsink. */
#ifndef GST_FFTFLOW_METADATA_H
#define GST_FFTFLOW_METADATA_H

#include <fftflow/fftflow.h>
#include <gst/gst.h>

/* Takes its own reference. */
GstEvent *gst_fftflow_event_new_metadata(fftflow_metadata *metadata);

gboolean gst_fftflow_event_is_metadata(GstEvent *event);

/*
 * The same event, for after a change of channels. `origins` holds a uint64_t for each new channel:
 * the old one that it comes from, counting from 1, or 0 for a mix.
 */
GstEvent *gst_fftflow_event_remap_metadata(GstEvent *event, GBytes *origins);

/* Fills in `metadata` and `channel_origins`, which are borrowed from the event. */
void gst_fftflow_event_parse_metadata(GstEvent *event, fftflow_write_settings *settings);

#endif
