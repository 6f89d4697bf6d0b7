/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflownegotiation.h"

#include "base/gstfftflowcaps.h"
#include "base/gstfftflowints.h"
#include "base/gstfftflowpeers.h"

/* Where no rate is fixed yet, the settings are tried at this one. */
#define USUAL_RATE 48000

static gboolean is_signal(const GstStructure *fields)
{
    return gst_structure_has_name(fields, "audio/x-raw");
}

static GstCaps *ask_peer(GstPad *pad)
{
    g_autoptr(GstCaps) possible = gst_pad_get_pad_template_caps(pad);
    return gst_pad_peer_query_caps(pad, possible);
}

/* Appends `own`, narrowed to those of the `names` that `other` has. */
static void append_narrowed(GstCaps *result, GstCaps *own, const GstStructure *other,
                            const gchar *const *names)
{
    g_autoptr(GstCaps) wish = gst_caps_copy(own);

    for (; *names; names++)
        if (gst_structure_has_field(other, *names))
            gst_caps_set_value(wish, *names, gst_structure_get_value(other, *names));
    gst_caps_append(result, gst_caps_intersect_full(wish, own, GST_CAPS_INTERSECT_FIRST));
}

/* What changes nothing comes first. */
static GstCaps *caps_for_other_side(GstCaps *own, const GstCaps *other, gboolean binds_rate)
{
    static const gchar *const best[] = {"rate", "channels", "channel-mask", "format", NULL};
    static const gchar *const same_rate[] = {"rate", NULL};
    GstCaps *all = gst_caps_new_empty();

    for (guint i = 0; i < gst_caps_get_size(other); i++)
        append_narrowed(all, own, gst_caps_get_structure(other, i), best);
    for (guint i = 0; i < gst_caps_get_size(other); i++)
        append_narrowed(all, own, gst_caps_get_structure(other, i), same_rate);
    if (!binds_rate && !gst_caps_is_empty(other))
        gst_caps_append(all, gst_caps_copy(own));
    return gst_caps_merge(gst_caps_new_empty(), all);
}

/* Appends the signals of which the settings make what `wanted` describes. */
static void append_fitting_signals(GstCaps *result, const GstFftflowChannelMap *map,
                                   const GstStructure *wanted)
{
    const GValue *allowed = gst_structure_get_value(wanted, "channels");
    const gint step = map->iq ? 2 : 1;
    g_autoptr(GArray) counts = g_array_new(FALSE, FALSE, sizeof(gint));
    GValue channels = G_VALUE_INIT;

    for (gint count = 1; count <= FFTFLOW_MAX_CHANNELS; count++) {
        const gint made = map->outputs[count];
        const gint in_caps = count * step;

        if (made > 0 && (!allowed || gst_fftflow_ints_contain(allowed, made)))
            g_array_append_val(counts, in_caps);
    }
    if (counts->len == 0)
        return;

    GstStructure *fields = gst_structure_new_empty("audio/x-raw");
    gst_fftflow_ints_init(&channels, counts, step);
    gst_structure_take_value(fields, "channels", &channels);
    gst_caps_append_structure(result, fields);
}

static void append_same_channels(GstCaps *result, const gchar *type, const GstStructure *wanted)
{
    GstStructure *fields = gst_structure_new_empty(type);

    if (wanted && gst_structure_has_field(wanted, "channels"))
        gst_structure_set_value(fields, "channels", gst_structure_get_value(wanted, "channels"));
    gst_caps_append_structure(result, fields);
}

static gint first_rate(const GstCaps *caps, gint otherwise)
{
    if (caps && gst_caps_get_size(caps) > 0)
        gst_structure_get_int(gst_caps_get_structure(caps, 0), "rate", &otherwise);
    return otherwise;
}

/* Caps that only limit the input's channels, to those that lead to one of `downstream`. */
static GstCaps *fitting_channels(const GstFftflowEnds *ends, const GstCaps *downstream, gboolean iq,
                                 gint rate)
{
    /* A single stage is taken to keep a spectrum's channels. */
    const gboolean may_reshape = !gst_fftflow_settings_get_traits(ends->settings)->stage;
    g_autoptr(GstFftflowSnapshot) snapshot = gst_fftflow_settings_snapshot(ends->settings);
    g_autofree GstFftflowChannelMap *map =
        snapshot ? gst_fftflow_snapshot_map_channels(snapshot, rate, iq) : NULL;
    GstCaps *result = gst_caps_new_empty();

    for (guint i = 0; i < gst_caps_get_size(downstream); i++) {
        const GstStructure *wanted = gst_caps_get_structure(downstream, i);

        /* What downstream says of a spectrum's channels assumes a real signal. */
        if (!map || (iq && !is_signal(wanted)))
            append_same_channels(result, "audio/x-raw", NULL);
        else if (is_signal(wanted) == (map->output_kind == FFTFLOW_SIGNAL))
            append_fitting_signals(result, map, wanted);
        append_same_channels(result, GST_FFTFLOW_SPECTRUM_TYPE, may_reshape || iq ? NULL : wanted);
    }
    return gst_caps_merge(gst_caps_new_empty(), result);
}

/* What `filter` says of upstream, where it has only one kind of stream to give. */
static const GstStructure *sole_structure(const GstCaps *filter)
{
    return filter && gst_caps_get_size(filter) == 1 ? gst_caps_get_structure(filter, 0) : NULL;
}

static GstCaps *narrow_channels(const GstFftflowEnds *ends, GstCaps *caps,
                                const GstCaps *downstream, const GstCaps *filter, gboolean iq)
{
    const GstStructure *upstream = sole_structure(filter);
    gboolean says_iq = FALSE;

    if (upstream && gst_structure_has_field_typed(upstream, "channels", G_TYPE_INT))
        return gst_caps_ref(caps);
    if (filter && gst_caps_get_size(filter) > 0)
        gst_structure_get_boolean(gst_caps_get_structure(filter, 0), "iq", &says_iq);

    const gint rate = first_rate(downstream, first_rate(filter, USUAL_RATE));
    g_autoptr(GstCaps) fitting = fitting_channels(ends, downstream, iq || says_iq, rate);
    g_autoptr(GstCaps) narrowed = gst_caps_intersect_full(caps, fitting, GST_CAPS_INTERSECT_FIRST);
    return gst_caps_ref(gst_caps_is_empty(narrowed) ? caps : narrowed);
}

/* So that a capsfilter behind a file need not name the layout. */
static void assume_interleaved(GstCaps **caps, const GstCaps *filter)
{
    const GstStructure *upstream = sole_structure(filter);

    if (!upstream || !is_signal(upstream) || gst_structure_has_field(upstream, "layout"))
        return;

    g_autoptr(GstCaps) interleaved = gst_caps_from_string("audio/x-raw, layout=interleaved");
    gst_caps_take(caps, gst_caps_intersect_full(*caps, interleaved, GST_CAPS_INTERSECT_FIRST));
}

static GstCaps *scale_rates(const GstCaps *caps, gdouble factor, gboolean is_rounded)
{
    GstCaps *result = gst_caps_copy(caps);

    for (guint i = 0; i < gst_caps_get_size(result); i++) {
        GstStructure *fields = gst_caps_get_structure(result, i);
        const GValue *rates = gst_structure_get_value(fields, "rate");
        GValue scaled = G_VALUE_INIT;

        if (!rates)
            continue;
        gst_fftflow_ints_scale(&scaled, rates, factor, is_rounded);
        gst_structure_take_value(fields, "rate", &scaled);
    }
    return result;
}

/*
 * Where the settings divide any rate by one factor, this puts in place of downstream's rates those
 * of the input that lead to them, and returns TRUE.
 */
static gboolean undo_decimation(const GstFftflowEnds *ends, GstCaps **downstream, gboolean iq)
{
    g_autoptr(GstFftflowSnapshot) snapshot = gst_fftflow_settings_snapshot(ends->settings);
    const gdouble factor =
        snapshot
            ? gst_fftflow_snapshot_get_decimation(snapshot, first_rate(*downstream, USUAL_RATE), iq)
            : 1;

    if (factor == 1)
        return FALSE;

    /* A converter takes the first that it can make. The others fit only once they are rounded. */
    GstCaps *rates = scale_rates(*downstream, factor, FALSE);
    gst_caps_append(rates, scale_rates(*downstream, factor, TRUE));
    gst_caps_take(downstream, rates);
    return TRUE;
}

/* Whether upstream, of which `filter` tells, can give one of the rates in `wanted`. */
static gboolean can_give_rate(GstCaps *own, const GstCaps *wanted, const GstCaps *filter)
{
    g_autoptr(GstCaps) fitting = caps_for_other_side(own, wanted, TRUE);

    return filter && gst_caps_can_intersect(filter, fitting);
}

void gst_fftflow_negotiation_answer_caps(const GstFftflowEnds *ends, GstPad *pad, gboolean iq,
                                         GstQuery *query)
{
    g_autoptr(GstCaps) own = gst_pad_get_pad_template_caps(pad);
    g_autoptr(GstCaps) other = ask_peer(GST_PAD_IS_SINK(pad) ? ends->srcpad : ends->sinkpad);
    gboolean binds_rate = gst_fftflow_settings_keep_rate(ends->settings);
    GstCaps *filter = NULL;

    gst_query_parse_caps(query, &filter);
    if (pad == ends->sinkpad && !binds_rate)
        binds_rate = undo_decimation(ends, &other, iq) && can_give_rate(own, other, filter);

    g_autoptr(GstCaps) caps = caps_for_other_side(own, other, binds_rate);
    if (filter)
        gst_caps_take(&caps, gst_caps_intersect_full(filter, caps, GST_CAPS_INTERSECT_FIRST));
    if (pad == ends->sinkpad) {
        assume_interleaved(&caps, filter);
        gst_caps_take(&caps, narrow_channels(ends, caps, other, filter, iq));
    }
    gst_query_set_caps_result(query, caps);
}

gdouble gst_fftflow_negotiation_nearest_rate(const GstFftflowEnds *ends, const GstFftflowInfo *info)
{
    g_autoptr(GstCaps) own = gst_fftflow_info_to_caps(info);
    g_autoptr(GstCaps) downstream = ask_peer(ends->srcpad);
    const gint rate = first_rate(own, 0);
    gint nearest = 0;

    for (guint i = 0; i < gst_caps_get_size(downstream); i++) {
        g_autoptr(GstStructure) fields = gst_structure_copy(gst_caps_get_structure(downstream, i));
        gint each = rate;

        gst_structure_fixate_field_nearest_int(fields, "rate", rate);
        gst_structure_get_int(fields, "rate", &each);
        if (nearest == 0 || ABS(each - rate) < ABS(nearest - rate))
            nearest = each;
    }
    return nearest == 0 || nearest == rate ? info->stream.rate : nearest;
}

/* What downstream takes of this output, in any format and layout. */
static GstCaps *ask_about_output(const GstFftflowEnds *ends, const GstFftflowInfo *output)
{
    g_autoptr(GstCaps) possible = gst_pad_get_pad_template_caps(ends->srcpad);
    g_autoptr(GstCaps) own = gst_fftflow_info_to_caps(output);

    gst_structure_remove_fields(gst_caps_get_structure(own, 0), "format", "layout", NULL);

    g_autoptr(GstCaps) filter = gst_caps_intersect_full(own, possible, GST_CAPS_INTERSECT_FIRST);
    return gst_pad_peer_query_caps(ends->srcpad, filter);
}

/* Sets `output` to this format, and gives its caps if downstream takes it in either layout. */
static GstCaps *try_format(GstFftflowInfo *output, GstAudioFormat format, GstCaps *downstream)
{
    gst_fftflow_info_set_format(output, format);
    for (gint is_planar = FALSE; is_planar <= (output->stream.kind == FFTFLOW_SIGNAL);
         is_planar++) {
        output->is_planar = is_planar;

        g_autoptr(GstCaps) own = gst_fftflow_info_to_caps(output);
        g_autoptr(GstCaps) common =
            gst_caps_intersect_full(own, downstream, GST_CAPS_INTERSECT_FIRST);
        if (!gst_caps_is_empty(common)) {
            GstCaps *caps = gst_caps_make_writable(gst_caps_fixate(g_steal_pointer(&common)));

            gst_fftflow_caps_complete_mask(caps);
            return caps;
        }
    }
    output->is_planar = FALSE;
    return NULL;
}

/* The template lists the formats by merit. */
static GstCaps *try_all_formats(GstFftflowInfo *output, GstCaps *downstream)
{
    g_auto(GStrv) names =
        g_strsplit(GST_FFTFLOW_NATIVE_FORMATS ", " GST_FFTFLOW_FOREIGN_FORMATS, ", ", -1);
    GstCaps *caps = NULL;

    for (gchar **name = names; *name && !caps; name++)
        caps = try_format(output, gst_audio_format_from_string(*name), downstream);
    return caps;
}

static GstCaps *prefer_floats(const GstFftflowEnds *ends, GstFftflowInfo *output,
                              GstAudioFormat floats, GstCaps *downstream)
{
    GstFftflowInfo better = *output;

    if (output->format == GST_AUDIO_FORMAT_F32 || output->format == GST_AUDIO_FORMAT_F64 ||
        !gst_fftflow_downstream_wants_floats(ends->srcpad, output->stream.format))
        return NULL;
    better.source_format = output->format;

    GstCaps *caps = try_format(&better, floats, downstream);
    if (caps)
        *output = better;
    return caps;
}

GstCaps *gst_fftflow_negotiation_choose_output(const GstFftflowEnds *ends,
                                               const GstFftflowInfo *input,
                                               fftflow_format precision, GstFftflowInfo *output,
                                               GError **error)
{
    const GstAudioFormat floats = gst_fftflow_audio_format(precision);
    /* A narrow band of a capture has far more precision than the capture's integers. */
    const gboolean is_narrowed_iq = output->stream.iq && output->stream.rate < input->stream.rate;
    const GstAudioFormat own = output->stream.kind == FFTFLOW_SPECTRUM || is_narrowed_iq
                                   ? floats
                                   : gst_fftflow_upstream_original_format(ends->sinkpad, input);
    const gboolean has_own_speakers =
        output->stream.channel_mask && output->stream.channel_mask != input->stream.channel_mask;

    output->channel_mask = input->channel_mask;
    output->has_channel_mask = input->has_channel_mask && output->stream.iq == input->stream.iq &&
                               output->stream.channels == input->stream.channels &&
                               !has_own_speakers;

    g_autoptr(GstCaps) downstream = ask_about_output(ends, output);
    GstCaps *caps = try_format(output, own, downstream);
    GstCaps *better = caps ? prefer_floats(ends, output, floats, downstream) : NULL;
    if (better)
        gst_caps_take(&caps, better);
    if (!caps)
        caps = try_format(output, floats, downstream);
    if (!caps)
        caps = try_all_formats(output, downstream);
    if (caps)
        return caps;

    gst_fftflow_info_set_format(output, own);
    g_autoptr(GstCaps) refused = gst_fftflow_info_to_caps(output);
    g_autofree gchar *text = gst_caps_to_string(refused);
    g_set_error(error, GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION,
                "downstream does not take %.400s, nor that in another format", text);
    return NULL;
}
