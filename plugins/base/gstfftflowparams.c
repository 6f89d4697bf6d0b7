/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowparams.h"

#include <string.h>

#include "base/gstfftflowmessages.h"

/*
 * GObject would drop a value out of range with a line on stderr, and the pipeline would run on
 * with the default. These specs show their range but let any value through, for the stage to
 * refuse on the bus.
 */
static void unchecked_class_init(gpointer klass, G_GNUC_UNUSED gpointer data)
{
    G_PARAM_SPEC_CLASS(klass)->value_validate = NULL;
#if GLIB_CHECK_VERSION(2, 74, 0)
    G_PARAM_SPEC_CLASS(klass)->value_is_valid = NULL;
#endif
}

static GType unchecked_spec_type(GType parent, const gchar *name)
{
    GTypeQuery query;

    if (g_type_from_name(name))
        return g_type_from_name(name);
    g_type_query(parent, &query);
    return g_type_register_static_simple(parent, name, query.class_size, unchecked_class_init,
                                         query.instance_size, NULL, 0);
}

gchar *gst_fftflow_type_name(const gchar *words)
{
    GString *name = g_string_new("GstFftflow");

    for (const gchar *letter = words; *letter; letter++)
        if (*letter != '-')
            g_string_append_c(name, letter == words || letter[-1] == '-' ? g_ascii_toupper(*letter)
                                                                         : *letter);
    return g_string_free(name, FALSE);
}

/* The type and its values last as long as the process. */
static GType choice_type(const gchar *stage_type, const fftflow_param *param)
{
    g_autofree gchar *words = g_str_has_prefix(param->name, stage_type)
                                  ? g_strdup(param->name)
                                  : g_strdup_printf("%s-%s", stage_type, param->name);
    g_autofree gchar *name = gst_fftflow_type_name(words);
    guint count = 0;

    if (g_type_from_name(name))
        return g_type_from_name(name);

    GEnumValue *values = g_new0(GEnumValue, (gsize)param->maximum + 2);
    for (gint i = (gint)param->minimum; i <= (gint)param->maximum; i++)
        values[count++] = (GEnumValue){i, param->choices[i], param->choices[i]};
    return g_enum_register_static(name, values);
}

static const gchar *initial_text(const fftflow_param *param, gchar room[G_ASCII_DTOSTR_BUF_SIZE])
{
    return param->initial == FFTFLOW_AUTO
               ? "auto"
               : g_ascii_dtostr(room, G_ASCII_DTOSTR_BUF_SIZE, param->initial);
}

/* Only text can be both a number and "auto", to gst-launch, gst-inspect and bindings alike. */
static GParamSpec *number_or_auto_spec(const fftflow_param *param, GParamFlags flags)
{
    g_autofree gchar *blurb = g_strdup_printf("%s. A number from %.15g to %.15g, or auto",
                                              param->help, param->minimum, param->maximum);
    gchar initial[G_ASCII_DTOSTR_BUF_SIZE];

    return g_param_spec_string(param->name, param->name, blurb, initial_text(param, initial),
                               flags);
}

static GParamSpec *integer_spec(const fftflow_param *param, GParamFlags flags)
{
    GParamSpecInt *spec =
        g_param_spec_internal(unchecked_spec_type(G_TYPE_PARAM_INT, "GstFftflowParamInt"),
                              param->name, param->name, param->help, flags);

    spec->minimum = (gint)param->minimum;
    spec->maximum = (gint)MIN(param->maximum, G_MAXINT);
    spec->default_value = (gint)param->initial;
    return G_PARAM_SPEC(spec);
}

static GParamSpec *real_spec(const fftflow_param *param, GParamFlags flags)
{
    GParamSpecDouble *spec = g_param_spec_internal(
        unchecked_spec_type(G_TYPE_PARAM_DOUBLE, "GstFftflowParamDouble"), param->name, param->name,
        param->help, flags | (param->is_live ? GST_PARAM_CONTROLLABLE : 0));

    spec->minimum = param->minimum;
    spec->maximum = param->maximum;
    spec->default_value = param->initial;
    return G_PARAM_SPEC(spec);
}

const fftflow_stage_info *gst_fftflow_stage_type_find(const gchar *name)
{
    const fftflow_stage_info *info = NULL;

    for (guint i = 0; (info = fftflow_stage_type(i)); i++)
        if (g_str_equal(info->name, name))
            break;
    return info;
}

const fftflow_param *gst_fftflow_param_find(const gchar *stage_type, const gchar *name)
{
    const fftflow_param *param = NULL;

    for (guint i = 0; (param = fftflow_stage_param(stage_type, i)); i++)
        if (g_str_equal(param->name, name))
            break;
    return param;
}

GParamSpec *gst_fftflow_param_spec_new(const gchar *stage_type, const fftflow_param *param)
{
    const GParamFlags flags = G_PARAM_READWRITE | GST_PARAM_MUTABLE_PLAYING;

    if (param->allows_auto)
        return number_or_auto_spec(param, flags);
    switch (param->type) {
    case FFTFLOW_PARAM_INTEGER:
        return integer_spec(param, flags);
    case FFTFLOW_PARAM_REAL:
        return real_spec(param, flags);
    case FFTFLOW_PARAM_BOOLEAN:
        return g_param_spec_boolean(param->name, param->name, param->help, param->initial != 0,
                                    flags | (param->is_live ? GST_PARAM_CONTROLLABLE : 0));
    case FFTFLOW_PARAM_CHOICE:
        return g_param_spec_enum(param->name, param->name, param->help,
                                 choice_type(stage_type, param), (gint)param->initial, flags);
    default:
        return g_param_spec_string(param->name, param->name, param->help, NULL, flags);
    }
}

/* A stage takes only one of such a group, but properties can be set only one at a time. */
gboolean gst_fftflow_param_displaces(const fftflow_param *param, const fftflow_param *other)
{
    static const struct {
        const gchar *type;
        const gchar *names[5];
    } groups[] = {{"convolve", {"ir", "taps", "ir-each", "routes"}},
                  {"mask", {"points", "mask"}},
                  {"resample", {"to", "down"}}};

    for (gsize i = 0; i < G_N_ELEMENTS(groups); i++) {
        guint found = 0;

        for (const gchar *const *name = groups[i].names; *name; name++) {
            const fftflow_param *member = gst_fftflow_param_find(groups[i].type, *name);

            found += member == param || member == other;
        }
        if (found == 2)
            return TRUE;
    }
    return FALSE;
}

static double number_in(const GValue *value)
{
    if (G_VALUE_HOLDS_DOUBLE(value))
        return g_value_get_double(value);
    if (G_VALUE_HOLDS_BOOLEAN(value))
        return g_value_get_boolean(value) != FALSE;
    return G_VALUE_HOLDS_ENUM(value) ? g_value_get_enum(value) : g_value_get_int(value);
}

gboolean gst_fftflow_param_is_default(const fftflow_param *param, const GValue *value)
{
    gchar initial[G_ASCII_DTOSTR_BUF_SIZE];

    if (!g_value_fits_pointer(value))
        return number_in(value) == param->initial;
    return !g_value_peek_pointer(value) ||
           (param->allows_auto &&
            g_str_equal(g_value_get_string(value), initial_text(param, initial)));
}

GType gst_fftflow_array_get_type(void)
{
    static gsize type;

    if (g_once_init_enter(&type))
        g_once_init_leave(&type, g_boxed_type_register_static("GstFftflowArray",
                                                              (GBoxedCopyFunc)fftflow_array_ref,
                                                              (GBoxedFreeFunc)fftflow_array_unref));
    return type;
}

/* GStreamer's users write a list as <1, 2, 3>. */
static gchar *without_brackets(const gchar *text)
{
    if (text && g_str_has_prefix(text, "<") && g_str_has_suffix(text, ">"))
        return g_strndup(text + 1, strlen(text) - 2);
    return g_strdup(text);
}

static gboolean unset_displaced(fftflow_stage *stage, const fftflow_param *param, GError **error)
{
    const fftflow_param *other = NULL;

    for (guint i = 0; (other = fftflow_stage_param(fftflow_stage_get_info(stage)->name, i)); i++)
        if (gst_fftflow_param_displaces(param, other) &&
            !gst_fftflow_check(fftflow_stage_set_text(stage, other->name, NULL, NULL), error))
            return FALSE;
    return TRUE;
}

gboolean gst_fftflow_param_apply(fftflow_stage *stage, const fftflow_param *param,
                                 const GValue *value, const fftflow_listener *listener,
                                 GError **error)
{
    if (!gst_fftflow_param_is_default(param, value) && !unset_displaced(stage, param, error))
        return FALSE;
    if (G_VALUE_HOLDS_BOXED(value))
        return gst_fftflow_check(
            fftflow_stage_set_array(stage, param->name, g_value_get_boxed(value)), error);
    if (G_VALUE_HOLDS_STRING(value)) {
        g_autofree gchar *text =
            param->type == FFTFLOW_PARAM_LIST || param->type == FFTFLOW_PARAM_CHANNELS
                ? without_brackets(g_value_get_string(value))
                : g_value_dup_string(value);
        return gst_fftflow_check(fftflow_stage_set_text(stage, param->name, text, listener), error);
    }

    return gst_fftflow_check(fftflow_stage_set_number(stage, param->name, number_in(value)), error);
}

gchar *gst_fftflow_param_to_text(const fftflow_stage *stage, const fftflow_param *param)
{
    gchar nothing[1];
    size_t length = 0;

    fftflow_stage_get_text(stage, param->name, nothing, sizeof nothing, &length);

    gchar *text = g_malloc0(length + 1);
    fftflow_stage_get_text(stage, param->name, text, length + 1, NULL);
    return text;
}

void gst_fftflow_param_read(const fftflow_stage *stage, const fftflow_param *param, GValue *value)
{
    double number = 0;

    if (G_VALUE_HOLDS_STRING(value)) {
        g_autofree gchar *text = gst_fftflow_param_to_text(stage, param);

        g_value_set_string(value, *text ? text : NULL);
        return;
    }
    fftflow_stage_get_number(stage, param->name, &number);
    if (G_VALUE_HOLDS_DOUBLE(value))
        g_value_set_double(value, number);
    else if (G_VALUE_HOLDS_BOOLEAN(value))
        g_value_set_boolean(value, number != 0);
    else if (G_VALUE_HOLDS_ENUM(value))
        g_value_set_enum(value, (gint)number);
    else
        g_value_set_int(value, (gint)MIN(number, G_MAXINT));
}
