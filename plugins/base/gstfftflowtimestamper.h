/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Gives results their timestamps, and events their places among them.
 *
 * Positions count samples of the signal since the chain was last reset, so one position means the
 * same moment on both sides. What arrives between input buffers is kept as a mark until the output
 * reaches its position.
 */
#ifndef GST_FFTFLOW_TIMESTAMPER_H
#define GST_FFTFLOW_TIMESTAMPER_H

#include "base/gstfftflowinfo.h"
#include "base/gstfftflowoutputqueue.h"

typedef struct {
    guint64 position;
    GstClockTime time;
} GstFftflowAnchor;

typedef struct {
    const GstFftflowInfo *info;
    guint64 position;
    GstFftflowAnchor anchor;
    GstSegment segment; /* as upstream sent it */
} GstFftflowTimestamperSide;

typedef struct {
    GstFftflowOutputQueue *output_queue;
    GstFftflowTimestamperSide in;
    GstFftflowTimestamperSide out;
    GQueue marks;
    gboolean needs_anchor;
    gboolean is_discont; /* the next output buffer is */

    GstClockTime tail;      /* how far the output may outlast the input; the owner sets it */
    GstClockTime end;       /* of the output so far in this segment */
    GstClockTime lag;       /* how much later than its input the output is stamped */
    GstClockTime base_lag;  /* the lag of earlier segments, in running time */
    GstClockTime sent_stop; /* of the segment that downstream has */
    guint32 segment_seqnum;
} GstFftflowTimestamper;

void gst_fftflow_timestamper_init(GstFftflowTimestamper *self, GstFftflowOutputQueue *output_queue,
                                  const GstFftflowInfo *input, const GstFftflowInfo *output);

/* Hands the waiting events to the output queue, and forgets all times. */
void gst_fftflow_timestamper_flush(GstFftflowTimestamper *self);

/* After the tail: hands over the waiting events, and counts from 0 again. */
void gst_fftflow_timestamper_restart(GstFftflowTimestamper *self);

/* Notes the timestamp, which may be none, of the input that comes next. */
void gst_fftflow_timestamper_stamp(GstFftflowTimestamper *self, GstClockTime pts,
                                   gboolean is_discont);
GstClockTime gst_fftflow_timestamper_input_time(const GstFftflowTimestamper *self);
void gst_fftflow_timestamper_add_input(GstFftflowTimestamper *self, guint64 frames);

/* These take their argument. */
void gst_fftflow_timestamper_add_event(GstFftflowTimestamper *self, GstEvent *event);
void gst_fftflow_timestamper_add_output(GstFftflowTimestamper *self, GstMemory *memory,
                                        gboolean has_extra_frame);

/* Forwards what the output has not covered of a gap. Only while no input is held. */
void gst_fftflow_timestamper_add_gap(GstFftflowTimestamper *self, GstEvent *gap);

#endif
