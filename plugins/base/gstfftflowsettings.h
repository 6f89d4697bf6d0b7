/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The graph behind a filter's properties. Values are only kept until the element starts. From then
 * on each is applied as it is set: a live one to the running chain, and any other by asking for a
 * new chain. A value that is refused posts a warning and changes nothing.
 *
 * Any thread may call these. Those that change the graph or make a chain wait for one another, and
 * can take as long as a filter takes to load; the rest never wait for that.
 */
#ifndef GST_FFTFLOW_SETTINGS_H
#define GST_FFTFLOW_SETTINGS_H

#include "base/gstfftflowsnapshot.h"

/* What one class of filter is like. */
typedef struct {
    /* The graph's only stage; or NULL where the graph is set as text. */
    const fftflow_stage_info *stage;

    /* Called before a chain is made for a new rate. It may set properties. Optional. */
    void (*rate_changed)(GstElement *element, gint rate);

    /* Whether a change to this live parameter needs a new chain all the same. Optional. */
    gboolean (*restarts_for)(GstElement *element, const fftflow_param *param);
} GstFftflowTraits;

typedef struct _GstFftflowSettings GstFftflowSettings;

/* Borrows both. */
GstFftflowSettings *gst_fftflow_settings_new(GstElement *element, const GstFftflowTraits *traits);
void gst_fftflow_settings_free(GstFftflowSettings *self);
const GstFftflowTraits *gst_fftflow_settings_get_traits(const GstFftflowSettings *self);

/* Makes the graph, and loads its files. It posts an error on failure. */
gboolean gst_fftflow_settings_start(GstFftflowSettings *self);
void gst_fftflow_settings_stop(GstFftflowSettings *self);

/*
 * Replaces the graph, and forgets the values that were set. Where only live parameters differ, the
 * running chain takes them up. Gives the new graph as `parsed`. Before the start, text that is
 * wrong is kept for the error at the start, and gives NULL; after it, this returns FALSE.
 */
gboolean gst_fftflow_settings_set_graph(GstFftflowSettings *self, const gchar *text,
                                        GstFftflowSnapshot **parsed);
/* That text, with the values that were set since. The caller frees it. */
gchar *gst_fftflow_settings_get_graph(GstFftflowSettings *self);

/* Sets a parameter of the nth stage. `value` is as gst_fftflow_param_apply() takes it. */
void gst_fftflow_settings_set(GstFftflowSettings *self, guint stage, const fftflow_param *param,
                              const GValue *value);
/* Copies what was set into `value`, which is unset before. FALSE if nothing was. */
gboolean gst_fftflow_settings_get(GstFftflowSettings *self, guint stage, const fftflow_param *param,
                                  GValue *value);

/* Whether a property of the element or of a child has a control source. */
gboolean gst_fftflow_settings_are_controlled(GstFftflowSettings *self);
/* Gives each such property its value at this stream time, which may be none. */
void gst_fftflow_settings_sync_controls(GstFftflowSettings *self, GstClockTime time);

/* Whether the output is sure to have the input's rate. */
gboolean gst_fftflow_settings_keep_rate(GstFftflowSettings *self);

/* A reference to the graph as it is now, or NULL unless started. */
GstFftflowSnapshot *gst_fftflow_settings_snapshot(GstFftflowSettings *self);

/*
 * Makes a chain of `fitted`, which is `snapshot` with downstream's rate; or gives NULL. The chain
 * hears of live changes until it is forgotten, and the caller frees it after that. `input` is
 * borrowed for as long.
 */
fftflow_chain *
gst_fftflow_settings_make_chain(GstFftflowSettings *self, const GstFftflowSnapshot *snapshot,
                                const GstFftflowSnapshot *fitted, const GstFftflowInfo *input,
                                const fftflow_chain_settings *settings, GError **error);
void gst_fftflow_settings_forget_chain(GstFftflowSettings *self);

/* Whether the chain is out of date. Making one clears it. */
gboolean gst_fftflow_settings_need_restart(GstFftflowSettings *self);
void gst_fftflow_settings_request_restart(GstFftflowSettings *self);

/* Posts what the graph and its chains have had to say. */
void gst_fftflow_settings_post_notices(GstFftflowSettings *self);

#endif
