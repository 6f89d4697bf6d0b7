/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowsnapshot.h"

#include "base/gstfftflowmessages.h"
#include "base/gstfftflowparams.h"

/* Where this many channels and one fewer both fit, higher counts are extrapolated from them. */
#define ALWAYS_TRIED 8

/* The parameter by which a stage is told the rate to give. */
#define RATE_PARAM "to"
/* One that a head tracker sets. */
#define POSE_PARAM "yaw"

struct _GstFftflowSnapshot {
    gint references; /* atomic */
    fftflow_graph *graph;

    GMutex lock;
    GstFftflowChannelMap *map; /* the latest, under the lock */
};

static GstFftflowSnapshot *snapshot_new(fftflow_graph *graph)
{
    GstFftflowSnapshot *self = g_new0(GstFftflowSnapshot, 1);

    self->references = 1;
    self->graph = graph;
    g_mutex_init(&self->lock);
    return self;
}

GstFftflowSnapshot *gst_fftflow_snapshot_parse(const gchar *text, const fftflow_listener *listener,
                                               GError **error)
{
    fftflow_graph *graph = NULL;

    return gst_fftflow_check(fftflow_graph_parse(text, listener, &graph), error)
               ? snapshot_new(graph)
               : NULL;
}

GstFftflowSnapshot *gst_fftflow_snapshot_copy(const GstFftflowSnapshot *self, GError **error)
{
    fftflow_graph *graph = NULL;

    return gst_fftflow_check(fftflow_graph_copy(self->graph, &graph), error) ? snapshot_new(graph)
                                                                             : NULL;
}

GstFftflowSnapshot *gst_fftflow_snapshot_ref(GstFftflowSnapshot *self)
{
    g_atomic_int_inc(&self->references);
    return self;
}

/* Not an atomic GRcBox, whose counting ThreadSanitizer cannot see. */
void gst_fftflow_snapshot_unref(GstFftflowSnapshot *self)
{
    if (!g_atomic_int_dec_and_test(&self->references))
        return;
    fftflow_graph_free(self->graph);
    g_mutex_clear(&self->lock);
    g_free(self->map);
    g_free(self);
}

fftflow_graph *gst_fftflow_snapshot_get_graph(const GstFftflowSnapshot *self)
{
    return self->graph;
}

gchar *gst_fftflow_snapshot_print(const GstFftflowSnapshot *self)
{
    gchar nothing[1];
    const gsize room = fftflow_graph_print(self->graph, nothing, sizeof nothing) + 1;
    gchar *text = g_malloc(room);

    fftflow_graph_print(self->graph, text, room);
    return text;
}

gboolean gst_fftflow_snapshot_describe(const GstFftflowSnapshot *self, const GstFftflowInfo *input,
                                       GstFftflowInfo *output, GError **error)
{
    fftflow_stream stream;

    *output = (GstFftflowInfo){0};
    if (!gst_fftflow_check(fftflow_graph_describe(self->graph, &input->stream, &stream), error) ||
        !gst_fftflow_info_from_stream(output, &stream, error))
        return FALSE;
    if (stream.rate == input->stream.rate) {
        output->rate_n = input->rate_n;
        output->rate_d = input->rate_d;
    }
    return TRUE;
}

GBytes *gst_fftflow_snapshot_trace_channels(const GstFftflowSnapshot *self,
                                            const GstFftflowInfo *input,
                                            const GstFftflowInfo *output)
{
    const guint64 count = output->stream.channels;
    g_autofree uint64_t *origins = g_new0(uint64_t, count);
    gboolean all_stay = count == input->stream.channels;

    fftflow_graph_trace_channels(self->graph, &input->stream, origins);
    for (guint64 i = 0; i < count; i++)
        all_stay &= origins[i] == i + 1;
    return all_stay ? NULL : g_bytes_new(origins, count * sizeof *origins);
}

static gboolean describe_signal(const GstFftflowSnapshot *self, gdouble rate, gboolean iq,
                                guint channels, fftflow_stream *output)
{
    const fftflow_stream input = {
        .format = FFTFLOW_F32, .channels = channels, .rate = rate, .iq = iq};

    return fftflow_graph_describe(self->graph, &input, output) == FFTFLOW_OK;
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

static const fftflow_param *nth_param(const fftflow_stage *stage, guint nth)
{
    return fftflow_stage_param(fftflow_stage_get_info(stage)->name, nth);
}

static fftflow_stage *last_rate_changer(const GstFftflowSnapshot *self)
{
    for (guint64 i = fftflow_graph_get_stage_count(self->graph); i-- > 0;)
        if (fftflow_stage_get_info(fftflow_graph_get_stage(self->graph, i))->changes_rate)
            return fftflow_graph_get_stage(self->graph, i);
    return NULL;
}

gboolean gst_fftflow_snapshot_changes_rate(const GstFftflowSnapshot *self)
{
    return last_rate_changer(self) != NULL;
}

gboolean gst_fftflow_snapshot_follows_a_head(const GstFftflowSnapshot *self)
{
    for (guint64 i = 0; i < fftflow_graph_get_stage_count(self->graph); i++) {
        const fftflow_stage *stage = fftflow_graph_get_stage(self->graph, i);

        if (gst_fftflow_param_find(fftflow_stage_get_info(stage)->name, POSE_PARAM))
            return TRUE;
    }
    return FALSE;
}

gdouble gst_fftflow_snapshot_get_decimation(GstFftflowSnapshot *self, gint rate, gboolean iq)
{
    g_autofree GstFftflowChannelMap *map = gst_fftflow_snapshot_map_channels(self, rate, iq);
    const guint channels = map ? first_taken(map) : 1;
    fftflow_stream once;
    fftflow_stream twice;

    if (!describe_signal(self, rate, iq, channels, &once) ||
        !describe_signal(self, 2.0 * rate, iq, channels, &twice))
        return 1;
    return twice.rate == 2 * once.rate ? rate / once.rate : 1;
}

static gboolean is_at_default(const fftflow_stage *stage, const fftflow_param *param)
{
    double value = 0;

    return fftflow_stage_get_number(stage, param->name, &value) == FFTFLOW_OK &&
           value == param->initial;
}

gboolean gst_fftflow_snapshot_leaves_rate_open(const GstFftflowSnapshot *self)
{
    const fftflow_stage *stage = last_rate_changer(self);
    const fftflow_param *rate =
        stage ? gst_fftflow_param_find(fftflow_stage_get_info(stage)->name, RATE_PARAM) : NULL;
    const fftflow_param *param = NULL;

    for (guint i = 0; rate && (param = nth_param(stage, i)); i++)
        if ((param == rate || gst_fftflow_param_displaces(param, rate)) &&
            !is_at_default(stage, param))
            return FALSE;
    return rate != NULL;
}

GstFftflowSnapshot *gst_fftflow_snapshot_with_rate(const GstFftflowSnapshot *self, gdouble rate,
                                                   GError **error)
{
    g_autoptr(GstFftflowSnapshot) copy = gst_fftflow_snapshot_copy(self, error);

    if (!copy || !gst_fftflow_check(
                     fftflow_stage_set_number(last_rate_changer(copy), RATE_PARAM, rate), error))
        return NULL;
    return g_steal_pointer(&copy);
}

static gboolean agree(const fftflow_stage *first, const fftflow_stage *second,
                      const fftflow_param *param)
{
    g_autofree gchar *one = gst_fftflow_param_to_text(first, param);
    g_autofree gchar *other = gst_fftflow_param_to_text(second, param);

    return g_str_equal(one, other);
}

static gboolean differs_only_live(const fftflow_stage *stage, const fftflow_stage *before)
{
    const fftflow_param *param = NULL;

    if (fftflow_stage_get_info(stage) != fftflow_stage_get_info(before))
        return FALSE;
    for (guint i = 0; (param = nth_param(stage, i)); i++)
        if (!param->is_live && !agree(stage, before, param))
            return FALSE;
    return TRUE;
}

static void take_over_arrays(fftflow_stage *stage, const fftflow_stage *before)
{
    const fftflow_param *param = NULL;

    for (guint i = 0; (param = nth_param(stage, i)); i++) {
        const gboolean is_array =
            param->type == FFTFLOW_PARAM_FILE || param->type == FFTFLOW_PARAM_LIST;
        fftflow_array *array = NULL;

        if (is_array && agree(stage, before, param) &&
            fftflow_stage_get_array(before, param->name, &array) == FFTFLOW_OK)
            fftflow_stage_set_array(stage, param->name, array);
    }
}

gboolean gst_fftflow_snapshot_follow_on(GstFftflowSnapshot *self, const GstFftflowSnapshot *before)
{
    const guint64 count = fftflow_graph_get_stage_count(self->graph);

    if (count != fftflow_graph_get_stage_count(before->graph))
        return FALSE;
    for (guint64 i = 0; i < count; i++)
        if (!differs_only_live(fftflow_graph_get_stage(self->graph, i),
                               fftflow_graph_get_stage(before->graph, i)))
            return FALSE;
    for (guint64 i = 0; i < count; i++)
        take_over_arrays(fftflow_graph_get_stage(self->graph, i),
                         fftflow_graph_get_stage(before->graph, i));
    return TRUE;
}

gboolean gst_fftflow_snapshot_stage_differs(const GstFftflowSnapshot *self,
                                            const GstFftflowSnapshot *other, guint index)
{
    const fftflow_stage *stage = fftflow_graph_get_stage(self->graph, index);
    const fftflow_param *param = NULL;

    for (guint i = 0; (param = nth_param(stage, i)); i++)
        if (!agree(stage, fftflow_graph_get_stage(other->graph, index), param))
            break;
    return param != NULL;
}
