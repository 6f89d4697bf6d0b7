/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Gives results their timestamps, and events their places among them.
 *
 * Positions count samples of the signal since the chain was last reset, so one position means the
 * same moment on both sides. What arrives between input buffers is kept as a mark until the output
 * reaches its position.
 */
#ifndef GST_FFTFLOW_TIMELINE_H
#define GST_FFTFLOW_TIMELINE_H

#include "gstfftflowinfo.h"
#include "gstfftflowoutbox.h"

typedef struct {
    guint64 position;
    GstClockTime time;
} GstFftflowAnchor;

typedef struct {
    const GstFftflowInfo *info;
    guint64 position;
    GstFftflowAnchor anchor;
    GstSegment segment; /* as upstream sent it */
} GstFftflowTimelineSide;

typedef struct {
    GstFftflowOutbox *outbox;
    GstFftflowTimelineSide in;
    GstFftflowTimelineSide out;
    GQueue marks;
    gboolean needs_anchor;
    gboolean is_discont; /* the next output buffer is */

    GstClockTime tail;      /* how far the output may outlast the input; the owner sets it */
    GstClockTime end;       /* of the output so far in this segment */
    GstClockTime lag;       /* how much later than its input the output is stamped */
    GstClockTime base_lag;  /* the lag of earlier segments, in running time */
    GstClockTime sent_stop; /* of the segment that downstream has */
    guint32 segment_seqnum;
} GstFftflowTimeline;

void gst_fftflow_timeline_init(GstFftflowTimeline *self, GstFftflowOutbox *outbox,
                               const GstFftflowInfo *input, const GstFftflowInfo *output);

/* Hands the waiting events to the outbox, and forgets all times. */
void gst_fftflow_timeline_flush(GstFftflowTimeline *self);

/* After the tail: hands over the waiting events, and counts from 0 again. */
void gst_fftflow_timeline_restart(GstFftflowTimeline *self);

/* Notes the timestamp, which may be none, of the input that comes next. */
void gst_fftflow_timeline_stamp(GstFftflowTimeline *self, GstClockTime pts, gboolean is_discont);
GstClockTime gst_fftflow_timeline_input_time(const GstFftflowTimeline *self);
void gst_fftflow_timeline_add_input(GstFftflowTimeline *self, guint64 frames);

/* These take their argument. */
void gst_fftflow_timeline_add_event(GstFftflowTimeline *self, GstEvent *event);
void gst_fftflow_timeline_add_output(GstFftflowTimeline *self, GstMemory *memory,
                                     gboolean has_extra_frame);

/* Forwards what the output has not covered of a gap. Only while no input is held. */
void gst_fftflow_timeline_add_gap(GstFftflowTimeline *self, GstEvent *gap);

#endif
