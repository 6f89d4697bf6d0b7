/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/folder.h"

#include <errno.h>
#include <fts.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "file_types.h"
#include "report.h"

struct walk {
    const struct input_visitor *visitor;
    file_role wanted;
    struct stat output_folder; /* zero where it does not exist yet */
    uint64_t taken;
    uint64_t left_out;
    char first_left_out[PATH_MAX];
};

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static const char *name_below_root(const FTSENT *entry)
{
    while (entry->fts_level > 1)
        entry = entry->fts_parent;
    /* All entries share one buffer, which holds the path of the latest. */
    return entry->fts_path + entry->fts_pathlen - entry->fts_namelen;
}

static bool take_file(struct walk *walk, const FTSENT *entry, struct failure *failure)
{
    const file_role role = file_role_of(entry->fts_name);

    if (role == walk->wanted) {
        walk->taken++;
        return walk->visitor->visit(walk->visitor->user, entry->fts_path, name_below_root(entry),
                                    failure);
    }
    if (role != FILE_SIDECAR && walk->left_out++ == 0)
        snprintf(walk->first_left_out, sizeof walk->first_left_out, "%s", name_below_root(entry));
    return true;
}

static bool is_passed_over(const struct walk *walk, const FTSENT *entry)
{
    if (entry->fts_level == FTS_ROOTLEVEL)
        return false;
    return entry->fts_name[0] == '.' ||
           (entry->fts_info == FTS_D && is_same_inode(entry->fts_statp, &walk->output_folder));
}

static bool cannot_list(const char *path, int error, struct failure *failure)
{
    return failure_set(failure, FFTFLOW_ERROR_IO, "%s: cannot list this folder: %s", path,
                       strerror(error));
}

static bool walk_tree(struct walk *walk, const char *folder, struct failure *failure)
{
    FTS *tree = fts_open((char *[]){(char *)folder, NULL}, FTS_LOGICAL, compare_names);
    bool ok = true;

    if (!tree)
        return cannot_list(folder, errno, failure);
    walk->left_out = 0;
    while (ok) {
        errno = 0;
        FTSENT *entry = fts_read(tree);

        if (!entry) {
            ok = errno == 0 || cannot_list(folder, errno, failure);
            break;
        }
        const int kind = entry->fts_info;
        if (is_passed_over(walk, entry))
            fts_set(tree, entry, FTS_SKIP);
        else if (kind == FTS_DNR || kind == FTS_ERR)
            ok = cannot_list(entry->fts_path, entry->fts_errno, failure);
        /* A broken link is an input too, so that its job says what is wrong. */
        else if (kind == FTS_F || kind == FTS_SLNONE || kind == FTS_NS)
            ok = take_file(walk, entry, failure);
    }
    fts_close(tree);
    return ok;
}

bool folder_visit(const struct args *args, const char *folder, const struct input_visitor *visitor,
                  struct failure *failure)
{
    struct walk walk = {visitor, args_has(args, "raw") ? FILE_HEADERLESS : FILE_SIGNAL};

    if (stat(args_text(args, "out-dir"), &walk.output_folder) != 0)
        walk.output_folder = (struct stat){0};
    if (!walk_tree(&walk, folder, failure))
        return false;
    /* Beside recordings, a .txt is a transcript or a note. With none, it is the data. */
    walk.wanted = FILE_GENERIC;
    if (walk.taken == 0 && !walk_tree(&walk, folder, failure))
        return false;
    if (walk.taken == 0)
        return failure_set(failure, FFTFLOW_ERROR_DATA,
                           "%s: no file in this folder has the extension of a signal; samples with "
                           "no header need --raw, and --files-from takes any name",
                           folder);
    if (walk.left_out > 0)
        report_note("%s: leaving out %" PRIu64 " file%s of other types, such as %s", folder,
                    walk.left_out, walk.left_out == 1 ? "" : "s", walk.first_left_out);
    return true;
}
