/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowsettings.h"

#include "base/gstfftflowmessages.h"
#include "base/gstfftflowparams.h"

typedef struct {
    guint stage;
    const fftflow_param *param;
    GValue value;
} Setting;

struct _GstFftflowSettings {
    GstElement *element;
    const GstFftflowTraits *traits;
    GQueue notices;
    gint must_restart; /* atomic */

    /* Held for a whole change, and taken before the element's object lock. */
    GRecMutex lock;
    fftflow_chain *chain;
    const GstFftflowInfo *input;

    /* Written under both locks, and read under either. */
    GArray *values;
    GstFftflowSnapshot *current;
};

static void clear_setting(gpointer setting)
{
    g_value_unset(&((Setting *)setting)->value);
}

GstFftflowSettings *gst_fftflow_settings_new(GstElement *element, const GstFftflowTraits *traits)
{
    GstFftflowSettings *self = g_new(GstFftflowSettings, 1);

    *self = (GstFftflowSettings){.element = element, .traits = traits};
    g_rec_mutex_init(&self->lock);
    self->values = g_array_new(FALSE, FALSE, sizeof(Setting));
    g_array_set_clear_func(self->values, clear_setting);
    return self;
}

void gst_fftflow_settings_free(GstFftflowSettings *self)
{
    g_array_unref(self->values);
    g_rec_mutex_clear(&self->lock);
    g_free(self);
}

const GstFftflowTraits *gst_fftflow_settings_get_traits(const GstFftflowSettings *self)
{
    return self->traits;
}

void gst_fftflow_settings_post_notices(GstFftflowSettings *self)
{
    gst_fftflow_notices_post(&self->notices, self->element);
}

/* Takes `snapshot`, which may be NULL. */
static void publish(GstFftflowSettings *self, GstFftflowSnapshot *snapshot)
{
    GST_OBJECT_LOCK(self->element);
    g_autoptr(GstFftflowSnapshot) old = self->current;
    self->current = snapshot;
    GST_OBJECT_UNLOCK(self->element);
}

GstFftflowSnapshot *gst_fftflow_settings_snapshot(GstFftflowSettings *self)
{
    GST_OBJECT_LOCK(self->element);
    GstFftflowSnapshot *snapshot = self->current ? gst_fftflow_snapshot_ref(self->current) : NULL;
    GST_OBJECT_UNLOCK(self->element);
    return snapshot;
}

static gboolean apply(GstFftflowSettings *self, GstFftflowSnapshot *snapshot,
                      const Setting *setting, GError **error)
{
    const fftflow_listener listener = gst_fftflow_notices_listener(&self->notices);

    return gst_fftflow_param_apply(gst_fftflow_snapshot_get_stage(snapshot, setting->stage),
                                   setting->param, &setting->value, &listener, error);
}

gboolean gst_fftflow_settings_start(GstFftflowSettings *self)
{
    const fftflow_listener listener = gst_fftflow_notices_listener(&self->notices);
    g_autoptr(GError) error = NULL;

    g_rec_mutex_lock(&self->lock);
    g_autoptr(GstFftflowSnapshot) snapshot =
        gst_fftflow_snapshot_parse(self->traits->stage_type, &listener, &error);
    for (guint i = 0; !error && i < self->values->len; i++)
        apply(self, snapshot, &g_array_index(self->values, Setting, i), &error);
    if (!error)
        publish(self, g_steal_pointer(&snapshot));
    g_rec_mutex_unlock(&self->lock);

    gst_fftflow_settings_post_notices(self);
    if (error)
        gst_fftflow_post_error(self->element, error);
    return !error;
}

void gst_fftflow_settings_stop(GstFftflowSettings *self)
{
    g_rec_mutex_lock(&self->lock);
    publish(self, NULL);
    g_rec_mutex_unlock(&self->lock);
    gst_fftflow_settings_post_notices(self);
}

static const Setting *find(const GstFftflowSettings *self, guint stage, const fftflow_param *param)
{
    for (guint i = 0; i < self->values->len; i++) {
        const Setting *setting = &g_array_index(self->values, Setting, i);

        if (setting->stage == stage && setting->param == param)
            return setting;
    }
    return NULL;
}

/* Whether it gives one of the alternatives a value, and so displaces the others. */
static gboolean picks_alternative(const GstFftflowSettings *self, const Setting *setting)
{
    const gchar *const *names = self->traits->alternatives;

    return names && g_strv_contains(names, setting->param->name) &&
           !gst_fftflow_param_is_default(setting->param, &setting->value);
}

static gboolean change_copy(GstFftflowSettings *self, GstFftflowSnapshot *copy,
                            const Setting *setting, GError **error)
{
    fftflow_stage *stage = gst_fftflow_snapshot_get_stage(copy, setting->stage);

    for (guint i = 0; picks_alternative(self, setting) && self->traits->alternatives[i]; i++)
        if (!gst_fftflow_check(
                fftflow_stage_set_text(stage, self->traits->alternatives[i], NULL, NULL), error))
            return FALSE;
    return apply(self, copy, setting, error);
}

/* Asks for a new chain, once it is sure that the graph takes the input. */
static gboolean restart_with(GstFftflowSettings *self, const GstFftflowSnapshot *snapshot,
                             GError **error)
{
    GstFftflowInfo output;
    const gboolean ok = gst_fftflow_snapshot_describe(snapshot, self->input, &output, error);

    gst_fftflow_info_clear(&output);
    if (ok)
        gst_fftflow_settings_request_restart(self);
    return ok;
}

static gboolean change_chain(GstFftflowSettings *self, const GstFftflowSnapshot *snapshot,
                             const Setting *setting, GError **error)
{
    const gboolean is_live =
        setting->param->is_live && !gst_fftflow_settings_need_restart(self) &&
        !(self->traits->restarts_for && self->traits->restarts_for(self->element, setting->param));

    return is_live ? gst_fftflow_snapshot_update_chain(snapshot, setting->stage, self->chain, error)
                   : restart_with(self, snapshot, error);
}

/* Works on a copy, so that a failure leaves everything as it was. */
static gboolean change(GstFftflowSettings *self, const Setting *setting, GError **error)
{
    g_autoptr(GstFftflowSnapshot) copy = gst_fftflow_snapshot_copy(self->current, error);

    if (!copy || !change_copy(self, copy, setting, error) ||
        (self->chain && !change_chain(self, copy, setting, error)))
        return FALSE;
    publish(self, g_steal_pointer(&copy));
    return TRUE;
}

static void keep(GstFftflowSettings *self, const Setting *setting)
{
    const gboolean displaces = picks_alternative(self, setting);
    Setting kept = {setting->stage, setting->param};

    g_value_copy(&setting->value, g_value_init(&kept.value, G_VALUE_TYPE(&setting->value)));
    GST_OBJECT_LOCK(self->element);
    for (guint i = self->values->len; i-- > 0;) {
        const Setting *other = &g_array_index(self->values, Setting, i);

        if (other->stage == kept.stage &&
            (other->param == kept.param ||
             (displaces && g_strv_contains(self->traits->alternatives, other->param->name))))
            g_array_remove_index(self->values, i);
    }
    g_array_append_val(self->values, kept);
    GST_OBJECT_UNLOCK(self->element);
}

static gboolean changes_nothing(const GstFftflowSettings *self, const Setting *setting)
{
    const Setting *old = find(self, setting->stage, setting->param);

    /* A file's name may stay while the file changes. */
    if (setting->param->type == FFTFLOW_PARAM_FILE || setting->param->type == FFTFLOW_PARAM_LIST)
        return FALSE;
    return old ? gst_value_compare(&old->value, &setting->value) == GST_VALUE_EQUAL
               : gst_fftflow_param_is_default(setting->param, &setting->value);
}

static void warn_unchanged(GstFftflowSettings *self, const gchar *name, const GError *error)
{
    gst_element_message_full(self->element, GST_MESSAGE_WARNING, error->domain, error->code,
                             g_strdup_printf("%s is unchanged: %s", name, error->message), NULL,
                             __FILE__, GST_FUNCTION, __LINE__);
}

void gst_fftflow_settings_set(GstFftflowSettings *self, guint stage, const fftflow_param *param,
                              const GValue *value)
{
    const Setting setting = {stage, param, *value};
    g_autoptr(GError) error = NULL;

    g_rec_mutex_lock(&self->lock);
    if (!self->current || changes_nothing(self, &setting) || change(self, &setting, &error))
        keep(self, &setting);
    g_rec_mutex_unlock(&self->lock);

    gst_fftflow_settings_post_notices(self);
    if (error)
        warn_unchanged(self, param->name, error);
}

gboolean gst_fftflow_settings_get(GstFftflowSettings *self, guint stage, const fftflow_param *param,
                                  GValue *value)
{
    GST_OBJECT_LOCK(self->element);
    const Setting *setting = find(self, stage, param);
    if (setting)
        g_value_copy(&setting->value, g_value_init(value, G_VALUE_TYPE(&setting->value)));
    GST_OBJECT_UNLOCK(self->element);
    return setting != NULL;
}

gboolean gst_fftflow_settings_are_controlled(GstFftflowSettings *self)
{
    return gst_object_has_active_control_bindings(GST_OBJECT(self->element));
}

void gst_fftflow_settings_sync_controls(GstFftflowSettings *self, GstClockTime time)
{
    /* While another thread prepares a filter, the values lag rather than the stream. */
    if (GST_CLOCK_TIME_IS_VALID(time) && g_rec_mutex_trylock(&self->lock)) {
        gst_object_sync_values(GST_OBJECT(self->element), time);
        g_rec_mutex_unlock(&self->lock);
    }
}

gboolean gst_fftflow_settings_follow_downstream(GstFftflowSettings *self)
{
    gboolean follows = self->traits->rate_param != NULL;

    GST_OBJECT_LOCK(self->element);
    for (guint i = 0; follows && i < self->values->len; i++)
        follows = !picks_alternative(self, &g_array_index(self->values, Setting, i));
    GST_OBJECT_UNLOCK(self->element);
    return follows;
}

gboolean gst_fftflow_settings_offer_rate(GstFftflowSettings *self, gdouble rate, GError **error)
{
    g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&self->lock);

    if (!gst_fftflow_settings_follow_downstream(self))
        return TRUE;

    g_autoptr(GstFftflowSnapshot) copy = gst_fftflow_snapshot_copy(self->current, error);
    if (!copy ||
        !gst_fftflow_check(fftflow_stage_set_number(gst_fftflow_snapshot_get_stage(copy, 0),
                                                    self->traits->rate_param, rate),
                           error))
        return FALSE;
    publish(self, g_steal_pointer(&copy));
    return TRUE;
}

gboolean gst_fftflow_settings_keep_rate(GstFftflowSettings *self)
{
    g_autoptr(GstFftflowSnapshot) snapshot = gst_fftflow_settings_snapshot(self);

    return !self->traits->may_reshape ||
           (!self->traits->rate_param && snapshot && gst_fftflow_snapshot_keeps_rate(snapshot));
}

fftflow_chain *gst_fftflow_settings_make_chain(GstFftflowSettings *self,
                                               const GstFftflowSnapshot *snapshot,
                                               const GstFftflowInfo *input,
                                               const fftflow_chain_settings *settings,
                                               GError **error)
{
    g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&self->lock);
    fftflow_chain_settings heard = *settings;

    heard.listener = gst_fftflow_notices_listener(&self->notices);
    if (!gst_fftflow_snapshot_make_chain(snapshot, &heard, &self->chain, error))
        return NULL;
    self->input = input;
    /* A property may have been set since the snapshot. */
    g_atomic_int_set(&self->must_restart, snapshot != self->current);
    return self->chain;
}

void gst_fftflow_settings_forget_chain(GstFftflowSettings *self)
{
    g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&self->lock);

    self->chain = NULL;
    self->input = NULL;
}

gboolean gst_fftflow_settings_need_restart(GstFftflowSettings *self)
{
    return g_atomic_int_get(&self->must_restart);
}

void gst_fftflow_settings_request_restart(GstFftflowSettings *self)
{
    g_atomic_int_set(&self->must_restart, TRUE);
}
