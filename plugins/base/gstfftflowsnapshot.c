/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowsnapshot.h"

#include <math.h>

#include "base/gstfftflowmessages.h"

/* Where the two counts up to this show a pattern, it is taken to hold for all the rest. */
#define ALWAYS_TRIED 8

struct _GstFftflowSnapshot {
    const gchar *type;
    fftflow_stage *stage;

    GMutex lock;
    GstFftflowChannelMap *map; /* the latest, under the lock */
};

static GstFftflowSnapshot *snapshot_new(const gchar *type, fftflow_stage *stage)
{
    GstFftflowSnapshot *self = g_atomic_rc_box_new0(GstFftflowSnapshot);

    self->type = type;
    self->stage = stage;
    g_mutex_init(&self->lock);
    return self;
}

GstFftflowSnapshot *gst_fftflow_snapshot_parse(const gchar *text,
                                               G_GNUC_UNUSED const fftflow_listener *listener,
                                               GError **error)
{
    fftflow_stage *stage = NULL;

    return gst_fftflow_check(fftflow_stage_new(text, &stage), error)
               ? snapshot_new(g_intern_string(text), stage)
               : NULL;
}

GstFftflowSnapshot *gst_fftflow_snapshot_copy(const GstFftflowSnapshot *self, GError **error)
{
    fftflow_stage *stage = NULL;

    return gst_fftflow_check(fftflow_stage_copy(self->stage, &stage), error)
               ? snapshot_new(self->type, stage)
               : NULL;
}

GstFftflowSnapshot *gst_fftflow_snapshot_ref(GstFftflowSnapshot *self)
{
    return g_atomic_rc_box_acquire(self);
}

static void clear(gpointer data)
{
    GstFftflowSnapshot *self = data;

    fftflow_stage_free(self->stage);
    g_mutex_clear(&self->lock);
    g_free(self->map);
}

void gst_fftflow_snapshot_unref(GstFftflowSnapshot *self)
{
    g_atomic_rc_box_release_full(self, clear);
}

fftflow_stage *gst_fftflow_snapshot_get_stage(const GstFftflowSnapshot *self,
                                              G_GNUC_UNUSED guint index)
{
    return self->stage;
}

/* The stages of a chain: the element's own, between an STFT and its inverse where it needs them. */
typedef struct {
    fftflow_stage *all[3];
    guint count;
} StageList;

static void clear_stage_list(StageList *list)
{
    if (list->count > 1) {
        fftflow_stage_free(list->all[0]);
        fftflow_stage_free(list->all[2]);
    }
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StageList, clear_stage_list)

static gboolean needs_transform(const GstFftflowSnapshot *self, const fftflow_stream *input)
{
    return g_str_equal(self->type, "denoise") && input->kind == FFTFLOW_SIGNAL;
}

static gboolean list_stages(const GstFftflowSnapshot *self, const fftflow_stream *input,
                            StageList *list, GError **error)
{
    *list = (StageList){{self->stage}, 1};
    if (!needs_transform(self, input))
        return TRUE;

    /* Long enough to part a voice's harmonics, and short enough to follow its syllables. */
    const glong power = lround(log2(input->rate * 0.046));
    *list = (StageList){{NULL, self->stage, NULL}, 3};
    return gst_fftflow_check(fftflow_stage_new("stft", &list->all[0]), error) &&
           gst_fftflow_check(
               fftflow_stage_set_number(list->all[0], "fft-size", 1U << CLAMP(power, 8, 14)),
               error) &&
           gst_fftflow_check(fftflow_stage_new("istft", &list->all[2]), error);
}

gboolean gst_fftflow_snapshot_make_chain(const GstFftflowSnapshot *self,
                                         const fftflow_chain_settings *settings,
                                         fftflow_chain **chain, GError **error)
{
    g_auto(StageList) list = {0};

    return list_stages(self, &settings->input, &list, error) &&
           gst_fftflow_check(fftflow_chain_new(settings, list.all, list.count, chain), error);
}

gboolean gst_fftflow_snapshot_update_chain(const GstFftflowSnapshot *self, guint index,
                                           fftflow_chain *chain, GError **error)
{
    index += needs_transform(self, &fftflow_chain_get_info(chain)->input);
    return gst_fftflow_check(fftflow_chain_update(chain, index, self->stage), error);
}

static gboolean describe(const GstFftflowSnapshot *self, const fftflow_stream *input,
                         fftflow_stream *output, GError **error)
{
    g_auto(StageList) list = {0};

    *output = *input;
    if (!list_stages(self, input, &list, error))
        return FALSE;
    for (guint i = 0; i < list.count; i++) {
        const fftflow_stream before = *output;

        if (!gst_fftflow_check(fftflow_stage_describe(list.all[i], &before, output), error))
            return FALSE;
    }
    return TRUE;
}

gboolean gst_fftflow_snapshot_describe(const GstFftflowSnapshot *self, const GstFftflowInfo *input,
                                       GstFftflowInfo *output, GError **error)
{
    fftflow_stream stream;

    *output = (GstFftflowInfo){0};
    if (!describe(self, &input->stream, &stream, error) ||
        !gst_fftflow_info_from_stream(output, &stream, error))
        return FALSE;
    if (stream.rate == input->stream.rate) {
        output->rate_n = input->rate_n;
        output->rate_d = input->rate_d;
    }
    return TRUE;
}

static gboolean describe_signal(const GstFftflowSnapshot *self, gint rate, gboolean iq,
                                guint channels, fftflow_stream *output)
{
    const fftflow_stream input = {
        .format = FFTFLOW_F32, .channels = channels, .rate = rate, .iq = iq};

    return describe(self, &input, output, NULL);
}

static GstFftflowChannelMap *make_map(const GstFftflowSnapshot *self, gint rate, gboolean iq)
{
    GstFftflowChannelMap *map = g_new0(GstFftflowChannelMap, 1);
    guint16 *outputs = map->outputs;
    fftflow_stream output;

    map->rate = rate;
    map->iq = iq;
    for (guint count = 1; count <= FFTFLOW_MAX_CHANNELS; count++) {
        const gint growth = outputs[ALWAYS_TRIED] - outputs[ALWAYS_TRIED - 1];

        if (count > ALWAYS_TRIED && outputs[ALWAYS_TRIED] && outputs[ALWAYS_TRIED - 1]) {
            outputs[count] = (guint16)CLAMP(outputs[count - 1] + growth, 0, G_MAXUINT16);
        } else if (describe_signal(self, rate, iq, count, &output)) {
            outputs[count] = (guint16)gst_fftflow_caps_channels(&output);
            map->output_kind = output.kind;
        }
    }
    return map;
}

/* The fewest channels that are taken, or 0. */
static guint first_taken(const GstFftflowChannelMap *map)
{
    for (guint count = 1; count <= FFTFLOW_MAX_CHANNELS; count++)
        if (map->outputs[count] > 0)
            return count;
    return 0;
}

GstFftflowChannelMap *gst_fftflow_snapshot_map_channels(GstFftflowSnapshot *self, gint rate,
                                                        gboolean iq)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    if (!self->map || self->map->rate != rate || self->map->iq != iq) {
        g_free(self->map);
        self->map = make_map(self, rate, iq);
    }
    return first_taken(self->map) ? g_memdup2(self->map, sizeof *self->map) : NULL;
}

gboolean gst_fftflow_snapshot_keeps_rate(GstFftflowSnapshot *self)
{
    static const gint rates[] = {48000, 44100};
    fftflow_stream output;

    for (gsize i = 0; i < G_N_ELEMENTS(rates); i++) {
        if (!describe_signal(self, rates[i], FALSE, 1, &output) &&
            !describe_signal(self, rates[i], FALSE, 2, &output))
            return FALSE;
        if (output.rate != rates[i])
            return FALSE;
    }
    return TRUE;
}
