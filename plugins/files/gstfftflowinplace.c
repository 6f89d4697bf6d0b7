/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "files/gstfftflowinplace.h"

#include <sys/stat.h>
#include <unistd.h>

#define NAME "fftflow-would-lose"

gchar *gst_fftflow_upstream_would_lose(GstPad *sinkpad, const gchar *output)
{
    g_autoptr(GstQuery) query = gst_query_new_custom(
        GST_QUERY_CUSTOM, gst_structure_new(NAME, "output", G_TYPE_STRING, output, NULL));

    if (g_str_equal(output, "-") || !gst_pad_peer_query(sinkpad, query))
        return NULL;
    return g_strdup(gst_structure_get_string(gst_query_get_structure(query), "unused"));
}

/* Either name of a SigMF recording stands for both. */
static gboolean find_file(const gchar *location, struct stat *status)
{
    g_autoptr(GString) path = g_string_new(location);

    if (g_str_has_suffix(location, ".sigmf-data"))
        g_string_overwrite(path, path->len - strlen("data"), "meta");
    return (g_str_equal(location, "-") ? fstat(STDIN_FILENO, status) : stat(path->str, status)) ==
               0 &&
           S_ISREG(status->st_mode);
}

gboolean gst_fftflow_query_answer_would_lose(GstQuery *query, const gchar *input,
                                             const gchar *unused)
{
    const GstStructure *fields = gst_query_get_structure(query);
    struct stat from, to;

    if (!input || !unused || !fields || !gst_structure_has_name(fields, NAME) ||
        !find_file(input, &from) || !find_file(gst_structure_get_string(fields, "output"), &to) ||
        from.st_dev != to.st_dev || from.st_ino != to.st_ino)
        return FALSE;
    gst_structure_set(gst_query_writable_structure(query), "unused", G_TYPE_STRING, unused, NULL);
    return TRUE;
}
