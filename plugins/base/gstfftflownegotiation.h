/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which caps a filter offers, and which it chooses for its output. */
#ifndef GST_FFTFLOW_NEGOTIATION_H
#define GST_FFTFLOW_NEGOTIATION_H

#include "base/gstfftflowinfo.h"
#include "base/gstfftflowsettings.h"

typedef struct {
    GstPad *sinkpad;
    GstPad *srcpad;
    GstFftflowSettings *settings;
} GstFftflowEnds;

/*
 * Answers a caps query on either pad, or on a further sink pad. A sink pad offers only the channel
 * counts and rates that the settings can take and downstream can use, so that a converter in front
 * makes one of them. If upstream can give none of them, it offers the rest: the caps then arrive,
 * and the error can name its cause.
 */
void gst_fftflow_negotiation_answer_caps(const GstFftflowEnds *ends, GstPad *pad, gboolean iq,
                                         GstQuery *query);

/* Of the rates that downstream takes, the nearest to that of `info`. */
gdouble gst_fftflow_negotiation_nearest_rate(const GstFftflowEnds *ends,
                                             const GstFftflowInfo *info);

/*
 * Chooses the format, layout and channel mask of `output`, and gives its caps; or NULL. It keeps
 * the input's format where it can, but prefers floats for our own elements and decimated IQ.
 */
GstCaps *gst_fftflow_negotiation_choose_output(const GstFftflowEnds *ends,
                                               const GstFftflowInfo *input,
                                               fftflow_format precision, GstFftflowInfo *output,
                                               GError **error);

#endif
