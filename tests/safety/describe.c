/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints a fact a line of the stages that are named, and of the plugin, for interface.py. */
#include <fftflow/fftflow.h>
#include <stdio.h>
#include <stdlib.h>

static void describe_stage(const char *type)
{
    const fftflow_param *param = NULL;

    printf("stage %s\n", type);
    for (uint64_t i = 0; (param = fftflow_stage_param(type, i)); i++) {
        printf("stage %s %s has type %d and default %.15g\n", type, param->name, (int)param->type,
               param->initial);
        printf("stage %s %s takes %.15g to %.15g\n", type, param->name, param->minimum,
               param->maximum);
        if (param->is_live)
            printf("stage %s %s is live\n", type, param->name);
        if (param->allows_auto)
            printf("stage %s %s takes auto\n", type, param->name);
        for (int choice = (int)param->minimum; param->choices && param->choices[choice]; choice++)
            printf("stage %s %s has %s = %d\n", type, param->name, param->choices[choice], choice);
    }
}

#ifdef PLUGIN
#include <gst/gst.h>

static char *default_of(GParamSpec *property)
{
    if (G_IS_PARAM_SPEC_ENUM(property))
        return g_strdup_printf("%d", G_PARAM_SPEC_ENUM(property)->default_value);
    if (g_type_is_a(property->value_type, G_TYPE_BOXED))
        return g_strdup("NULL");
    return g_strdup_value_contents(g_param_spec_get_default_value(property));
}

static void describe_property(const char *element, GParamSpec *property)
{
    g_autofree char *initial = default_of(property);
    const char *name = property->name;

    printf("element %s %s has type %s and default %s\n", element, name,
           g_type_name(G_TYPE_FUNDAMENTAL(property->value_type)), initial);
    if (property->flags & G_PARAM_WRITABLE)
        printf("element %s %s is writable\n", element, name);
    if (property->flags & GST_PARAM_MUTABLE_PLAYING)
        printf("element %s %s is live\n", element, name);
    if (property->flags & GST_PARAM_CONTROLLABLE)
        printf("element %s %s is controllable\n", element, name);
    if (!G_IS_PARAM_SPEC_ENUM(property))
        return;
    for (const GEnumValue *value = G_PARAM_SPEC_ENUM(property)->enum_class->values;
         value->value_nick; value++)
        printf("element %s %s has %s = %d\n", element, name, value->value_nick, value->value);
}

static void describe_element(gpointer feature, gpointer unused)
{
    const char *name = GST_OBJECT_NAME(feature);
    const GType type = gst_element_factory_get_element_type(feature);
    GObjectClass *class = g_type_class_ref(type);
    guint count = 0;
    g_autofree GParamSpec **properties = g_object_class_list_properties(class, &count);

    (void)unused;
    printf("element %s\n", name);
    for (guint i = 0; i < count; i++) {
        if (g_str_has_prefix(g_type_name(properties[i]->owner_type), "GstFftflow"))
            describe_property(name, properties[i]);
    }

    g_autofree guint *signals = g_signal_list_ids(type, &count);
    for (guint i = 0; i < count; i++)
        printf("element %s has the signal %s\n", name, g_signal_name(signals[i]));
    g_type_class_unref(class);
}

static bool describe_plugin(void)
{
    g_setenv("GST_REGISTRY_DISABLE", "yes", TRUE);
    gst_init(NULL, NULL);

    g_autoptr(GstPlugin) plugin = gst_plugin_load_file(PLUGIN, NULL);
    GList *features = gst_registry_get_feature_list_by_plugin(gst_registry_get(), "fftflow");
    g_list_foreach(features, describe_element, NULL);
    gst_plugin_feature_list_free(features);
    return plugin != NULL;
}
#endif

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        describe_stage(argv[i]);
#ifdef PLUGIN
    if (!describe_plugin())
        return EXIT_FAILURE;
#endif
    return EXIT_SUCCESS;
}
