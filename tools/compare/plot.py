#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Draws where the GPU overtakes the CPU, from what `compare.py --json FILE crossover` wrote."""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

TITLES = {"crossover-files": "A 60 s file, whole process", "crossover-memory": "In memory"}
FULL_COLOUR = 5  # doublings of speed

Cells = dict[tuple[int, int], float]  # the GPU's speed over the CPU's, by channels and taps


def cells_of(tables: list[dict[str, Any]], name: str) -> Cells:
    return {
        (table["shape"]["channels"], table["shape"]["taps"]): table["ratios"][0]["value"]
        for table in tables
        if table["name"] == name and table["ratios"][0]["value"]
    }


def draw(axes: Any, title: str, cells: Cells) -> None:
    channels, taps = (sorted(set(values)) for values in zip(*cells, strict=True))
    ratios = np.array([[cells.get((row, column), np.nan) for column in taps] for row in channels])
    doublings = np.log2(ratios)
    axes.imshow(
        doublings, cmap="PuOr", vmin=-FULL_COLOUR, vmax=FULL_COLOUR, origin="lower", aspect="auto"
    )
    for (row, column), ratio in np.ndenumerate(ratios):
        if np.isfinite(ratio):
            label = f"GPU {ratio:.1f}x" if ratio > 1 else f"CPU {1 / ratio:.1f}x"
            colour = "white" if abs(doublings[row, column]) > FULL_COLOUR / 2 else "black"
            axes.text(column, row, label, ha="center", va="center", color=colour)
    axes.set_xticks(range(len(taps)), [f"{each:,}" for each in taps])
    axes.set_yticks(range(len(channels)), channels)
    axes.set(title=title, xlabel="taps", ylabel="channels")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+", help="JSON files from one machine")
    parser.add_argument("image", type=Path, help="a .png or .svg file")
    arguments = parser.parse_args()
    try:
        documents = [json.loads(path.read_text()) for path in arguments.results]
    except (OSError, ValueError) as error:
        parser.error(f"cannot read the results: {error}")
    tables = [table for document in documents for table in document["tables"]]
    panels = {title: cells for name, title in TITLES.items() if (cells := cells_of(tables, name))}
    if not panels:
        parser.error("the results hold no crossover with both back ends")

    figure = Figure(figsize=(4.2 * len(panels), 3.4), layout="constrained")
    figure.suptitle(f"The faster back end\n{documents[0]['machine']}")
    for index, (title, cells) in enumerate(panels.items(), 1):
        draw(figure.add_subplot(1, len(panels), index), title, cells)
    figure.savefig(arguments.image, dpi=100)


if __name__ == "__main__":
    main()
