/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* fftflowscope. */
#include <colours.h>

#include "subjects.h"

#define WIDTH 50
#define HEIGHT 64
#define PICTURE_BYTES (WIDTH * HEIGHT * 4)
#define VIDEO "video/x-raw,width=50,height=64,framerate=25/1"

static guint32 pixel(GstBuffer *picture, guint column, guint row_from_bottom)
{
    guint32 value = 0;

    gst_buffer_extract(picture, 4 * ((HEIGHT - 1 - row_from_bottom) * WIDTH + column), &value, 4);
    return value;
}

/* A tone at -20 dB and 6 kHz, in the second channel or as IQ below the centre. */
static void push_tone(Rig *rig, size_t frames, gboolean iq)
{
    g_autofree double *x = g_new0(double, 2 * frames);

    for (size_t i = 0; i < frames; i++) {
        x[2 * i] = iq ? 0.1 * cos(2 * G_PI * (double)i / 8) : 0;
        x[2 * i + 1] = -0.1 * sin(2 * G_PI * (double)i / 8);
    }
    rig_push(rig, x, frames, 441);
}

START_TEST(a_tone_is_a_line_that_scrolls_in_from_the_right)
{
    static const char *const settings[] = {"", "axis=log", "axis=mel", "iq=true"};
    const double shares[] = {0.25, log(128) / log(512), log1p(6000 / 700.0) / log1p(24000 / 700.0),
                             0.375};
    const guint row = (guint)(shares[_i] * HEIGHT + 1e-6);
    g_autoptr(Rig) rig = rig_new(
        FALSE, "fftflowscope fft-size=1024 hop=480 top=-10 range=30 %s ! " VIDEO " ! identity",
        settings[_i]);
    uint32_t colours[COLOUR_COUNT];

    colours_fill(colours);
    rig_start(rig, RATE, 2);
    push_tone(rig, RATE - 1, _i == 3);
    rig_finish(rig);
    ck_assert_uint_eq(rig->bytes, 25 * PICTURE_BYTES);
    rig_assert_perfect(rig, 0, 25, PICTURE_BYTES);

    /* Each picture has four more columns. */
    GstBuffer *fifth = rig_buffer_at(rig, 4 * PICTURE_BYTES);
    ck_assert_uint_eq(pixel(fifth, WIDTH - 21, row), colours[0]);
    ck_assert_uint_ne(pixel(fifth, WIDTH - 20, row), colours[0]);

    GstBuffer *later = rig_buffer_at(rig, 20 * PICTURE_BYTES);
    for (guint column = 0; column < WIDTH; column++) {
        ck_assert_uint_eq(pixel(later, column, row), colours[170]);
        ck_assert_uint_eq(pixel(later, column, row + 2), colours[0]);
        ck_assert_uint_eq(pixel(later, column, row - 2), colours[0]);
    }
}
END_TEST

START_TEST(a_flush_blanks_the_picture_and_a_jump_moves_its_time)
{
    g_autoptr(Rig) rig = rig_new(TRUE, "fftflowscope fft-size=1024 hop=480 ! " VIDEO " ! identity");
    GstSegment segment;

    gst_segment_init(&segment, GST_FORMAT_TIME);
    rig_start(rig, RATE, 2);
    push_tone(rig, RATE, FALSE);
    rig_drain(rig);
    ck_assert_uint_ge(gst_harness_query_latency(rig->harness),
                      40 * GST_MSECOND + rig_time(rig, 512));

    rig_send(rig, gst_event_new_flush_start());
    rig_send(rig, gst_event_new_flush_stop(TRUE));
    rig_send(rig, gst_event_new_segment(&segment));
    push_tone(rig, 2 * RATE / 25, FALSE);
    rig->position = 3 * RATE;
    push_tone(rig, RATE / 25, FALSE);
    rig_finish(rig);

    GstBuffer *first = rig_buffer_at(rig, 0);
    ck_assert_uint_eq(GST_BUFFER_PTS(first), GST_SECOND);
    ck_assert_uint_eq(pixel(first, 0, HEIGHT / 4), pixel(first, 0, HEIGHT - 1));
    ck_assert_uint_eq(GST_BUFFER_PTS(rig_buffer_at(rig, 2 * PICTURE_BYTES)), 3 * GST_SECOND);
}
END_TEST

START_TEST(it_serves_stock_video_elements)
{
    g_autoptr(Rig) rig = rig_new_pipeline(
        "audiotestsrc num-buffers=3 ! fftflowscope ! videoconvert ! video/x-raw,format=RGB ! "
        "fakesink name=out");

    rig_assert_plays(rig);
    ck_assert_uint_eq(rig->bytes, 3 * 640 * 360 * 3);
}
END_TEST

START_TEST(it_follows_a_players_seeks)
{
    require_elements("wavparse audioconvert monoscope");

    g_autofree double *x = reference_noise(RATE, 1);
    g_autoptr(Rig) rig = rig_new_pipeline(
        "filesrc location=%s ! wavparse ! tee name=t ! queue max-size-buffers=2 ! fakesink "
        "t. ! queue ! %s ! video/x-raw,framerate=25/1 ! fakesink name=out",
        write_signal("in.wav", x, RATE, 1, RATE), _i ? "fftflowscope" : "audioconvert ! monoscope");

    rig_preroll(rig);
    rig_seek(rig, 1, GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_SEGMENT, 400 * GST_MSECOND,
             600 * GST_MSECOND);
    rig_preroll(rig);
    gst_element_set_state(rig->top, GST_STATE_PLAYING);

    const guint64 bytes = rig_wait_for_event(rig, GST_EVENT_SEGMENT_DONE, 0);
    GstBuffer *first = rig_buffer_at(rig, 0);
    ck_assert_uint_eq(GST_BUFFER_PTS(first), 400 * GST_MSECOND);
    ck_assert_uint_ge(bytes, 5 * gst_buffer_get_size(first));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = rig_suite("scope");

    rig_add(suite, a_tone_is_a_line_that_scrolls_in_from_the_right, 4);
    rig_add(suite, a_flush_blanks_the_picture_and_a_jump_moves_its_time, 1);
    rig_add(suite, it_serves_stock_video_elements, 1);
    rig_add(suite, it_follows_a_players_seeks, 2);
    return suite;
}
