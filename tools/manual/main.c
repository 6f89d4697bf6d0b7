/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs during the build, and is not installed. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "generate.h"

static const struct {
    const char *name;
    void (*print)(void);
} kinds[] = {
    {"man", print_man_page},
    {"bash", print_bash_completion},
    {"fish", print_fish_completion},
    {"zsh", print_zsh_completion},
};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 2 && i < sizeof kinds / sizeof kinds[0]; i++) {
        if (strcmp(argv[1], kinds[i].name) == 0) {
            kinds[i].print();
            return fflush(stdout) == 0 && !ferror(stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
        }
    }
    fputs("Usage: generate man|bash|fish|zsh\n", stderr);
    return EXIT_FAILURE;
}
