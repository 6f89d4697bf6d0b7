/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stage's properties: kept until the element starts, and then applied as they are set. */
#include "base/gstfftflowfilter-private.h"
#include "base/gstfftflowparams.h"

/* Clear of a subclass's own numbers, and of the offsets that number fields. */
#define FIRST_PARAM_ID ((guint)sizeof(GstFftflowFilter))

static gboolean has_signal_on(GstFftflowFilterClass *klass, const gchar *pad)
{
    const GstCaps *caps = gst_element_class_get_pad_template(GST_ELEMENT_CLASS(klass), pad)->caps;
    return gst_structure_has_name(gst_caps_get_structure(caps, 0), "audio/x-raw");
}

void gst_fftflow_filter_class_set_stage(GstFftflowFilterClass *klass, const gchar *type)
{
    GObjectClass *object_class = G_OBJECT_CLASS(klass);
    const fftflow_param *param = NULL;

    klass->stage_type = type;
    if (!object_class->set_property) {
        object_class->set_property = gst_fftflow_filter_set_stage_property;
        object_class->get_property = gst_fftflow_filter_get_stage_property;
    }
    for (guint i = 0; (param = fftflow_stage_param(type, i)); i++)
        g_object_class_install_property(object_class, FIRST_PARAM_ID + i,
                                        gst_fftflow_param_spec_new(type, param));
    if (has_signal_on(klass, "sink"))
        gst_fftflow_class_add_field(klass, GST_FFTFLOW_FILTER_FIELD(iq), gst_fftflow_iq_spec_new());
    if (has_signal_on(klass, "src"))
        gst_fftflow_class_add_field(klass, GST_FFTFLOW_FILTER_FIELD(dither),
                                    g_param_spec_boolean("dither", "Dither",
                                                         "Add TPDF dither to integer output", FALSE,
                                                         GST_FFTFLOW_PARAM_READY));
}

void gst_fftflow_filter_free_stage(GstFftflowFilter *self)
{
    g_rec_mutex_lock(&self->stage_lock);
    g_clear_pointer(&self->stage, fftflow_stage_free);
    g_rec_mutex_unlock(&self->stage_lock);
}

/* Whoever changes the values holds the stage's lock too, so that lock is enough to read them. */
static gboolean apply_values(GstFftflowFilter *self, GError **error)
{
    const gchar *type = GST_FFTFLOW_FILTER_GET_CLASS(self)->stage_type;
    const fftflow_listener listener = gst_fftflow_notices_listener(&self->notices);
    const fftflow_param *param = NULL;

    for (guint i = 0; (param = fftflow_stage_param(type, i)); i++) {
        const GValue *value = g_hash_table_lookup(self->values, param->name);

        if (value && !gst_fftflow_param_apply(self->stage, param, value, &listener, error))
            return FALSE;
    }
    return TRUE;
}

gboolean gst_fftflow_filter_make_stage(GstFftflowFilter *self)
{
    const gchar *type = GST_FFTFLOW_FILTER_GET_CLASS(self)->stage_type;
    g_autoptr(GError) error = NULL;

    g_rec_mutex_lock(&self->stage_lock);
    const gboolean ok = gst_fftflow_check(fftflow_stage_new(type, &self->stage), &error) &&
                        apply_values(self, &error);
    if (!ok)
        g_clear_pointer(&self->stage, fftflow_stage_free);
    g_rec_mutex_unlock(&self->stage_lock);

    gst_fftflow_notices_post(&self->notices, self);
    if (!ok)
        gst_fftflow_post_error(self, error);
    return ok;
}

/* The properties that this value displaces, which may include its own; or NULL. */
static const gchar *const *displaced_by(GstFftflowFilter *self, const gchar *name,
                                        const GValue *value)
{
    const gchar *const *names = GST_FFTFLOW_FILTER_GET_CLASS(self)->alternatives;
    return names && g_strv_contains(names, name) && g_value_peek_pointer(value) ? names : NULL;
}

static gboolean change_copy(GstFftflowFilter *self, const fftflow_param *param, const GValue *value,
                            fftflow_stage *copy, GError **error)
{
    const fftflow_listener listener = gst_fftflow_notices_listener(&self->notices);

    for (const gchar *const *name = displaced_by(self, param->name, value); name && *name; name++)
        if (!gst_fftflow_check(fftflow_stage_set_text(copy, *name, NULL, NULL), error))
            return FALSE;
    return gst_fftflow_param_apply(copy, param, value, &listener, error);
}

static gboolean change_chain(GstFftflowFilter *self, const fftflow_param *param,
                             fftflow_stage *stage, GError **error)
{
    const GstFftflowFilterClass *klass = GST_FFTFLOW_FILTER_GET_CLASS(self);
    const guint place = gst_fftflow_filter_needs_transform(self, &self->input.stream) ? 1 : 0;
    fftflow_stream output;

    if (param->is_live && !g_atomic_int_get(&self->must_restart) &&
        !(klass->restarts_for && klass->restarts_for(self, param)))
        return gst_fftflow_check(fftflow_chain_update(self->chain, place, stage), error);

    if (!gst_fftflow_filter_describe(self, stage, &self->input.stream, &output, error))
        return FALSE;
    g_atomic_int_set(&self->must_restart, TRUE);
    return TRUE;
}

/* Works on a copy, so that a failure leaves everything as it was. */
static gboolean change_stage(GstFftflowFilter *self, const gchar *name, const GValue *value,
                             GError **error)
{
    const fftflow_param *param =
        gst_fftflow_param_find(GST_FFTFLOW_FILTER_GET_CLASS(self)->stage_type, name);
    fftflow_stage *copy = NULL;
    const gboolean ok = gst_fftflow_check(fftflow_stage_copy(self->stage, &copy), error) &&
                        change_copy(self, param, value, copy, error) &&
                        (!self->chain || change_chain(self, param, copy, error));

    fftflow_stage_free(ok ? self->stage : copy);
    if (ok)
        self->stage = copy;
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

    if (!gst_fftflow_param_spec_is_number(spec))
        return FALSE;
    if (!old)
        old = g_param_spec_get_default_value(spec);
    if (G_VALUE_HOLDS_DOUBLE(value))
        return g_value_get_double(value) == g_value_get_double(old);
    return g_param_values_cmp(spec, value, old) == 0;
}

void gst_fftflow_filter_set_stage_property(GObject *object, guint id, const GValue *value,
                                           GParamSpec *spec)
{
    GstFftflowFilter *self = GST_FFTFLOW_FILTER(object);
    g_autoptr(GError) error = NULL;

    if (id < FIRST_PARAM_ID) {
        gst_fftflow_set_field(object, id, value, spec);
        return;
    }
    g_rec_mutex_lock(&self->stage_lock);
    if (!self->stage || is_same_number(self, spec, value) ||
        change_stage(self, spec->name, value, &error))
        keep_value(self, spec->name, value);
    g_rec_mutex_unlock(&self->stage_lock);

    gst_fftflow_notices_post(&self->notices, self);
    if (error)
        gst_element_message_full(GST_ELEMENT(self), GST_MESSAGE_WARNING, error->domain, error->code,
                                 g_strdup_printf("%s is unchanged: %s", spec->name, error->message),
                                 NULL, __FILE__, GST_FUNCTION, __LINE__);
}

void gst_fftflow_filter_get_stage_property(GObject *object, guint id, GValue *value,
                                           GParamSpec *spec)
{
    GstFftflowFilter *self = GST_FFTFLOW_FILTER(object);

    if (id < FIRST_PARAM_ID) {
        gst_fftflow_get_field(object, id, value, spec);
        return;
    }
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
        G_OBJECT(self), FIRST_PARAM_ID, &value,
        g_object_class_find_property(G_OBJECT_GET_CLASS(self), name));
}

fftflow_array *gst_fftflow_filter_get_stage_array(GstFftflowFilter *self, const gchar *name)
{
    GST_OBJECT_LOCK(self);
    const GValue *kept = g_hash_table_lookup(self->values, name);
    fftflow_array *array = kept && G_VALUE_HOLDS_BOXED(kept) ? g_value_dup_boxed(kept) : NULL;
    GST_OBJECT_UNLOCK(self);
    return array;
}
