/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Seeded random sequences of what an app and a source can do to a running pipeline.
 * $FFTFLOW_TEST_SEQUENCES says how many, and $FFTFLOW_TEST_SEED where the seeds start.
 */
#include <gst/base/gstbasesrc.h>

#include "rig.h"

#define SEQUENCES_A_TEST 10
#define ACTIONS 14
#define CALM_FRAMES 3000
#define LONG_TAPS 2500
#define PATIENCE (60 * GST_SECOND)

/* A seekable source of noise. While it is wild, it also sends gaps, jumps, tags and new caps. */
typedef struct {
    GstBaseSrc parent;
    GRand *random;
    double *noise;
    gint is_wild; /* atomic */
    gboolean has_started;
    gint rate;
    gint channels;
    GstClockTime time;
    guint64 frames;
} Source;

typedef GstBaseSrcClass SourceClass;

GType source_get_type(void);
G_DEFINE_TYPE(Source, source, GST_TYPE_BASE_SRC)

static gboolean source_set_format(Source *self, gint rate, gint channels)
{
    g_autoptr(GstCaps) caps = gst_caps_new_simple(
        "audio/x-raw", "format", G_TYPE_STRING, "F32LE", "layout", G_TYPE_STRING, "interleaved",
        "rate", G_TYPE_INT, rate, "channels", G_TYPE_INT, channels, NULL);

    self->rate = rate;
    self->channels = channels;
    return gst_base_src_set_caps(GST_BASE_SRC(self), caps);
}

static gboolean source_negotiate(GstBaseSrc *base)
{
    return source_set_format((Source *)base, RATE, 1);
}

static gboolean source_is_seekable(G_GNUC_UNUSED GstBaseSrc *base)
{
    return TRUE;
}

static gboolean source_seek(GstBaseSrc *base, GstSegment *segment)
{
    Source *self = (Source *)base;

    self->time = segment->time = segment->start;
    self->frames = 0;
    self->has_started = FALSE;
    return TRUE;
}

static void source_misbehave(Source *self)
{
    const GstClockTime span = g_rand_int_range(self->random, 1, 100000) * GST_USECOND;

    switch (g_rand_int_range(self->random, 0, 12)) {
    case 0:
        gst_pad_push_event(GST_BASE_SRC_PAD(self), gst_event_new_gap(self->time, span / 8));
        self->time += span / 8;
        break;
    case 1:
        self->time += span;
        break;
    case 2:
        source_set_format(self, g_rand_boolean(self->random) ? RATE : 8000,
                          g_rand_int_range(self->random, 1, 4));
        break;
    case 3:
        gst_pad_push_event(GST_BASE_SRC_PAD(self),
                           gst_event_new_tag(gst_tag_list_new(GST_TAG_TITLE, "a", NULL)));
        break;
    default:
        break;
    }
}

static GstFlowReturn source_create(GstBaseSrc *base, G_GNUC_UNUSED guint64 offset,
                                   G_GNUC_UNUSED guint size, GstBuffer **buffer)
{
    Source *self = (Source *)base;
    const gboolean is_wild = g_atomic_int_get(&self->is_wild);

    if (self->frames >= (is_wild ? 10 * CALM_FRAMES : CALM_FRAMES))
        return GST_FLOW_EOS;
    if (is_wild && self->has_started)
        source_misbehave(self);
    if (!is_wild && !self->has_started)
        source_negotiate(base);

    const guint64 first = self->frames % CALM_FRAMES;
    const guint64 wanted = g_rand_int_range(self->random, 1, 900);
    const guint64 frames = MIN(wanted, CALM_FRAMES - first);
    float *samples = g_new(float, frames * self->channels);
    for (guint64 i = 0; i < frames * self->channels; i++)
        samples[i] = (float)self->noise[first + i / self->channels];
    *buffer = gst_buffer_new_wrapped(samples, frames * self->channels * sizeof *samples);
    GST_BUFFER_PTS(*buffer) = self->time;
    self->time += frames * GST_SECOND / self->rate;
    self->frames += frames;
    self->has_started = TRUE;
    return GST_FLOW_OK;
}

static void source_class_init(SourceClass *klass)
{
    static GstStaticPadTemplate pad =
        GST_STATIC_PAD_TEMPLATE("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS_ANY);

    gst_element_class_add_static_pad_template(GST_ELEMENT_CLASS(klass), &pad);
    klass->negotiate = source_negotiate;
    klass->is_seekable = source_is_seekable;
    klass->do_seek = source_seek;
    klass->create = source_create;
}

static void source_init(Source *self)
{
    self->is_wild = TRUE;
    gst_base_src_set_format(GST_BASE_SRC(self), GST_FORMAT_TIME);
}

/* Watches one output, from its own thread. */
static GstPadProbeReturn check_order(GstPad *pad, GstPadProbeInfo *info, gpointer user)
{
    GstClockTime *end = user;

    if (GST_IS_BUFFER(info->data)) {
        ck_assert(gst_pad_has_current_caps(pad));
        ck_assert_uint_ge(GST_BUFFER_PTS(info->data), *end);
        *end = GST_BUFFER_PTS(info->data) + GST_BUFFER_DURATION(info->data);
    } else if (GST_EVENT_TYPE(info->data) == GST_EVENT_SEGMENT) {
        *end = 0;
    }
    return GST_PAD_PROBE_OK;
}

/* In short blocks it has several sections. */
static gchar *long_filter(void)
{
    GString *taps = g_string_new("1");

    for (int i = 0; i < LONG_TAPS; i++)
        g_string_append(taps, ",1e-3");
    return g_string_free(taps, FALSE);
}

static void change_property(Rig *rig, GRand *random)
{
    static const char *const changes[][3] = {
        {"c", "taps", "1"},
        {"c", "taps", "0.5,0.25,-0.5"},
        {"c", "taps", "bad"},
        {"c", "taps", NULL},
        {"c", "gain", "-6"},
        {"c", "gain", "0"},
        {"c", "mix", "0.5"},
        {"c", "block-size", "32"},
        {"c", "block-size", "256"},
        {"c", "tail", "cut"},
        {"c", "remove-delay", "auto"},
        {"c", "drain-on-changes", "true"},
        {"c", "low-latency", "true"},
        {"s", "fft-size", "64"},
        {"s", "fft-size", "250"},
        {"s", "low-latency", "true"},
        {"s", "window", "hamming"},
        {"mask", "points", "100,0,200,0"},
        {"denoise", "reduction", "10"},
        {"meter", "bands", "33"},
        {"meter", "threshold", "-90"},
        {"meter", "message-phase", "true"},
        {"scope", "axis", "log"},
        {"scope", "fft-size", "128"},
        {"chain", "graph", "istft ! resample down=2 ! convolve taps=1 gain=-6"},
        {"chain", "graph", "istft ! resample down=2 ! convolve taps=1,1"},
        {"chain", "graph", "istft ! resample to=11025 ! psd fft-size=16 average=3"},
        {"chain", "graph", "bad"},
        {"chain", "buffer-frames", "7"},
    };
    const char *const *change = changes[g_rand_int_range(random, 0, G_N_ELEMENTS(changes))];
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(rig->top), change[0]);
    g_autofree gchar *value = change[2] ? g_strdup(change[2]) : long_filter();

    /* Before the start, a bad value is rightly an error. */
    if (element && (!g_str_equal(value, "bad") || GST_STATE_TARGET(rig->top) >= GST_STATE_PAUSED))
        gst_util_set_object_arg(G_OBJECT(element), change[1], value);
}

static void settle(Rig *rig)
{
    const GstStateChangeReturn result = gst_element_get_state(rig->top, NULL, NULL, PATIENCE);

    ck_assert_pstr_eq(rig_message(rig, GST_MESSAGE_ERROR, 0), NULL);
    ck_assert_int_eq(result, GST_STATE_CHANGE_SUCCESS);
}

/* A GstBin can hang if it gets a new state just as it has prerolled, unless that is a stop. */
static void change_state(Rig *rig, GstState state)
{
    if (state >= GST_STATE_PAUSED)
        settle(rig);
    gst_element_set_state(rig->top, state);
}

static void act(Rig *rig, GRand *random)
{
    static const GstState states[] = {GST_STATE_NULL,    GST_STATE_READY,   GST_STATE_PAUSED,
                                      GST_STATE_PLAYING, GST_STATE_PLAYING, GST_STATE_PLAYING};
    const gint kind = g_rand_int_range(random, 0, 10);
    const gint amount = g_rand_int_range(random, 0, 1200);

    if (kind < 3) {
        change_state(rig, states[amount % G_N_ELEMENTS(states)]);
    } else if (kind < 5) {
        /* Straight to the source, so that a flush can come at any moment, also while prerolling. */
        if (GST_STATE_TARGET(rig->top) >= GST_STATE_PAUSED)
            gst_element_seek_simple(rig_element(rig, "source"), GST_FORMAT_TIME,
                                    GST_SEEK_FLAG_FLUSH, amount * GST_MSECOND);
    } else if (kind < 8) {
        change_property(rig, random);
    } else {
        rig_stat(rig, "i", "bytes-down");
        gst_element_query_duration(rig->top, GST_FORMAT_TIME, NULL);
        gst_bin_recalculate_latency(GST_BIN(rig->top));
        g_usleep(amount * 2);
    }
}

/* Whatever has happened, the pipeline must still give the right values. */
static void check_calm_run(Rig *rig, Source *source)
{
    static const double h[] = {0.5, -0.25, 0.125};
    g_autofree double *y = convolved(source->noise, CALM_FRAMES, h, 3);

    change_state(rig, GST_STATE_PAUSED);
    settle(rig);
    /* A new block size makes a new chain, so no fade is left over. */
    g_object_set(rig_element(rig, "c"), "taps", "0.5,-0.25,0.125", "gain", 0.0, "mix", 1.0,
                 "remove-delay", "0", "tail", 0, "block-size", 128, NULL);
    g_atomic_int_set(&source->is_wild, FALSE);
    ck_assert(
        gst_element_seek_simple(GST_ELEMENT(source), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 0));
    change_state(rig, GST_STATE_PLAYING);
    rig_wait_for_bytes(rig, G_MAXUINT64);
    settle(rig);
    rig_assert_values(rig, y, CALM_FRAMES + 2, F32_ERROR);
}

static void shorten_blocks(const GValue *item, G_GNUC_UNUSED gpointer user)
{
    GObject *element = g_value_get_object(item);

    if (g_object_class_find_property(G_OBJECT_GET_CLASS(element), "low-latency"))
        g_object_set(element, "low-latency", TRUE, NULL);
}

/* Works as behind a live source. */
static void shorten_all_blocks(Rig *rig)
{
    GstIterator *elements = gst_bin_iterate_elements(GST_BIN(rig->top));

    gst_iterator_foreach(elements, shorten_blocks, NULL);
    gst_iterator_free(elements);
}

static void run_sequence(guint32 seed)
{
    static const char *const joints[] = {"", "! queue", "! queue max-size-buffers=1", "! tee"};
    /* Each gives back its spectra. */
    static const char *const middles[] = {
        "",
        "fftflowmask name=mask points=0,0 ! fftflowdenoise reduction=0 !",
        "tee name=u ! queue ! m.operand u. ! fftflowmath real=2 ! fftflowmath name=m "
        "operation=subtract !",
    };
    static const char *const branches[] = {
        "",
        "fftflowistft !",
        "fftflowmel mel=0 !",
        "fftflowistft ! fftflowspectrum name=meter ! fftflowdenoise name=denoise !",
        "fftflowistft ! fftflowscope name=scope ! video/x-raw,width=8,height=8 !",
        "fftflowchain name=chain graph=\"istft ! resample down=2 ! convolve taps=1\" !"};
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GRand) source_random = g_rand_new_with_seed(~seed);
    g_autofree double *noise = reference_noise(CALM_FRAMES, seed);
    GstClockTime end = 0;
    g_autoptr(Rig) rig = rig_new_pipeline(
        "fftflowstft name=s fft-size=128 %s ! tee name=t "
        "t. ! queue max-size-time=0 max-size-buffers=0 ! %s fftflowistft name=i %s ! "
        "fftflowconvolve name=c taps=1,1 ! fakesink name=out "
        "t. ! queue ! %s fakesink async=false",
        joints[seed % 4], middles[seed % 3], joints[seed / 4 % 4],
        branches[seed / 3 % G_N_ELEMENTS(branches)]);
    g_autoptr(GstPad) pad = gst_element_get_static_pad(rig_element(rig, "out"), "sink");
    Source *source = g_object_new(source_get_type(), "name", "source", NULL);

    GST_INFO("seed %u", seed);
    source->random = source_random;
    source->noise = noise;
    gst_bin_add(GST_BIN(rig->top), GST_ELEMENT(source));
    ck_assert(gst_element_link(GST_ELEMENT(source), rig_element(rig, "s")));
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, check_order, &end, NULL);
    if (seed % 7 < 4)
        shorten_all_blocks(rig);

    gst_element_set_state(rig->top, GST_STATE_PLAYING);
    for (int i = 0; i < ACTIONS; i++)
        act(rig, random);
    check_calm_run(rig, source);
}

static guint number_from(const char *variable, guint otherwise)
{
    const char *text = g_getenv(variable);
    return text ? (guint)g_ascii_strtoull(text, NULL, 10) : otherwise;
}

START_TEST(random_sequences_do_no_harm)
{
    for (guint i = 0; i < SEQUENCES_A_TEST; i++)
        run_sequence(number_from("FFTFLOW_TEST_SEED", 0) + _i * SEQUENCES_A_TEST + i);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = rig_suite("sequences");
    const guint count = number_from("FFTFLOW_TEST_SEQUENCES", 20);

    rig_add(suite, random_sequences_do_no_harm,
            (int)(count + SEQUENCES_A_TEST - 1) / SEQUENCES_A_TEST);
    return suite;
}
