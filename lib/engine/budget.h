/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the nodes of a chain share 1 GB of a card, beside their filters and their history. */
#ifndef FFL_ENGINE_BUDGET_H
#define FFL_ENGINE_BUDGET_H

#include "graph/lower.h"

/* What one step takes or gives at the resident pace. */
#define FFL_RESIDENT_STEP_BYTES (128 * FFL_MIB)

ffl_budget ffl_budget_of(const ffl_program *program, const ffl_node_specs *specs,
                         const ffl_runtime *runtime);

#endif
