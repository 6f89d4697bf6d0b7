/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "arguments/verb.h"

#include <string.h>

static bool get_param(const struct verb *verb, size_t *index, struct flag *found)
{
    for (size_t stage = 0; verb->stages[stage]; stage++) {
        const fftflow_param *param = NULL;

        for (uint64_t i = 0; (param = fftflow_stage_param(verb->stages[stage], i)); i++) {
            if ((*index)-- == 0) {
                *found = flag_from_param(param, stage);
                return true;
            }
        }
    }
    return false;
}

static bool find_param(const struct verb *verb, const char *name, struct flag *found)
{
    for (size_t i = 0;; i++) {
        size_t index = i;

        if (!get_param(verb, &index, found))
            return false;
        if (strcmp(found->name, name) == 0)
            return true;
    }
}

static bool get_own_flag(const struct verb *verb, size_t *index, struct flag *found)
{
    if (!verb->flags && get_param(verb, index, found))
        return true;
    for (const struct flag *own = verb->flags; own && own->name; own++) {
        if ((*index)-- == 0) {
            *found = *own;
            if (own->type == FLAG_OF_STAGE && !find_param(verb, own->name, found))
                return false;
            found->help = own->help ? own->help : found->help;
            return true;
        }
    }
    return false;
}

static bool has_own_flag(const struct verb *verb, const char *name)
{
    struct flag found;

    for (const struct flag *own = verb->flags; own && own->name; own++)
        if (strcmp(own->name, name) == 0)
            return true;
    return !verb->flags && find_param(verb, name, &found);
}

bool verb_get_flag(const struct verb *verb, size_t index, struct flag *found,
                   const struct flag_group **group)
{
    if (group)
        *group = NULL;
    if (get_own_flag(verb, &index, found))
        return true;
    for (const struct flag_group *const *each = verb->groups; *each; each++) {
        for (const struct flag *listed = (*each)->flags; listed->name; listed++) {
            if (!has_own_flag(verb, listed->name) && index-- == 0) {
                *found = *listed;
                if (group)
                    *group = *each;
                return true;
            }
        }
    }
    return false;
}

bool verb_find_flag(const struct verb *verb, const char *name, struct flag *found)
{
    for (size_t i = 0, index = 0; get_own_flag(verb, &index, found); index = ++i)
        if (strcmp(found->name, name) == 0)
            return true;
    for (const struct flag_group *const *each = verb->groups; *each; each++) {
        for (const struct flag *listed = (*each)->flags; listed->name; listed++) {
            *found = *listed;
            if (strcmp(listed->name, name) == 0)
                return true;
        }
    }
    return false;
}
