/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages' properties: kept until the element starts, and then applied as they are set. */
#include "gstfftflowfilter-private.h"
#include "gstfftflowparams.h"

/* Clear of the numbers that a subclass gives its own properties. */
#define FIRST_PROPERTY_ID 1000

void gst_fftflow_filter_class_add_stage(GstFftflowFilterClass *klass, const gchar *type)
{
    GObjectClass *object_class = G_OBJECT_CLASS(klass);
    const fftflow_param *param = NULL;

    g_return_if_fail(klass->stage_count < GST_FFTFLOW_MAX_STAGES);
    klass->stage_types[klass->stage_count++] = type;
    if (!object_class->set_property) {
        object_class->set_property = gst_fftflow_filter_set_stage_property;
        object_class->get_property = gst_fftflow_filter_get_stage_property;
    }
    /* They are told apart by name, and stages that share a name share the property. */
    for (guint i = 0; (param = fftflow_stage_param(type, i)); i++)
        if (!g_object_class_find_property(object_class, param->name))
            g_object_class_install_property(object_class, FIRST_PROPERTY_ID + i,
                                            gst_fftflow_param_spec_new(type, param));
}

static const fftflow_param *find_param(const gchar *stage_type, const gchar *name)
{
    const fftflow_param *param = NULL;

    for (guint i = 0; (param = fftflow_stage_param(stage_type, i)); i++)
        if (g_str_equal(param->name, name))
            break;
    return param;
}

static void free_stages(fftflow_stage **stages)
{
    for (guint i = 0; i < GST_FFTFLOW_MAX_STAGES; i++)
        g_clear_pointer(&stages[i], fftflow_stage_free);
}

void gst_fftflow_filter_free_stages(GstFftflowFilter *self)
{
    g_rec_mutex_lock(&self->stages_lock);
    free_stages(self->stages);
    g_rec_mutex_unlock(&self->stages_lock);
}

/* Whoever changes the values holds the stages' lock too, so that lock is enough to read them. */
static gboolean make_stage(GstFftflowFilter *self, const gchar *type, fftflow_stage **stage,
                           const fftflow_listener *listener, GError **error)
{
    const fftflow_param *param = NULL;

    if (!gst_fftflow_check(fftflow_stage_new(type, stage), error))
        return FALSE;
    for (guint i = 0; (param = fftflow_stage_param(type, i)); i++) {
        const GValue *value = g_hash_table_lookup(self->values, param->name);

        if (value && !gst_fftflow_param_apply(*stage, param, value, listener, error))
            return FALSE;
    }
    return TRUE;
}

gboolean gst_fftflow_filter_make_stages(GstFftflowFilter *self)
{
    const GstFftflowFilterClass *klass = GST_FFTFLOW_FILTER_GET_CLASS(self);
    g_autoptr(GError) error = NULL;
    GQueue notices = G_QUEUE_INIT;
    const fftflow_listener listener = gst_fftflow_notices_listener(&notices);

    g_rec_mutex_lock(&self->stages_lock);
    for (guint i = 0; i < klass->stage_count && !error; i++)
        make_stage(self, klass->stage_types[i], &self->stages[i], &listener, &error);
    if (error)
        free_stages(self->stages);
    g_rec_mutex_unlock(&self->stages_lock);

    gst_fftflow_notices_post(&notices, self);
    if (error)
        gst_fftflow_post_error(self, error);
    return error == NULL;
}

static gboolean needs_transform(GstFftflowFilter *self, const fftflow_stream *input)
{
    return GST_FFTFLOW_FILTER_GET_CLASS(self)->fft_size_for && input->kind == FFTFLOW_SIGNAL;
}

static gboolean make_transform(GstFftflowStageList *list, guint size, GError **error)
{
    return gst_fftflow_check(fftflow_stage_new("stft", &list->stft), error) &&
           gst_fftflow_check(fftflow_stage_set_number(list->stft, "fft-size", size), error) &&
           gst_fftflow_check(fftflow_stage_new("istft", &list->istft), error);
}

gboolean gst_fftflow_filter_list_stages(GstFftflowFilter *self, fftflow_stage *const *stages,
                                        const fftflow_stream *input, GstFftflowStageList *list,
                                        GError **error)
{
    const GstFftflowFilterClass *klass = GST_FFTFLOW_FILTER_GET_CLASS(self);

    *list = (GstFftflowStageList){0};
    if (needs_transform(self, input) &&
        !make_transform(list, klass->fft_size_for(input->rate), error))
        return FALSE;
    if (list->stft)
        list->all[list->count++] = list->stft;
    for (guint i = 0; i < klass->stage_count; i++)
        list->all[list->count++] = stages[i];
    if (list->istft)
        list->all[list->count++] = list->istft;
    return TRUE;
}

void gst_fftflow_stage_list_clear(GstFftflowStageList *list)
{
    fftflow_stage_free(list->stft);
    fftflow_stage_free(list->istft);
}

gboolean gst_fftflow_filter_describe(GstFftflowFilter *self, fftflow_stage *const *stages,
                                     const fftflow_stream *input, fftflow_stream *output,
                                     GError **error)
{
    g_auto(GstFftflowStageList) list = {0};

    *output = *input;
    if (!gst_fftflow_filter_list_stages(self, stages, input, &list, error))
        return FALSE;
    for (guint i = 0; i < list.count; i++) {
        const fftflow_stream before = *output;

        if (!gst_fftflow_check(fftflow_stage_describe(list.all[i], &before, output), error))
            return FALSE;
    }
    return TRUE;
}

/* The properties that this value displaces, which may include its own; or NULL. */
static const gchar *const *displaced_by(GstFftflowFilter *self, const gchar *name,
                                        const GValue *value)
{
    const gchar *const *names = GST_FFTFLOW_FILTER_GET_CLASS(self)->alternatives;
    return names && g_strv_contains(names, name) && g_value_peek_pointer(value) ? names : NULL;
}

static gboolean change_copy(GstFftflowFilter *self, guint index, const fftflow_param *param,
                            const GValue *value, fftflow_stage *copy, GError **error)
{
    const gchar *type = GST_FFTFLOW_FILTER_GET_CLASS(self)->stage_types[index];
    const fftflow_listener listener = gst_fftflow_notices_listener(&self->notices);

    for (const gchar *const *name = displaced_by(self, param->name, value); name && *name; name++)
        if (find_param(type, *name) &&
            !gst_fftflow_check(fftflow_stage_set_text(copy, *name, NULL, NULL), error))
            return FALSE;
    return gst_fftflow_param_apply(copy, param, value, &listener, error);
}

static gboolean change_chain(GstFftflowFilter *self, guint index, const fftflow_param *param,
                             fftflow_stage *const *stages, GError **error)
{
    const GstFftflowFilterClass *klass = GST_FFTFLOW_FILTER_GET_CLASS(self);
    const guint place = index + needs_transform(self, &self->input.stream);
    fftflow_stream output;

    if (param->is_live && !g_atomic_int_get(&self->must_restart) &&
        !(klass->restarts_for && klass->restarts_for(self, param)))
        return gst_fftflow_check(fftflow_chain_update(self->chain, place, stages[index]), error);

    if (!gst_fftflow_filter_describe(self, stages, &self->input.stream, &output, error))
        return FALSE;
    g_atomic_int_set(&self->must_restart, TRUE);
    return TRUE;
}

/* Works on copies, so that a failure leaves everything as it was. */
static gboolean change_stages(GstFftflowFilter *self, const gchar *name, const GValue *value,
                              GError **error)
{
    const GstFftflowFilterClass *klass = GST_FFTFLOW_FILTER_GET_CLASS(self);
    fftflow_stage *copies[GST_FFTFLOW_MAX_STAGES] = {NULL};
    const fftflow_param *params[GST_FFTFLOW_MAX_STAGES] = {NULL};
    gboolean ok = TRUE;

    for (guint i = 0; ok && i < klass->stage_count; i++) {
        params[i] = find_param(klass->stage_types[i], name);
        ok = gst_fftflow_check(fftflow_stage_copy(self->stages[i], &copies[i]), error) &&
             (!params[i] || change_copy(self, i, params[i], value, copies[i], error));
    }
    for (guint i = 0; ok && self->chain && i < klass->stage_count; i++)
        ok = !params[i] || change_chain(self, i, params[i], copies, error);
    if (ok) {
        free_stages(self->stages);
        for (guint i = 0; i < klass->stage_count; i++)
            self->stages[i] = g_steal_pointer(&copies[i]);
    }
    free_stages(copies);
    return ok;
}

static void keep_value(GstFftflowFilter *self, const gchar *name, const GValue *value)
{
    GValue *kept = g_value_init(g_new0(GValue, 1), G_VALUE_TYPE(value));

    g_value_copy(value, kept);
    GST_OBJECT_LOCK(self);
    for (const gchar *const *other = displaced_by(self, name, value); other && *other; other++)
        g_hash_table_remove(self->values, *other);
    g_hash_table_insert(self->values, (gpointer)name, kept);
    GST_OBJECT_UNLOCK(self);
}

/* A file's name may stay while the file changes, so only a number can be the same. */
static gboolean is_same_number(GstFftflowFilter *self, GParamSpec *spec, const GValue *value)
{
    const GValue *old = g_hash_table_lookup(self->values, spec->name);

    if (!old)
        old = g_param_spec_get_default_value(spec);
    if (G_VALUE_HOLDS_STRING(old) || G_VALUE_HOLDS_BOXED(old))
        return FALSE;
    if (G_VALUE_HOLDS_DOUBLE(value))
        return g_value_get_double(value) == g_value_get_double(old);
    return g_param_values_cmp(spec, value, old) == 0;
}

void gst_fftflow_filter_set_stage_property(GObject *object, G_GNUC_UNUSED guint id,
                                           const GValue *value, GParamSpec *spec)
{
    GstFftflowFilter *self = GST_FFTFLOW_FILTER(object);
    g_autoptr(GError) error = NULL;

    g_rec_mutex_lock(&self->stages_lock);
    if (!self->stages[0] || is_same_number(self, spec, value) ||
        change_stages(self, spec->name, value, &error))
        keep_value(self, spec->name, value);
    g_rec_mutex_unlock(&self->stages_lock);

    gst_fftflow_notices_post(&self->notices, self);
    if (error)
        gst_element_message_full(GST_ELEMENT(self), GST_MESSAGE_WARNING, error->domain, error->code,
                                 g_strdup_printf("%s is unchanged: %s", spec->name, error->message),
                                 NULL, __FILE__, GST_FUNCTION, __LINE__);
}

void gst_fftflow_filter_get_stage_property(GObject *object, G_GNUC_UNUSED guint id, GValue *value,
                                           GParamSpec *spec)
{
    GstFftflowFilter *self = GST_FFTFLOW_FILTER(object);

    GST_OBJECT_LOCK(self);
    const GValue *kept = g_hash_table_lookup(self->values, spec->name);
    g_value_copy(kept && !G_VALUE_HOLDS_BOXED(kept) ? kept : g_param_spec_get_default_value(spec),
                 value);
    GST_OBJECT_UNLOCK(self);
}

void gst_fftflow_filter_set_stage_array(GstFftflowFilter *self, const gchar *name,
                                        fftflow_array *array)
{
    g_auto(GValue) value = G_VALUE_INIT;

    g_value_set_boxed(g_value_init(&value, gst_fftflow_array_get_type()), array);
    gst_fftflow_filter_set_stage_property(
        G_OBJECT(self), 0, &value, g_object_class_find_property(G_OBJECT_GET_CLASS(self), name));
}

fftflow_array *gst_fftflow_filter_get_stage_array(GstFftflowFilter *self, const gchar *name)
{
    GST_OBJECT_LOCK(self);
    const GValue *kept = g_hash_table_lookup(self->values, name);
    fftflow_array *array = kept && G_VALUE_HOLDS_BOXED(kept) ? g_value_dup_boxed(kept) : NULL;
    GST_OBJECT_UNLOCK(self);
    return array;
}
