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
fftflow_graph *gst_fftflow_snapshot_get_graph(const GstFftflowSnapshot *self);

/* Its text form, which the caller frees. */
gchar *gst_fftflow_snapshot_print(const GstFftflowSnapshot *self);

/* What the graph makes of `input`. Clear `output` afterwards, also on failure. */
gboolean gst_fftflow_snapshot_describe(const GstFftflowSnapshot *self, const GstFftflowInfo *input,
                                       GstFftflowInfo *output, GError **error);

/* As fftflow_graph_trace_channels(); NULL if every channel stays where it was. */
GBytes *gst_fftflow_snapshot_trace_channels(const GstFftflowSnapshot *self,
                                            const GstFftflowInfo *input,
                                            const GstFftflowInfo *output);

/* NULL if it takes no such signal at all. The caller frees it. */
GstFftflowChannelMap *gst_fftflow_snapshot_map_channels(GstFftflowSnapshot *self, gint rate,
                                                        gboolean iq);

/* Whether any stage is of a type that can change the rate. */
gboolean gst_fftflow_snapshot_changes_rate(const GstFftflowSnapshot *self);

/* Whether the last such stage has not been told its rate. The second gives a copy where it has. */
gboolean gst_fftflow_snapshot_leaves_rate_open(const GstFftflowSnapshot *self);
GstFftflowSnapshot *gst_fftflow_snapshot_with_rate(const GstFftflowSnapshot *self, gdouble rate,
                                                   GError **error);

/* Whether any stage takes the pose of a listener's head. */
gboolean gst_fftflow_snapshot_follows_a_head(const GstFftflowSnapshot *self);

/* The input's rate over the output's, where that ratio is the same at any rate; otherwise 1. */
gdouble gst_fftflow_snapshot_get_decimation(GstFftflowSnapshot *self, gint rate, gboolean iq);

/*
 * Whether it has the stages of `before`, and differs from it only in live parameters. If so it
 * takes over each array that has the same text, so that a filter does not fade into itself. Only
 * before it is shared.
 */
gboolean gst_fftflow_snapshot_follow_on(GstFftflowSnapshot *self, const GstFftflowSnapshot *before);

/* Whether any setting differs between two stages of the same type. */
gboolean gst_fftflow_snapshot_stage_differs(const GstFftflowSnapshot *self,
                                            const GstFftflowSnapshot *other, guint index);

#endif
