#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes the C file OUTPUT, which holds the text of each SOURCE: embed.py OUTPUT SOURCE..."""

import sys
from pathlib import Path


def entry(path: Path) -> str:
    values = ",".join(map(str, path.read_bytes()))
    return f'    {{"{path.name}", (const char[]){{{values},0}}}},\n'


def main() -> None:
    output, *sources = map(Path, sys.argv[1:])
    output.write_text(
        '#include "backends/cuda/joined/compiler.h"\n\n'
        "const ffl_source_file ffl_kernel_sources[] = {\n"
        f"{''.join(map(entry, sources))}    {{0}},\n}};\n"
    )


if __name__ == "__main__":
    main()
