/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A filter's graph at one moment. Once it is shared it never changes, so any thread may use it with
 * no lock: a change of a property makes a copy.
 */
#ifndef GST_FFTFLOW_SNAPSHOT_H
#define GST_FFTFLOW_SNAPSHOT_H

#include "base/gstfftflowinfo.h"

typedef struct _GstFftflowSnapshot GstFftflowSnapshot;

/* What a graph makes of a signal with each number of channels. */
typedef struct {
    gint rate;
    gboolean iq;
    fftflow_kind output_kind;
    guint16 outputs[FFTFLOW_MAX_CHANNELS + 1]; /* as caps count them; 0 where it is refused */
} GstFftflowChannelMap;

/* Both return NULL on failure. */
GstFftflowSnapshot *gst_fftflow_snapshot_parse(const gchar *text, const fftflow_listener *listener,
                                               GError **error);
GstFftflowSnapshot *gst_fftflow_snapshot_copy(const GstFftflowSnapshot *self, GError **error);

GstFftflowSnapshot *gst_fftflow_snapshot_ref(GstFftflowSnapshot *self);
void gst_fftflow_snapshot_unref(GstFftflowSnapshot *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstFftflowSnapshot, gst_fftflow_snapshot_unref)

/* Borrowed. Change it only before the snapshot is shared. */
fftflow_stage *gst_fftflow_snapshot_get_stage(const GstFftflowSnapshot *self, guint index);
gboolean gst_fftflow_snapshot_make_chain(const GstFftflowSnapshot *self,
                                         const fftflow_chain_settings *settings,
                                         fftflow_chain **chain, GError **error);
gboolean gst_fftflow_snapshot_update_chain(const GstFftflowSnapshot *self, guint index,
                                           fftflow_chain *chain, GError **error);

/* What the graph makes of `input`. Clear `output` afterwards, also on failure. */
gboolean gst_fftflow_snapshot_describe(const GstFftflowSnapshot *self, const GstFftflowInfo *input,
                                       GstFftflowInfo *output, GError **error);

/* NULL if it takes no such signal at all. The caller frees it. */
GstFftflowChannelMap *gst_fftflow_snapshot_map_channels(GstFftflowSnapshot *self, gint rate,
                                                        gboolean iq);

/* TRUE only where it is seen to give a signal's rate back. */
gboolean gst_fftflow_snapshot_keeps_rate(GstFftflowSnapshot *self);

#endif
