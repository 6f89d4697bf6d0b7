/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the nodes of a chain share 1 GB of a card, beside their filters and their history. */
#ifndef FFL_ENGINE_BUDGET_H
#define FFL_ENGINE_BUDGET_H

#include "graph/lower.h"

ffl_budget ffl_budget_of(const ffl_program *program, const ffl_node_specs *specs,
                         const ffl_runtime *runtime);

#endif
