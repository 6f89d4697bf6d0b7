/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A back end's module as an older release would have left it. */
#undef FFL_VERSION
#define FFL_VERSION "0.0.1"
#include "backends/module.c"

const ffl_backend ffl_module_backend = {0};
