/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/spelling.h"

#include <string.h>

#include "base/util.h"

#define LONGEST_NAME 31

static bool is_same_letter(char a, char b)
{
    return (a | 0x20) == (b | 0x20);
}

/* The optimal string alignment distance: insertions, deletions, changes and swaps. */
static int64_t distance(const char *word, int word_length, const char *name)
{
    const int name_length = (int)strnlen(name, LONGEST_NAME);
    int64_t cost[LONGEST_NAME + 1][LONGEST_NAME + 1];

    for (int i = 0; i <= word_length; i++) {
        for (int j = 0; j <= name_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = ffl_min(ffl_min(cost[i - 1][j], cost[i][j - 1]) + 1,
                                 cost[i - 1][j - 1] + !is_same_letter(word[i - 1], name[j - 1]));
            if (i > 1 && j > 1 && word[i - 1] == name[j - 2] && word[i - 2] == name[j - 1])
                cost[i][j] = ffl_min(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[word_length][name_length];
}

static const char *nearest(const char *word, ffl_name_at *name_at, const void *list)
{
    const int length = (int)strnlen(word, LONGEST_NAME);
    int64_t least = 2 + length / 4;
    const char *best = NULL;
    const char *name = NULL;

    for (size_t i = 0; (name = name_at(list, i)); i++) {
        const bool overlaps = length >= 3 && (strstr(name, word) || strstr(word, name));
        const int64_t cost = ffl_min(distance(word, length, name), overlaps ? 1 + length / 4 : 99);

        if (cost < least) {
            least = cost;
            best = name;
        }
    }
    return best;
}

void ffl_suggest(ffl_text *message, const char *word, ffl_name_at *name_at, const void *list)
{
    const char *name = nearest(word, name_at, list);

    if (name) {
        ffl_text_add(message, "; did you mean \"%s\"?", name);
        return;
    }
    for (size_t i = 0; (name = name_at(list, i)); i++)
        ffl_text_add(message, "%s%s",
                     i == 0                 ? "; try "
                     : name_at(list, i + 1) ? ", "
                                            : " or ",
                     name);
}
