/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/gstfftflowmeter.h"

#include <math.h>
#include <string.h>

#include "base/gstfftflowmessages.h"

/* The lowest `db-floor` that psd takes. Nothing but silence comes near it. */
#define LOWEST_FLOOR (-3000)

struct _GstFftflowMeter {
    GstFftflowMeterSettings settings;
    guint64 size; /* of a window */
    gsize frame_size;
    gsize values; /* channels times bands */

    /* An interval is `whole_frames` and `excess` / `unit` of a frame. */
    guint64 whole_frames;
    guint64 excess;
    guint64 unit;
    guint64 owed; /* the excess so far */
    guint64 length;
    guint64 position;

    guint8 *latest; /* a ring of one window, where intervals are shorter than that */
    guint64 latest_end;

    /* Each interval is a stream of its own for this chain, which gives one row for it. */
    fftflow_graph *level_graph;
    fftflow_chain *level_chain;
    gint threshold;
    gdouble *levels;

    /* No stage averages phases. These are NULL unless they are wanted. */
    fftflow_chain *phase_chain;
    gboolean is_primed; /* its first frame, which is half padding, has gone */
    guint64 windows;
    gdouble *phases;
};

static fftflow_stage *last_stage(const fftflow_graph *graph)
{
    return fftflow_graph_get_stage(graph, fftflow_graph_get_stage_count(graph) - 1);
}

static gboolean set_window(fftflow_stage *stage, guint64 size, GError **error)
{
    g_autofree gdouble *values = g_new(gdouble, size);
    const fftflow_array_info info = {.data = values, .format = FFTFLOW_F64, .shape = {size}};
    fftflow_array *window = NULL;

    /* GStreamer's Hamming window has the equiripple coefficients. */
    for (guint64 i = 0; i < size; i++)
        values[i] =
            (0.53836 - 0.46164 * cos(2 * G_PI * (gdouble)i / (gdouble)size)) / (gdouble)size;

    const gboolean ok =
        gst_fftflow_check(fftflow_array_new(&info, &window), error) &&
        gst_fftflow_check(fftflow_stage_set_array(stage, "custom-window", window), error);
    fftflow_array_unref(window);
    return ok;
}

/* `stage` is the text of the last stage, but for its framing. Free `graph` after a failure too. */
static gboolean make_chain(const GstFftflowMeter *self, const fftflow_chain_settings *settings,
                           const gchar *stage, fftflow_graph **graph, fftflow_chain **chain,
                           GError **error)
{
    const gboolean mixes = !self->settings.is_multi_channel && settings->input.channels > 1;
    g_autofree gchar *text = g_strconcat(mixes ? "remix mono=true ! " : "", stage, NULL);

    return gst_fftflow_check(fftflow_graph_parse(text, NULL, graph), error) &&
           gst_fftflow_check(
               fftflow_stage_set_number(last_stage(*graph), "fft-size", (double)self->size),
               error) &&
           gst_fftflow_check(
               fftflow_stage_set_number(last_stage(*graph), "hop", (double)self->size), error) &&
           set_window(last_stage(*graph), self->size, error) &&
           gst_fftflow_check(fftflow_chain_new_from_graph(settings, *graph, chain), error);
}

static gboolean make_chains(GstFftflowMeter *self, const fftflow_stream *input,
                            fftflow_device *device, GError **error)
{
    fftflow_chain_settings settings = {.input = *input, .device = device};
    fftflow_graph *phase_graph = NULL;

    /* Nothing is in flight for longer than an interval. */
    if (self->whole_frames < GST_FFTFLOW_PIECE_BYTES / self->frame_size)
        settings.slot_frames = MAX(self->whole_frames, self->size);

    const gboolean ok =
        make_chain(self, &settings, "psd detrend=none scaling=none mean=db values=db",
                   &self->level_graph, &self->level_chain, error) &&
        (!self->settings.wants_phase ||
         make_chain(self, &settings, "stft", &phase_graph, &self->phase_chain, error));
    fftflow_graph_free(phase_graph);
    return ok;
}

static void divide_interval(GstFftflowMeter *self, const GstFftflowInfo *input)
{
    const GstClockTime interval = self->settings.interval;

    self->unit = GST_SECOND * input->rate_d;
    self->whole_frames = gst_util_uint64_scale(interval, input->rate_n, self->unit);
    /* The products may wrap, but their difference is right. */
    self->excess = interval * input->rate_n - self->whole_frames * self->unit;
    self->length = self->whole_frames = CLAMP(self->whole_frames, 1, G_MAXINT64);
}

GstFftflowMeter *gst_fftflow_meter_new(const GstFftflowMeterSettings *settings,
                                       const GstFftflowInfo *input, fftflow_device *device,
                                       GError **error)
{
    GstFftflowMeter *self = g_new0(GstFftflowMeter, 1);

    self->settings = *settings;
    self->size = 2 * (guint64)settings->bands - 2;
    self->frame_size = fftflow_stream_frame_size(&input->stream);
    self->values = (settings->is_multi_channel ? input->stream.channels : 1) * settings->bands;
    self->threshold = G_MAXINT;
    divide_interval(self, input);
    if (!make_chains(self, &input->stream, device, error)) {
        gst_fftflow_meter_free(self);
        return NULL;
    }
    if (self->whole_frames < self->size) {
        self->latest = g_malloc(self->size * self->frame_size);
        memset(self->latest, input->stream.format == FFTFLOW_U8 ? 0x80 : 0,
               self->size * self->frame_size);
    }
    self->levels = g_new(gdouble, self->values);
    self->phases = settings->wants_phase ? g_new(gdouble, self->values) : NULL;
    if (gst_fftflow_meter_restart(self, error))
        return self;
    gst_fftflow_meter_free(self);
    return NULL;
}

void gst_fftflow_meter_free(GstFftflowMeter *self)
{
    fftflow_graph_free(self->level_graph);
    fftflow_chain_free(self->level_chain);
    fftflow_chain_free(self->phase_chain);
    g_free(self->latest);
    g_free(self->levels);
    g_free(self->phases);
    g_free(self);
}

static void take_levels(GstFftflowMeter *self, const gfloat *decibels)
{
    for (gsize i = 0; i < self->values; i++)
        self->levels[i] = decibels[i] > LOWEST_FLOOR ? decibels[i] : (gdouble)self->threshold;
}

static void add_phases(GstFftflowMeter *self, const gfloat *parts)
{
    if (self->windows++ == 0)
        memset(self->phases, 0, self->values * sizeof *self->phases);
    for (gsize i = 0; i < self->values; i++) {
        /* The outer bands are real, but rounding could turn a phase of pi into -pi. */
        const gsize band = i % self->settings.bands;
        const gdouble imaginary = band == 0 || band == self->size / 2 ? 0 : parts[2 * i + 1];

        /* Adding zero drops a zero's sign, which back ends do not agree on. */
        self->phases[i] += atan2(imaginary + 0.0, parts[2 * i] + 0.0);
    }
}

static void take_frame(GstFftflowMeter *self, const fftflow_chain *chain, const gfloat *frame)
{
    if (chain == self->level_chain)
        take_levels(self, frame);
    else if (self->is_primed)
        add_phases(self, frame);
    else
        self->is_primed = TRUE;
}

static gboolean receive_all(GstFftflowMeter *self, fftflow_chain *chain, GError **error)
{
    const gsize stride =
        fftflow_stream_frame_size(&fftflow_chain_get_info(chain)->output) / sizeof(gfloat);
    fftflow_buffer *result = NULL;
    fftflow_status status = FFTFLOW_OK;

    while (status == FFTFLOW_OK && (status = fftflow_chain_receive(chain, &result)) == FFTFLOW_OK) {
        const void *data = NULL;

        status = fftflow_buffer_map(result, &data);
        for (guint64 i = 0; status == FFTFLOW_OK && i < fftflow_buffer_get_frames(result); i++)
            take_frame(self, chain, (const gfloat *)data + i * stride);
        fftflow_buffer_unref(result);
    }
    return gst_fftflow_check(status, error);
}

/* NULL data is silence, and a NULL chain takes nothing. */
static gboolean send_to(GstFftflowMeter *self, fftflow_chain *chain, const guint8 *data,
                        guint64 frames, GError **error)
{
    for (guint64 done = 0; chain && done < frames;) {
        uint64_t taken = 0;
        const fftflow_status status = fftflow_chain_send(
            chain, data ? data + done * self->frame_size : NULL, frames - done, &taken);

        if (!gst_fftflow_check(status, error) || !receive_all(self, chain, error))
            return FALSE;
        done += taken;
    }
    return TRUE;
}

static gboolean send_frames(GstFftflowMeter *self, const guint8 *data, guint64 frames,
                            GError **error)
{
    return send_to(self, self->level_chain, data, frames, error) &&
           send_to(self, self->phase_chain, data, frames, error);
}

gboolean gst_fftflow_meter_restart(GstFftflowMeter *self, GError **error)
{
    self->position = self->windows = self->owed = 0;
    self->is_primed = FALSE;
    /* The STFT centres its frames, so after half a window they line up with what is sent. */
    return gst_fftflow_check(fftflow_chain_reset(self->level_chain), error) &&
           (!self->phase_chain ||
            gst_fftflow_check(fftflow_chain_reset(self->phase_chain), error)) &&
           send_to(self, self->phase_chain, NULL, self->size / 2, error);
}

gboolean gst_fftflow_meter_is_between_intervals(const GstFftflowMeter *self)
{
    return self->position == 0;
}

guint64 gst_fftflow_meter_frames_wanted(const GstFftflowMeter *self)
{
    return self->length - self->position;
}

static gboolean use_frames(GstFftflowMeter *self, const guint8 *data, guint64 frames,
                           GError **error)
{
    if (!self->latest)
        return send_frames(self, data, frames, error);

    for (guint64 done = 0; done < frames;) {
        const guint64 count = MIN(frames - done, self->size - self->latest_end);

        memcpy(self->latest + self->latest_end * self->frame_size, data + done * self->frame_size,
               count * self->frame_size);
        self->latest_end = (self->latest_end + count) % self->size;
        done += count;
    }
    return TRUE;
}

static gboolean set_threshold(GstFftflowMeter *self, gint threshold, GError **error)
{
    const guint64 index = fftflow_graph_get_stage_count(self->level_graph) - 1;
    fftflow_stage *psd = last_stage(self->level_graph);

    if (threshold == self->threshold)
        return TRUE;
    self->threshold = threshold;
    return gst_fftflow_check(
               fftflow_stage_set_number(psd, "db-floor", MAX(threshold, LOWEST_FLOOR)), error) &&
           gst_fftflow_check(fftflow_chain_update(self->level_chain, index, psd), error);
}

gboolean gst_fftflow_meter_add(GstFftflowMeter *self, const guint8 *data, guint64 frames,
                               gint threshold, GError **error)
{
    /* What follows an interval's last whole window is not measured. */
    const guint64 end = self->latest ? self->length : self->length - self->length % self->size;
    const guint64 useful = MIN(frames, end - MIN(self->position, end));

    self->position += frames;
    return set_threshold(self, threshold, error) && use_frames(self, data, useful, error);
}

static gboolean send_latest(GstFftflowMeter *self, GError **error)
{
    return send_frames(self, self->latest + self->latest_end * self->frame_size,
                       self->size - self->latest_end, error) &&
           send_frames(self, self->latest, self->latest_end, error);
}

/* An interval grows by a frame once the intervals before the last owe one. */
static void begin_interval(GstFftflowMeter *self)
{
    const gboolean is_longer = self->owed >= self->unit;

    self->length = self->whole_frames + is_longer;
    self->owed += self->excess - (is_longer ? self->unit : 0);
    self->position = self->windows = 0;
}

static gboolean end_levels(GstFftflowMeter *self, GError **error)
{
    return gst_fftflow_check(fftflow_chain_finish(self->level_chain), error) &&
           receive_all(self, self->level_chain, error) &&
           gst_fftflow_check(fftflow_chain_reset(self->level_chain), error);
}

static gboolean end_phases(GstFftflowMeter *self, GError **error)
{
    if (!gst_fftflow_check(fftflow_chain_collect(self->phase_chain), error) ||
        !receive_all(self, self->phase_chain, error))
        return FALSE;
    for (gsize i = 0; i < self->values; i++)
        self->phases[i] /= (gdouble)self->windows;
    return TRUE;
}

gboolean gst_fftflow_meter_read(GstFftflowMeter *self, GstFftflowReading *reading, GError **error)
{
    if ((self->latest && !send_latest(self, error)) || !end_levels(self, error) ||
        (self->phase_chain && !end_phases(self, error)))
        return FALSE;
    *reading = (GstFftflowReading){self->length, (guint)(self->values / self->settings.bands),
                                   self->levels, self->phases};
    begin_interval(self);
    return TRUE;
}
