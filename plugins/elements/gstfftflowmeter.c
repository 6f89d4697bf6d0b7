/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/gstfftflowmeter.h"

#include <math.h>
#include <string.h>

#include "base/gstfftflowmessages.h"

/* The library's dB end at -100. A louder window moves that to far below any signal. */
#define GAIN_DB 160.0
#define LIBRARY_FLOOR_DB (-99.999)

/* Samples that are unpacked at a time; at least a frame. */
#define MIX_SAMPLES 8192

struct _GstFftflowMeter {
    GstFftflowMeterSettings settings;
    fftflow_stream input;
    fftflow_chain *chain;
    guint64 size;
    gsize frame_size; /* of what the chain takes */
    gint threshold;

    /* An interval is `whole_frames` and `excess` / `unit` of a frame. */
    guint64 whole_frames;
    guint64 excess;
    guint64 unit;
    guint64 owed; /* the excess so far */
    guint64 length;
    guint64 position;

    gdouble *unpacked; /* both NULL unless channels are mixed */
    gfloat *mixed;
    guint8 *latest; /* a ring of one window, where intervals are shorter than that */
    guint64 latest_end;

    gboolean is_primed; /* the chain's first frame, which is half padding, has gone */
    guint64 windows;
    gsize values;
    gdouble *levels;
    gdouble *phases;
};

static gboolean set_window(fftflow_stage *stft, guint64 size, GError **error)
{
    g_autofree gdouble *values = g_new(gdouble, size);
    const fftflow_array_info info = {.data = values, .format = FFTFLOW_F64, .shape = {size}};
    const gdouble scale = pow(10, GAIN_DB / 20) / (gdouble)size;
    fftflow_array *window = NULL;

    /* GStreamer's Hamming window has the equiripple coefficients. */
    for (guint64 i = 0; i < size; i++)
        values[i] = scale * (0.53836 - 0.46164 * cos(2 * G_PI * (gdouble)i / (gdouble)size));

    const gboolean ok =
        gst_fftflow_check(fftflow_array_new(&info, &window), error) &&
        gst_fftflow_check(fftflow_stage_set_array(stft, "custom-window", window), error);
    fftflow_array_unref(window);
    return ok;
}

static gboolean make_stages(guint64 size, fftflow_stage *stages[2], GError **error)
{
    return gst_fftflow_check(fftflow_stage_new("stft", &stages[0]), error) &&
           gst_fftflow_check(fftflow_stage_set_number(stages[0], "fft-size", (double)size),
                             error) &&
           gst_fftflow_check(fftflow_stage_set_number(stages[0], "hop", (double)size), error) &&
           set_window(stages[0], size, error) &&
           gst_fftflow_check(fftflow_stage_new("mel", &stages[1]), error) &&
           gst_fftflow_check(fftflow_stage_set_number(stages[1], "mel", 0), error) &&
           gst_fftflow_check(fftflow_stage_set_text(stages[1], "values", "db", NULL), error);
}

static gboolean make_chain(GstFftflowMeter *self, fftflow_device *device, GError **error)
{
    fftflow_chain_settings settings = {.input = self->input, .device = device};
    fftflow_stage *stages[2] = {NULL};

    if (self->mixed) {
        settings.input.channels = 1;
        settings.input.format = FFTFLOW_F32;
    }
    self->frame_size = fftflow_stream_frame_size(&settings.input);
    self->values = settings.input.channels * self->settings.bands;
    /* Nothing is in flight for longer than an interval. */
    if (self->whole_frames < GST_FFTFLOW_PIECE_BYTES / self->frame_size)
        settings.slot_frames = MAX(self->whole_frames, self->size);

    const guint count = self->settings.wants_phase ? 1 : 2;
    const gboolean ok =
        make_stages(self->size, stages, error) &&
        gst_fftflow_check(fftflow_chain_new(&settings, stages, count, &self->chain), error);
    fftflow_stage_free(stages[0]);
    fftflow_stage_free(stages[1]);
    return ok;
}

static void divide_interval(GstFftflowMeter *self, const GstFftflowInfo *input)
{
    const GstClockTime interval = self->settings.interval;

    self->unit = GST_SECOND * input->rate_d;
    self->whole_frames = gst_util_uint64_scale(interval, input->rate_n, self->unit);
    /* The products may wrap, but their difference is right. */
    self->excess = interval * input->rate_n - self->whole_frames * self->unit;
    self->length = self->whole_frames = CLAMP(self->whole_frames, 1, G_MAXINT64);
}

GstFftflowMeter *gst_fftflow_meter_new(const GstFftflowMeterSettings *settings,
                                       const GstFftflowInfo *input, fftflow_device *device,
                                       GError **error)
{
    GstFftflowMeter *self = g_new0(GstFftflowMeter, 1);

    self->settings = *settings;
    self->input = input->stream;
    self->size = 2 * (guint64)settings->bands - 2;
    divide_interval(self, input);
    if (!settings->is_multi_channel && self->input.channels > 1) {
        self->unpacked = g_new(gdouble, MIX_SAMPLES);
        self->mixed = g_new(gfloat, MIX_SAMPLES);
    }
    if (!make_chain(self, device, error)) {
        gst_fftflow_meter_free(self);
        return NULL;
    }
    if (self->whole_frames < self->size) {
        self->latest = g_malloc(self->size * self->frame_size);
        memset(self->latest, !self->mixed && self->input.format == FFTFLOW_U8 ? 0x80 : 0,
               self->size * self->frame_size);
    }
    self->levels = g_new(gdouble, self->values);
    self->phases = settings->wants_phase ? g_new(gdouble, self->values) : NULL;
    if (gst_fftflow_meter_restart(self, error))
        return self;
    gst_fftflow_meter_free(self);
    return NULL;
}

void gst_fftflow_meter_free(GstFftflowMeter *self)
{
    fftflow_chain_free(self->chain);
    g_free(self->unpacked);
    g_free(self->mixed);
    g_free(self->latest);
    g_free(self->levels);
    g_free(self->phases);
    g_free(self);
}

static void add_decibels(GstFftflowMeter *self, const gfloat *decibels)
{
    const gdouble floor = self->threshold;

    for (gsize i = 0; i < self->values; i++)
        self->levels[i] +=
            decibels[i] > LIBRARY_FLOOR_DB ? MAX(decibels[i] - GAIN_DB, floor) : floor;
}

static void add_complex(GstFftflowMeter *self, const gfloat *parts)
{
    for (gsize i = 0; i < self->values; i++) {
        const gdouble real = parts[2 * i];
        /* The outer bands are real, but rounding could turn a phase of pi into -pi. */
        const gsize band = i % self->settings.bands;
        const gdouble imaginary = band == 0 || band == self->size / 2 ? 0 : parts[2 * i + 1];
        const gdouble level = 10 * log10(real * real + imaginary * imaginary) - GAIN_DB;

        self->levels[i] += MAX(level, self->threshold);
        /* Adding zero drops a zero's sign, which back ends do not agree on. */
        self->phases[i] += atan2(imaginary + 0.0, real + 0.0);
    }
}

static void add_window(GstFftflowMeter *self, const gfloat *spectra)
{
    if (self->windows++ == 0) {
        memset(self->levels, 0, self->values * sizeof *self->levels);
        if (self->phases)
            memset(self->phases, 0, self->values * sizeof *self->phases);
    }
    if (self->phases)
        add_complex(self, spectra);
    else
        add_decibels(self, spectra);
}

static gboolean receive_all(GstFftflowMeter *self, GError **error)
{
    const gsize stride = self->values * (self->phases ? 2 : 1);
    fftflow_buffer *result = NULL;
    fftflow_status status = FFTFLOW_OK;

    while (status == FFTFLOW_OK &&
           (status = fftflow_chain_receive(self->chain, &result)) == FFTFLOW_OK) {
        const void *data = NULL;

        status = fftflow_buffer_map(result, &data);
        for (guint64 i = 0; status == FFTFLOW_OK && i < fftflow_buffer_get_frames(result); i++) {
            if (self->is_primed)
                add_window(self, (const gfloat *)data + i * stride);
            self->is_primed = TRUE;
        }
        fftflow_buffer_unref(result);
    }
    return gst_fftflow_check(status, error);
}

/* NULL is silence. */
static gboolean send_frames(GstFftflowMeter *self, const guint8 *data, guint64 frames,
                            GError **error)
{
    for (guint64 done = 0; done < frames;) {
        uint64_t taken = 0;
        const fftflow_status status = fftflow_chain_send(
            self->chain, data ? data + done * self->frame_size : NULL, frames - done, &taken);

        if (!gst_fftflow_check(status, error) || !receive_all(self, error))
            return FALSE;
        done += taken;
    }
    return TRUE;
}

gboolean gst_fftflow_meter_restart(GstFftflowMeter *self, GError **error)
{
    self->position = self->windows = self->owed = 0;
    self->is_primed = FALSE;
    /* The STFT centres its frames, so after half a window they line up with what is sent. */
    return gst_fftflow_check(fftflow_chain_reset(self->chain), error) &&
           send_frames(self, NULL, self->size / 2, error);
}

gboolean gst_fftflow_meter_is_between_intervals(const GstFftflowMeter *self)
{
    return self->position == 0;
}

guint64 gst_fftflow_meter_frames_wanted(const GstFftflowMeter *self)
{
    return self->length - self->position;
}

/* Takes frames in the chain's format. */
static gboolean use_frames(GstFftflowMeter *self, const guint8 *data, guint64 frames,
                           GError **error)
{
    if (!self->latest)
        return send_frames(self, data, frames, error);

    for (guint64 done = 0; done < frames;) {
        const guint64 count = MIN(frames - done, self->size - self->latest_end);

        memcpy(self->latest + self->latest_end * self->frame_size, data + done * self->frame_size,
               count * self->frame_size);
        self->latest_end = (self->latest_end + count) % self->size;
        done += count;
    }
    return TRUE;
}

static void mix_frames(GstFftflowMeter *self, const guint8 *data, guint64 frames)
{
    const GstAudioFormatInfo *format =
        gst_audio_format_get_info(gst_fftflow_audio_format(self->input.format));
    const gboolean is_float = GST_AUDIO_FORMAT_INFO_IS_FLOAT(format);
    const guint64 channels = self->input.channels;
    const gdouble scale = (is_float ? 1 : 0x1p-31) / (gdouble)channels;
    const gint32 *integers = (gconstpointer)self->unpacked;

    format->unpack_func(format, GST_AUDIO_PACK_FLAG_TRUNCATE_RANGE, self->unpacked, data,
                        (gint)(frames * channels));
    for (guint64 frame = 0; frame < frames; frame++) {
        gdouble sum = 0;

        for (guint64 i = frame * channels; i < (frame + 1) * channels; i++)
            sum += !is_float ? integers[i] : isfinite(self->unpacked[i]) ? self->unpacked[i] : 0;
        self->mixed[frame] = (gfloat)(sum * scale);
    }
}

gboolean gst_fftflow_meter_add(GstFftflowMeter *self, const guint8 *data, guint64 frames,
                               gint threshold, GError **error)
{
    /* What follows an interval's last whole window is not measured. */
    const guint64 end = self->latest ? self->length : self->length - self->length % self->size;
    const guint64 useful = MIN(frames, end - MIN(self->position, end));
    const guint64 stride = MIX_SAMPLES / self->input.channels;

    self->threshold = threshold;
    self->position += frames;
    if (!self->mixed)
        return use_frames(self, data, useful, error);

    for (guint64 done = 0; done < useful; done += stride) {
        const guint64 count = MIN(stride, useful - done);

        mix_frames(self, data + done * fftflow_stream_frame_size(&self->input), count);
        if (!use_frames(self, (const guint8 *)self->mixed, count, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean send_latest(GstFftflowMeter *self, GError **error)
{
    return send_frames(self, self->latest + self->latest_end * self->frame_size,
                       self->size - self->latest_end, error) &&
           send_frames(self, self->latest, self->latest_end, error);
}

/* An interval grows by a frame once the intervals before the last owe one. */
static void begin_interval(GstFftflowMeter *self)
{
    const gboolean is_longer = self->owed >= self->unit;

    self->length = self->whole_frames + is_longer;
    self->owed += self->excess - (is_longer ? self->unit : 0);
    self->position = self->windows = 0;
}

gboolean gst_fftflow_meter_read(GstFftflowMeter *self, GstFftflowReading *reading, GError **error)
{
    if ((self->latest && !send_latest(self, error)) ||
        !gst_fftflow_check(fftflow_chain_collect(self->chain), error) || !receive_all(self, error))
        return FALSE;

    for (gsize i = 0; i < self->values; i++) {
        self->levels[i] /= (gdouble)self->windows;
        if (self->phases)
            self->phases[i] /= (gdouble)self->windows;
    }
    *reading = (GstFftflowReading){self->length, (guint)(self->values / self->settings.bands),
                                   self->levels, self->phases};
    begin_interval(self);
    return TRUE;
}
