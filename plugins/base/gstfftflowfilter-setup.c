/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the input's caps to a chain and the output's caps. */
#include "base/gstfftflowfilter-private.h"
#include "base/gstfftflowmemory.h"

/* Of two formats that downstream takes, the earlier loses less. */
static const fftflow_format formats_by_merit[] = {
    FFTFLOW_F32, FFTFLOW_F64, FFTFLOW_S32, FFTFLOW_S24, FFTFLOW_S16, FFTFLOW_S8, FFTFLOW_U8};

typedef struct {
    GstFftflowInfo input;
    GstFftflowInfo output;
    GstFftflowInfo operand;
    GstCaps *output_caps;
    GstCaps *peer_caps;
    fftflow_chain_settings settings;
    fftflow_chain *chain;
} Plan;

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

gboolean gst_fftflow_filter_read_caps(GstFftflowFilter *self, const GstCaps *caps,
                                      GstFftflowInfo *info, GError **error)
{
    GST_OBJECT_LOCK(self);
    const gboolean iq = self->iq;
    GST_OBJECT_UNLOCK(self);
    return gst_fftflow_info_from_caps(info, caps, iq, error);
}

gboolean gst_fftflow_filter_needs_transform(GstFftflowFilter *self, const fftflow_stream *input)
{
    return GST_FFTFLOW_FILTER_GET_CLASS(self)->fft_size_for && input->kind == FFTFLOW_SIGNAL;
}

/* Borrows `stage`. Clear the list after a failure too. */
static gboolean list_stages(GstFftflowFilter *self, fftflow_stage *stage,
                            const fftflow_stream *input, StageList *list, GError **error)
{
    *list = (StageList){{stage}, 1};
    if (!gst_fftflow_filter_needs_transform(self, input))
        return TRUE;

    const guint size = GST_FFTFLOW_FILTER_GET_CLASS(self)->fft_size_for(input->rate);
    *list = (StageList){{NULL, stage, NULL}, 3};
    return gst_fftflow_check(fftflow_stage_new("stft", &list->all[0]), error) &&
           gst_fftflow_check(fftflow_stage_set_number(list->all[0], "fft-size", size), error) &&
           gst_fftflow_check(fftflow_stage_new("istft", &list->all[2]), error);
}

gboolean gst_fftflow_filter_describe(GstFftflowFilter *self, fftflow_stage *stage,
                                     const fftflow_stream *input, fftflow_stream *output,
                                     GError **error)
{
    g_auto(StageList) list = {0};

    *output = *input;
    if (!list_stages(self, stage, input, &list, error))
        return FALSE;
    for (guint i = 0; i < list.count; i++) {
        const fftflow_stream before = *output;

        if (!gst_fftflow_check(fftflow_stage_describe(list.all[i], &before, output), error))
            return FALSE;
    }
    return TRUE;
}

/* Needs the stage's lock. The old chain and infos end up in `plan`. */
static void swap_plan(GstFftflowFilter *self, Plan *plan)
{
    const Plan old = *plan;

    GST_OBJECT_LOCK(self);
    gst_fftflow_filter_add_stats(&self->totals, self->chain, TRUE);
    plan->chain = self->chain;
    plan->input = self->input;
    plan->output = self->output;
    plan->operand = self->operand;
    plan->output_caps = self->output_caps;
    self->chain = old.chain;
    self->input = old.input;
    self->output = old.output;
    self->operand = old.operand;
    self->output_caps = old.output_caps;
    GST_OBJECT_UNLOCK(self);
    g_atomic_int_set(&self->must_restart, FALSE);
}

static void clear_plan(Plan *plan)
{
    fftflow_chain_free(plan->chain);
    gst_fftflow_info_clear(&plan->input);
    gst_fftflow_info_clear(&plan->output);
    gst_fftflow_info_clear(&plan->operand);
    gst_clear_caps(&plan->output_caps);
    gst_clear_caps(&plan->peer_caps);
}

void gst_fftflow_filter_drop_chain(GstFftflowFilter *self)
{
    Plan none = {0};

    g_clear_pointer(&self->last_result, fftflow_buffer_unref);
    gst_clear_object(&self->output_allocator);
    g_byte_array_set_size(self->partial_frame, 0);
    g_rec_mutex_lock(&self->stage_lock);
    swap_plan(self, &none);
    g_rec_mutex_unlock(&self->stage_lock);
    clear_plan(&none);
}

static gboolean upstream_is_live(GstFftflowFilter *self)
{
    g_autoptr(GstQuery) query = gst_query_new_latency();
    gboolean is_live = FALSE;

    if (gst_pad_peer_query(self->sinkpad, query))
        gst_query_parse_latency(query, &is_live, NULL, NULL);
    return is_live;
}

static void choose_settings(GstFftflowFilter *self, Plan *plan)
{
    fftflow_chain_settings *settings = &plan->settings;

    /* A controlled value holds for a whole block. */
    self->is_live =
        upstream_is_live(self) || gst_object_has_active_control_bindings(GST_OBJECT(self));

    GST_OBJECT_LOCK(self);
    const gboolean is_double =
        self->precision == GST_FFTFLOW_PRECISION_F64 ||
        (self->precision == GST_FFTFLOW_PRECISION_AUTO && plan->input.stream.format == FFTFLOW_F64);
    self->is_live |= self->low_latency;
    settings->dither = self->dither;
    GST_OBJECT_UNLOCK(self);

    settings->input = plan->input.stream;
    settings->second_input = self->operand_caps ? &plan->operand.stream : NULL;
    settings->precision = is_double ? FFTFLOW_F64 : FFTFLOW_F32;
    settings->pace = self->is_live ? FFTFLOW_PACE_LIVE : FFTFLOW_PACE_BULK;
    settings->keep_on_device = true;
    settings->device = gst_fftflow_device_get_handle(self->device);
    settings->slots = GST_FFTFLOW_SLOTS;
    settings->listener = gst_fftflow_notices_listener(&self->notices);
}

static gboolean try_format(Plan *plan, fftflow_format format)
{
    plan->settings.output_format = plan->output.stream.format = format;

    g_autoptr(GstCaps) own = gst_fftflow_info_to_caps(&plan->output);
    GstCaps *common = gst_caps_intersect_full(own, plan->peer_caps, GST_CAPS_INTERSECT_FIRST);
    if (gst_caps_is_empty(common)) {
        gst_caps_unref(common);
        return FALSE;
    }
    plan->output_caps = gst_caps_make_writable(gst_caps_fixate(common));
    gst_fftflow_caps_complete_mask(plan->output_caps);
    return TRUE;
}

static gboolean choose_output(GstFftflowFilter *self, Plan *plan, GError **error)
{
    const GstFftflowInfo *input = &plan->input;
    fftflow_stream stream;

    if (!gst_fftflow_filter_describe(self, self->stage, &input->stream, &stream, error))
        return FALSE;
    gst_fftflow_info_from_stream(&plan->output, &stream, input->rate_n, input->rate_d);
    plan->output.has_channel_mask = input->has_channel_mask && stream.iq == input->stream.iq &&
                                    stream.channels == input->stream.channels;
    plan->output.channel_mask = input->channel_mask;

    /* At audio rates, slots of full size would hold minutes, and pin far more than they earn. */
    if (!self->is_live && gst_fftflow_info_short_piece(&plan->output))
        plan->settings.slot_frames = gst_fftflow_info_short_piece(input);

    const fftflow_format own =
        stream.kind == FFTFLOW_SPECTRUM ? plan->settings.precision : input->stream.format;
    if (try_format(plan, own) || try_format(plan, plan->settings.precision))
        return TRUE;
    for (gsize i = 0; i < G_N_ELEMENTS(formats_by_merit); i++)
        if (try_format(plan, formats_by_merit[i]))
            return TRUE;

    plan->output.stream.format = own;
    g_autoptr(GstCaps) refused = gst_fftflow_info_to_caps(&plan->output);
    g_autofree gchar *text = gst_caps_to_string(refused);
    g_set_error(error, GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION,
                "downstream does not take %.400s, nor that in another format", text);
    return FALSE;
}

static void announce_rate(GstFftflowFilter *self, const GstCaps *caps)
{
    const GstFftflowFilterClass *klass = GST_FFTFLOW_FILTER_GET_CLASS(self);
    gint rate = 0;

    gst_structure_get_int(gst_caps_get_structure(caps, 0), "rate", &rate);
    if (rate != self->announced_rate && klass->rate_changed)
        klass->rate_changed(self, rate);
    self->announced_rate = rate;
}

static GstCaps *ask_downstream(GstFftflowFilter *self)
{
    g_autoptr(GstCaps) possible = gst_pad_get_pad_template_caps(self->srcpad);
    return gst_pad_peer_query_caps(self->srcpad, possible);
}

static gboolean make_chain(GstFftflowFilter *self, Plan *plan, GError **error)
{
    g_auto(StageList) list = {0};

    choose_settings(self, plan);
    plan->peer_caps = ask_downstream(self);

    g_rec_mutex_lock(&self->stage_lock);
    const gboolean ok =
        choose_output(self, plan, error) &&
        list_stages(self, self->stage, &plan->input.stream, &list, error) &&
        gst_fftflow_check(fftflow_chain_new(&plan->settings, list.all, list.count, &plan->chain),
                          error);
    if (ok)
        swap_plan(self, plan);
    g_rec_mutex_unlock(&self->stage_lock);
    gst_fftflow_notices_post(&self->notices, self);
    return ok;
}

GstFlowReturn gst_fftflow_filter_configure(GstFftflowFilter *self, GstCaps *caps)
{
    g_autoptr(GError) error = NULL;
    Plan plan = {0};

    /* A flush cuts the tail short, but these caps outlive it. */
    gst_fftflow_filter_finish(self);
    gst_fftflow_filter_drop_chain(self);
    gst_caps_replace(&self->input_caps, caps);
    announce_rate(self, caps);

    const gboolean ok =
        gst_fftflow_filter_read_caps(self, caps, &plan.input, &error) &&
        (!self->operand_caps ||
         gst_fftflow_filter_read_caps(self, self->operand_caps, &plan.operand, &error)) &&
        make_chain(self, &plan, &error);
    clear_plan(&plan);
    if (!ok)
        return gst_fftflow_filter_fail(self, error);

    const fftflow_chain_info *info = fftflow_chain_get_info(self->chain);
    GST_INFO_OBJECT(self, "blocks of %u frames in slots of %u, giving %" GST_PTR_FORMAT,
                    (guint)info->block_frames, (guint)info->slot_frames, self->output_caps);
    self->output_allocator = gst_fftflow_allocator_new(info->device, &info->output);
    self->silence = 0;
    self->output_limit = FFTFLOW_UNKNOWN;
    gst_fftflow_filter_watch_stats(self);
    gst_fftflow_timestamper_add_event(&self->timestamper, gst_event_new_caps(self->output_caps));
    return GST_FLOW_OK;
}

GstFlowReturn gst_fftflow_filter_reconfigure(GstFftflowFilter *self)
{
    gboolean is_needed = g_atomic_int_get(&self->must_restart);

    if (gst_pad_check_reconfigure(self->srcpad)) {
        g_autoptr(GstCaps) possible = ask_downstream(self);
        is_needed |= !gst_caps_can_intersect(possible, self->output_caps);
    }
    return is_needed ? gst_fftflow_filter_configure(self, self->input_caps) : GST_FLOW_OK;
}
