/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Makes buffers of a chain's results, stamps them, and puts events and metas in their places.
 *
 * Input and output each count frames from the chain's last reset, and their time bases turn both
 * counts into elapsed time. What arrives between input buffers (an event, a jump in time, metas)
 * waits as a mark until as much time has elapsed in the output.
 *
 * In reverse play the chain gets its frames in the order that they are heard. Time then runs down,
 * and each output buffer is turned round again.
 *
 * One thread at a time may use it.
 */
#ifndef GST_FFTFLOW_TIMESTAMPER_H
#define GST_FFTFLOW_TIMESTAMPER_H

#include "base/gstfftflowinfo.h"
#include "base/gstfftflowoutputqueue.h"

typedef struct _GstFftflowTimestamper GstFftflowTimestamper;

/* Borrows the queue, which gets all that comes out. */
GstFftflowTimestamper *gst_fftflow_timestamper_new(GstFftflowOutputQueue *queue);
void gst_fftflow_timestamper_free(GstFftflowTimestamper *self);

/* Only while no input is counted. `buffer_frames` fixes the size of buffers, or is 0. */
void gst_fftflow_timestamper_set_formats(GstFftflowTimestamper *self, const GstFftflowInfo *input,
                                         const GstFftflowInfo *output, guint buffer_frames);

/* How far the output may outlast the input. Segments are extended by it. */
void gst_fftflow_timestamper_set_tail(GstFftflowTimestamper *self, GstClockTime tail);

/* The longest buffer of a signal to give to an element that reads on the host; 0 for any. */
void gst_fftflow_timestamper_set_buffer_time(GstFftflowTimestamper *self, GstClockTime time);

/* After the tail, which delays what follows: queues waiting events, and counts from 0 again. */
void gst_fftflow_timestamper_restart(GstFftflowTimestamper *self);

/* Does the same, and forgets all segments and times. */
void gst_fftflow_timestamper_flush(GstFftflowTimestamper *self);

/* Notes the time, which may be none, of the input that comes next. In reverse, that is its end. */
void gst_fftflow_timestamper_stamp(GstFftflowTimestamper *self, GstClockTime time,
                                   gboolean is_discont);

/* Keeps the metas that do not depend on the format, for the input that comes next. */
void gst_fftflow_timestamper_add_metas(GstFftflowTimestamper *self, GstBuffer *buffer);

void gst_fftflow_timestamper_add_input(GstFftflowTimestamper *self, guint64 frames);

/* These take their argument. The memory holds frames as the library gives them. */
void gst_fftflow_timestamper_add_event(GstFftflowTimestamper *self, GstEvent *event);
gboolean gst_fftflow_timestamper_add_output(GstFftflowTimestamper *self, GstMemory *memory,
                                            gboolean has_extra_frame, GError **error);

/* After the last output: where buffers have a fixed size, gives the rest as a shorter one. */
gboolean gst_fftflow_timestamper_end_output(GstFftflowTimestamper *self, GError **error);

/* Borrows a gap, and queues what the output has not covered. Only while no input is counted. */
void gst_fftflow_timestamper_add_gap(GstFftflowTimestamper *self, GstEvent *gap);

/* Queues an empty gap if nothing has come out since the last flush, so that a sink can preroll. */
void gst_fftflow_timestamper_preroll(GstFftflowTimestamper *self);

/* The input's segment, in time. */
const GstSegment *gst_fftflow_timestamper_get_segment(const GstFftflowTimestamper *self);

/* The time of the input that comes next. */
GstClockTime gst_fftflow_timestamper_get_input_time(const GstFftflowTimestamper *self);
guint64 gst_fftflow_timestamper_get_input_frames(const GstFftflowTimestamper *self);
/* Those that have been made into buffers. */
guint64 gst_fftflow_timestamper_get_output_frames(const GstFftflowTimestamper *self);

/* By how much the input so far is longer than the output. */
GstClockTime gst_fftflow_timestamper_get_held_time(const GstFftflowTimestamper *self);

/* How much later than its input the output plays, because of earlier tails. */
GstClockTime gst_fftflow_timestamper_get_delay(const GstFftflowTimestamper *self);

/* Whether an event of this type has come after all the input, and still waits for output. */
gboolean gst_fftflow_timestamper_ends_with(const GstFftflowTimestamper *self, GstEventType type);

#endif
