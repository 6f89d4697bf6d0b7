/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the input's caps to a chain that suits its pipeline, and the caps of its output. */
#ifndef GST_FFTFLOW_SETUP_H
#define GST_FFTFLOW_SETUP_H

#include "base/gstfftflownegotiation.h"

typedef enum {
    GST_FFTFLOW_PRECISION_AUTO,
    GST_FFTFLOW_PRECISION_F32,
    GST_FFTFLOW_PRECISION_F64,
} GstFftflowPrecision;

/* The properties that shape a chain, and are no stage's parameters. */
typedef struct {
    GstFftflowPrecision precision;
    gboolean iq;
    gboolean dither;
    gboolean low_latency;
    guint buffer_frames;
} GstFftflowOptions;

typedef struct {
    fftflow_chain *chain;
    GstFftflowInfo input;
    GstFftflowInfo operand;
    GstFftflowInfo output;
    GstCaps *output_caps;
    GBytes *origins;       /* of the output's channels, or NULL where they are the input's */
    gboolean is_clocked;   /* downstream waits for the clock */
    gboolean is_real_time; /* that, or the source is live */
    gboolean is_prompt;    /* each input buffer is to be started at once */
    guint buffer_frames;   /* in each output buffer, or 0 for any number */
    guint queue_depth;     /* results that may wait to be pushed */
} GstFftflowSetup;

/*
 * `operand_caps` describes a second input, or is NULL. The settings keep the chain up to date until
 * the setup is cleared, which it must be after a failure too.
 */
gboolean gst_fftflow_setup_make(GstFftflowSetup *self, const GstFftflowEnds *ends,
                                const GstFftflowOptions *options, fftflow_device *device,
                                const GstCaps *caps, const GstCaps *operand_caps, GError **error);
void gst_fftflow_setup_clear(GstFftflowSetup *self, GstFftflowSettings *settings);

#endif
