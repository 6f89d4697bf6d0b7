# SPDX-License-Identifier: LGPL-2.1-or-later
"""Tables for people, and JSON for programs."""

import json
from dataclasses import asdict
from pathlib import Path

from results import Measurement, Ratio, Table

ROW = "  {:<30}{:>11}{:>8}{:>6}{:>10}{:>9}  {}"


def shown(value: float | None, style: str) -> str:
    return "-" if value is None else format(value, style)


def measurement_line(each: Measurement) -> str:
    remarks = ["" if each.status == "ok" else each.status, each.note]
    return ROW.format(
        each.name,
        (">" if each.status == "cut off" else "") + shown(each.median, ".3f"),
        shown(each.spread, ".0%"),
        shown(each.runs, "d"),
        shown(each.error, ".1e"),
        shown(each.peak_mb, ".0f"),
        ": ".join(filter(None, remarks)),
    ).rstrip()


def ratio_line(ratio: Ratio) -> str:
    target = ""
    if ratio.at_least is not None:
        target = f"target >= {ratio.at_least:g}"
    elif ratio.at_most is not None:
        target = f"target <= {ratio.at_most:g}"
    verdict = {True: "met", False: "MISSED", None: "not measured" if target else ""}[ratio.met]
    return f"  {ratio.name:<58}{shown(ratio.value, '.2f'):>8}  {target:<16}{verdict}".rstrip()


def print_table(table: Table) -> None:
    heading = ROW.format("", table.unit, "spread", "runs", "error", "peak MB", "").rstrip()
    lines = [
        f"\n{table.name}: {table.title}",
        *([heading] if table.measurements else []),
        *map(measurement_line, table.measurements),
        *map(ratio_line, table.ratios),
    ]
    print("\n".join(lines), flush=True)


def write_json(path: Path, machine: str, quick: bool, tables: list[Table]) -> None:
    document = {"machine": machine, "quick": quick, "tables": [asdict(each) for each in tables]}
    path.write_text(json.dumps(document, indent=1) + "\n")
