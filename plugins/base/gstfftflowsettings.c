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
    gchar *text; /* of the graph, which the values then change */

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
    self->text = traits->stage ? g_strdup(traits->stage->name) : NULL;
    self->values = g_array_new(FALSE, FALSE, sizeof(Setting));
    g_array_set_clear_func(self->values, clear_setting);
    return self;
}

void gst_fftflow_settings_free(GstFftflowSettings *self)
{
    g_array_unref(self->values);
    g_free(self->text);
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

static fftflow_stage *stage_of(const GstFftflowSnapshot *snapshot, guint index)
{
    return fftflow_graph_get_stage(gst_fftflow_snapshot_get_graph(snapshot), index);
}

static gboolean apply(GstFftflowSettings *self, GstFftflowSnapshot *snapshot,
                      const Setting *setting, GError **error)
{
    const fftflow_listener listener = gst_fftflow_notices_listener(&self->notices);

    return gst_fftflow_param_apply(stage_of(snapshot, setting->stage), setting->param,
                                   &setting->value, &listener, error);
}

/* Before the start nobody listens, since the start will read the files again. */
static GstFftflowSnapshot *parse(GstFftflowSettings *self, const gchar *text, gboolean listens,
                                 GError **error)
{
    const fftflow_listener listener = gst_fftflow_notices_listener(&self->notices);

    if (text)
        return gst_fftflow_snapshot_parse(text, listens ? &listener : NULL, error);
    g_set_error(error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS,
                "there are no stages: set graph");
    return NULL;
}

/* Another thread may have replaced the graph that the setting was meant for. */
static gboolean has_its_stage(const GstFftflowSnapshot *snapshot, const Setting *setting)
{
    const fftflow_stage *stage = stage_of(snapshot, setting->stage);

    return stage && gst_fftflow_param_find(fftflow_stage_get_info(stage)->name,
                                           setting->param->name) == setting->param;
}

/* The graph of the text and the values. */
static GstFftflowSnapshot *build(GstFftflowSettings *self, gboolean listens, GError **error)
{
    g_autoptr(GstFftflowSnapshot) snapshot = parse(self, self->text, listens, error);

    for (guint i = 0; snapshot && i < self->values->len; i++) {
        const Setting *setting = &g_array_index(self->values, Setting, i);

        if (has_its_stage(snapshot, setting) && !apply(self, snapshot, setting, error))
            return NULL;
    }
    return g_steal_pointer(&snapshot);
}

gboolean gst_fftflow_settings_start(GstFftflowSettings *self)
{
    g_autoptr(GError) error = NULL;

    g_rec_mutex_lock(&self->lock);
    publish(self, build(self, TRUE, &error));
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

static gboolean update_stage(GstFftflowSettings *self, const GstFftflowSnapshot *snapshot,
                             guint index, GError **error)
{
    return gst_fftflow_check(fftflow_chain_update(self->chain, index, stage_of(snapshot, index)),
                             error);
}

static gboolean change_chain(GstFftflowSettings *self, const GstFftflowSnapshot *snapshot,
                             const Setting *setting, GError **error)
{
    const gboolean is_live =
        setting->param->is_live && !gst_fftflow_settings_need_restart(self) &&
        !(self->traits->restarts_for && self->traits->restarts_for(self->element, setting->param));

    return is_live ? update_stage(self, snapshot, setting->stage, error)
                   : restart_with(self, snapshot, error);
}

/* Works on a copy, so that a failure leaves everything as it was. */
static gboolean change(GstFftflowSettings *self, const Setting *setting, GError **error)
{
    g_autoptr(GstFftflowSnapshot) copy = gst_fftflow_snapshot_copy(self->current, error);

    if (!copy || !apply(self, copy, setting, error) ||
        (self->chain && !change_chain(self, copy, setting, error)))
        return FALSE;
    publish(self, g_steal_pointer(&copy));
    return TRUE;
}

static void keep(GstFftflowSettings *self, const Setting *setting)
{
    const gboolean displaces = !gst_fftflow_param_is_default(setting->param, &setting->value);
    Setting kept = {setting->stage, setting->param};

    g_value_copy(&setting->value, g_value_init(&kept.value, G_VALUE_TYPE(&setting->value)));
    GST_OBJECT_LOCK(self->element);
    for (guint i = self->values->len; i-- > 0;) {
        const Setting *other = &g_array_index(self->values, Setting, i);

        if (other->stage == kept.stage &&
            (other->param == kept.param ||
             (displaces && gst_fftflow_param_displaces(kept.param, other->param))))
            g_array_remove_index(self->values, i);
    }
    g_array_append_val(self->values, kept);
    GST_OBJECT_UNLOCK(self->element);
}

static gboolean changes_nothing(const GstFftflowSettings *self, const Setting *setting)
{
    g_auto(GValue) present = G_VALUE_INIT;

    /* A file's name may stay while the file changes. */
    if (setting->param->type == FFTFLOW_PARAM_FILE || setting->param->type == FFTFLOW_PARAM_LIST)
        return FALSE;
    gst_fftflow_param_read(stage_of(self->current, setting->stage), setting->param,
                           g_value_init(&present, G_VALUE_TYPE(&setting->value)));
    if (G_VALUE_HOLDS_DOUBLE(&present))
        return g_value_get_double(&present) == g_value_get_double(&setting->value);
    return gst_value_compare(&present, &setting->value) == GST_VALUE_EQUAL;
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
    if (!self->current || (has_its_stage(self->current, &setting) &&
                           (changes_nothing(self, &setting) || change(self, &setting, &error))))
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

/* Updates each stage that differs. If one is refused, those before it are put back. */
static gboolean update_stages(GstFftflowSettings *self, const GstFftflowSnapshot *next,
                              GError **error)
{
    const guint count = (guint)fftflow_graph_get_stage_count(gst_fftflow_snapshot_get_graph(next));

    for (guint i = 0; i < count; i++) {
        if (!gst_fftflow_snapshot_stage_differs(self->current, next, i) ||
            update_stage(self, next, i, error))
            continue;
        while (i-- > 0)
            if (gst_fftflow_snapshot_stage_differs(self->current, next, i))
                update_stage(self, self->current, i, NULL);
        return FALSE;
    }
    return TRUE;
}

static gboolean change_graph(GstFftflowSettings *self, GstFftflowSnapshot *next, GError **error)
{
    const gboolean is_live = gst_fftflow_snapshot_follow_on(next, self->current) &&
                             !gst_fftflow_settings_need_restart(self);

    if (self->chain &&
        !(is_live ? update_stages(self, next, error) : restart_with(self, next, error)))
        return FALSE;
    publish(self, gst_fftflow_snapshot_ref(next));
    return TRUE;
}

gboolean gst_fftflow_settings_set_graph(GstFftflowSettings *self, const gchar *text,
                                        GstFftflowSnapshot **parsed)
{
    g_autoptr(GError) error = NULL;

    g_rec_mutex_lock(&self->lock);
    *parsed = parse(self, text, self->current != NULL, &error);

    const gboolean ok = !self->current || (*parsed && change_graph(self, *parsed, &error));
    if (ok) {
        g_free(self->text);
        self->text = g_strdup(text);
        GST_OBJECT_LOCK(self->element);
        g_array_set_size(self->values, 0);
        GST_OBJECT_UNLOCK(self->element);
    }
    g_rec_mutex_unlock(&self->lock);

    gst_fftflow_settings_post_notices(self);
    if (!ok)
        warn_unchanged(self, "graph", error);
    return ok;
}

gchar *gst_fftflow_settings_get_graph(GstFftflowSettings *self)
{
    g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&self->lock);
    g_autoptr(GstFftflowSnapshot) changed = NULL;

    if (self->values->len > 0)
        changed =
            self->current ? gst_fftflow_snapshot_ref(self->current) : build(self, FALSE, NULL);
    return changed ? gst_fftflow_snapshot_print(changed) : g_strdup(self->text);
}

/* The element at 0, and then its children; NULL past the last. */
static GstObject *nth_object(GstFftflowSettings *self, guint nth)
{
    if (nth == 0)
        return gst_object_ref(self->element);
    return GST_IS_CHILD_PROXY(self->element) ? (GstObject *)gst_child_proxy_get_child_by_index(
                                                   GST_CHILD_PROXY(self->element), nth - 1)
                                             : NULL;
}

gboolean gst_fftflow_settings_are_controlled(GstFftflowSettings *self)
{
    for (guint i = 0;; i++) {
        g_autoptr(GstObject) object = nth_object(self, i);

        if (!object || gst_object_has_active_control_bindings(object))
            return object != NULL;
    }
}

void gst_fftflow_settings_sync_controls(GstFftflowSettings *self, GstClockTime time)
{
    GstObject *object = NULL;

    /* While another thread prepares a filter, the values lag rather than the stream. */
    if (!GST_CLOCK_TIME_IS_VALID(time) || !g_rec_mutex_trylock(&self->lock))
        return;
    for (guint i = 0; (object = nth_object(self, i)); i++) {
        gst_object_sync_values(object, time);
        gst_object_unref(object);
    }
    g_rec_mutex_unlock(&self->lock);
}

gboolean gst_fftflow_settings_keep_rate(GstFftflowSettings *self)
{
    g_autoptr(GstFftflowSnapshot) snapshot = gst_fftflow_settings_snapshot(self);

    if (self->traits->stage)
        return !self->traits->stage->changes_rate;
    return snapshot && !gst_fftflow_snapshot_changes_rate(snapshot);
}

fftflow_chain *
gst_fftflow_settings_make_chain(GstFftflowSettings *self, const GstFftflowSnapshot *snapshot,
                                const GstFftflowSnapshot *fitted, const GstFftflowInfo *input,
                                const fftflow_chain_settings *settings, GError **error)
{
    g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&self->lock);
    fftflow_chain_settings heard = *settings;

    heard.listener = gst_fftflow_notices_listener(&self->notices);
    if (!gst_fftflow_check(fftflow_chain_new_from_graph(
                               &heard, gst_fftflow_snapshot_get_graph(fitted), &self->chain),
                           error))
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
