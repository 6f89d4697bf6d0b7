/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowmessages.h"

#include <errno.h>

typedef struct {
    fftflow_level level;
    gchar *text;
} Notice;

/* Notices are rare, so one lock serves every queue. */
G_LOCK_DEFINE_STATIC(notices);

/* The library names the command's flags and verbs. Of these, --out-raw is the sink's `raw`. */
static gchar *name_properties(const char *message)
{
    g_autoptr(GRegex) flag = g_regex_new("(?<= )--(?:out-)?(raw|rate|columns|time-column|skip-rows|"
                                         "transpose|iq|bitrate)(?=[ ,:)]|$)",
                                         G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) run = g_regex_new("`fftflow run \"([^\"]*)\" IN OUT`", G_REGEX_RAW, 0, NULL);
    g_autofree gchar *text = g_regex_replace(run, message, -1, 0, "`fftflow\\1`", 0, NULL);

    return g_regex_replace(flag, text, -1, 0, "the \\1 property", 0, NULL);
}

gboolean gst_fftflow_check(fftflow_status status, GError **error)
{
    const int cause = errno;
    GQuark domain = GST_RESOURCE_ERROR;
    gint code = GST_RESOURCE_ERROR_FAILED;

    if (status >= FFTFLOW_OK)
        return TRUE;
    if (status == FFTFLOW_ERROR_INVALID) {
        domain = GST_LIBRARY_ERROR;
        code = GST_LIBRARY_ERROR_SETTINGS;
    } else if (status == FFTFLOW_ERROR_DATA) {
        domain = GST_STREAM_ERROR;
        code = GST_STREAM_ERROR_FORMAT;
    } else if (status == FFTFLOW_ERROR_NO_DEVICE ||
               (status == FFTFLOW_ERROR_IO && cause == ENOENT)) {
        code = GST_RESOURCE_ERROR_NOT_FOUND;
    } else if (status == FFTFLOW_ERROR_MEMORY || (status == FFTFLOW_ERROR_IO && cause == ENOSPC)) {
        code = GST_RESOURCE_ERROR_NO_SPACE_LEFT;
    }

    g_autofree gchar *text = name_properties(fftflow_last_error());
    g_set_error_literal(error, domain, code, text);
    return FALSE;
}

void gst_fftflow_post_error(gpointer element, const GError *error)
{
    GST_WARNING_OBJECT(element, "error: %s", error->message);
    gst_element_message_full(element, GST_MESSAGE_ERROR, error->domain, error->code,
                             g_strdup(error->message), NULL, __FILE__, GST_FUNCTION, __LINE__);
}

static void keep_notice(void *user, fftflow_level level, const char *message)
{
    Notice *notice = g_new(Notice, 1);

    *notice = (Notice){level, name_properties(message)};
    G_LOCK(notices);
    g_queue_push_tail(user, notice);
    G_UNLOCK(notices);
}

static Notice *take_notice(GQueue *notices)
{
    G_LOCK(notices);
    Notice *notice = g_queue_pop_head(notices);
    G_UNLOCK(notices);
    return notice;
}

fftflow_listener gst_fftflow_notices_listener(GQueue *notices)
{
    return (fftflow_listener){keep_notice, notices};
}

void gst_fftflow_notices_post(GQueue *notices, gpointer element)
{
    Notice *notice = NULL;

    while ((notice = take_notice(notices))) {
        /* Of an info message, gst-launch prints only the debug text. */
        if (notice->level == FFTFLOW_INFO)
            GST_ELEMENT_INFO(element, LIBRARY, SETTINGS, ("%s", notice->text),
                             ("%s", notice->text));
        else
            GST_ELEMENT_WARNING(element, LIBRARY, SETTINGS, ("%s", notice->text), (NULL));
        g_free(notice->text);
        g_free(notice);
    }
}
