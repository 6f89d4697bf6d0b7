/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/gstfftflowchild.h"

#include "base/gstfftflowparams.h"

typedef struct {
    GstObject parent;
    const fftflow_stage_info *info;
    guint index;
    GstStructure *written; /* by the parameters' names; under the object lock */
} Child;

static void set_property(GObject *object, guint id, const GValue *value,
                         G_GNUC_UNUSED GParamSpec *spec)
{
    const Child *self = (Child *)object;
    g_autoptr(GstObject) filter = gst_object_get_parent(GST_OBJECT(object));

    if (filter)
        gst_fftflow_settings_set(GST_FFTFLOW_BASE_FILTER(filter)->settings, self->index,
                                 fftflow_stage_param(self->info->name, id - 1), value);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    Child *self = (Child *)object;
    g_autoptr(GstObject) filter = gst_object_get_parent(GST_OBJECT(object));
    g_auto(GValue) kept = G_VALUE_INIT;

    if (filter && gst_fftflow_settings_get(GST_FFTFLOW_BASE_FILTER(filter)->settings, self->index,
                                           fftflow_stage_param(self->info->name, id - 1), &kept)) {
        g_value_copy(&kept, value);
        return;
    }
    GST_OBJECT_LOCK(self);
    g_value_copy(gst_structure_get_value(self->written, spec->name), value);
    GST_OBJECT_UNLOCK(self);
}

static void finalize(GObject *object)
{
    GObjectClass *parent_class = g_type_class_peek(GST_TYPE_OBJECT);

    gst_structure_free(((Child *)object)->written);
    parent_class->finalize(object);
}

static void class_init(gpointer klass, gpointer data)
{
    const fftflow_stage_info *info = data;
    const fftflow_param *param = NULL;

    G_OBJECT_CLASS(klass)->set_property = set_property;
    G_OBJECT_CLASS(klass)->get_property = get_property;
    G_OBJECT_CLASS(klass)->finalize = finalize;
    for (guint i = 0; (param = fftflow_stage_param(info->name, i)); i++)
        g_object_class_install_property(klass, i + 1,
                                        gst_fftflow_param_spec_new(info->name, param));
}

static GType child_type(const fftflow_stage_info *info)
{
    static GMutex lock;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    g_autofree gchar *words = g_strconcat(info->name, "-child", NULL);
    g_autofree gchar *name = gst_fftflow_type_name(words);
    const GTypeInfo type = {
        .class_size = sizeof(GstObjectClass),
        .class_init = class_init,
        .class_data = info,
        .instance_size = sizeof(Child),
    };
    const GType known = g_type_from_name(name);

    return known ? known : g_type_register_static(GST_TYPE_OBJECT, name, &type, 0);
}

GstObject *gst_fftflow_child_new(GstFftflowBaseFilter *filter, guint index,
                                 const fftflow_stage_info *info, const gchar *name)
{
    Child *self = g_object_new(child_type(info), "name", name, NULL);

    self->info = info;
    self->index = index;
    self->written = gst_structure_new_empty("stage");
    gst_object_set_parent(GST_OBJECT(self), GST_OBJECT(filter));
    return gst_object_ref(self);
}

void gst_fftflow_child_read_stage(GstObject *child, const fftflow_stage *stage)
{
    Child *self = (Child *)child;
    const fftflow_param *param = NULL;

    for (guint i = 0; (param = fftflow_stage_param(self->info->name, i)); i++) {
        const GParamSpec *spec =
            g_object_class_find_property(G_OBJECT_GET_CLASS(self), param->name);
        GValue value = G_VALUE_INIT;

        gst_fftflow_param_read(stage, param, g_value_init(&value, spec->value_type));
        GST_OBJECT_LOCK(self);
        gst_structure_take_value(self->written, param->name, &value);
        GST_OBJECT_UNLOCK(self);
    }
}
