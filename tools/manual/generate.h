/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each prints a file that is made from the command's tables. */
#ifndef MANUAL_GENERATE_H
#define MANUAL_GENERATE_H

void print_man_page(void);
void print_bash_completion(void);
void print_fish_completion(void);
void print_zsh_completion(void);

#endif
