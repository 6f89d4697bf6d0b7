#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs fftflow beside every peer that this machine has, on the same input, with results checked.

The exit status is 1 if fftflow failed or gave a wrong result. A missed target is only reported.
"""

import argparse
import random
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import baseline
import crossover
import denoising
import files
import gpu
import headphones
import live
import package
import pinned
import report
import resampling
import sensor_files
import sensors
import shape_race
from file_peers import PEERS
from results import Ratio, Table
from setting import Setting
from shapes import DRAWN_KINDS
from workloads import WORKLOADS

Part = Callable[[Setting], Iterator[Table]]

GROUPS: dict[str, dict[str, Part]] = {
    "files": {name: partial(files.against_peers, name) for name in WORKLOADS},
    "growth": {f"growth-{name}": partial(files.growth, name) for name in files.GROWTH},
    "gpu": {"gpu": gpu.against_peers},
    "shapes": {
        "drawn-gpu": partial(shape_race.drawn, "cuda"),
        "named-gpu": partial(shape_race.named, "cuda"),
        "drawn-pinned": pinned.drawn,
        "drawn-cpu": partial(shape_race.drawn, "cpu"),
        "named-cpu": partial(shape_race.named, "cpu"),
    },
    "binaural": {"binaural": headphones.against_sofalizer},
    "live": {"live": live.against_zita},
    "resample": {"resample-gpu": resampling.on_the_device, "resample-cpu": resampling.on_one_core},
    "python": {
        "python-gpu": partial(package.against_peers, "cuda"),
        "python-cpu": partial(package.against_peers, "cpu"),
    },
    "sensors": {"sensor-gpu": sensors.on_the_gpu, "sensor-files": sensor_files.against_scipy},
    "baseline": {
        "baseline-memory": baseline.in_memory,
        "baseline-denoise": denoising.against_baseline,
        "baseline-live": baseline.live_blocks,
        "baseline-pipelines": baseline.pipelines,
        "baseline-files": baseline.on_files,
        "baseline-other": baseline.other_work,
    },
    "crossover": {"crossover-files": crossover.on_files, "crossover-memory": crossover.in_memory},
}
PARTS = {name: part for group in GROUPS.values() for name, part in group.items()}
PEER_NAMES = [*(each.name for each in PEERS), *gpu.LIBRARIES, *resampling.PEERS, live.PEER]


def parse_arguments() -> argparse.Namespace:
    listing = "\n".join(f"  {name:<11}{' '.join(group)}" for name, group in GROUPS.items())
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"groups, and their parts:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="GROUP", help="groups or parts of them (all)")
    add("--build", type=Path, default=Path("build"), metavar="DIR", help="the build folder (build)")
    add("--baseline", type=Path, metavar="DIR", help="an earlier version's, for the group baseline")
    add("--quick", action="store_true", help="tiny jobs, which only show that everything runs")
    add("--repeats", type=int, default=5, metavar="N", help="timed runs; fewer of slow jobs (5)")
    add("--limit", type=float, default=120, metavar="SECONDS", help="cut off a longer run (120)")
    add("--seed", type=int, default=random.randrange(10**6), help="of the shapes (a fresh one)")
    add("--shapes", type=int, default=36, metavar="N", help="how many to draw (36)")
    add("--kind", action="append", choices=sorted(set(DRAWN_KINDS)), help="draw only these")
    add("--skip", action="append", default=[], choices=PEER_NAMES, help="leave out a peer")
    add("--scratch", type=Path, default=Path("/dev/shm"), metavar="DIR", help="a tmpfs with 10 GB")
    add("--json", type=Path, metavar="FILE", help="also write the results here")
    arguments = parser.parse_args()

    for name in arguments.names:
        if name not in GROUPS and name not in PARTS:
            parser.error(f"there is no group or part '{name}'; --help lists them")
    if min(arguments.repeats, arguments.shapes) < 1 or not arguments.limit > 0:
        parser.error("--repeats, --shapes and --limit must be above 0")
    for program in ("tools/fftflow", "tools/compare/measure"):
        if not (arguments.build / program).exists():
            parser.error(f"{arguments.build / program} is not built; see --build")
    return arguments


def compare(setting: Setting, names: list[str], json_path: Path | None) -> list[Table]:
    print(setting.machine + (", quick: the figures mean nothing" if setting.quick else ""))
    tables: list[Table] = []
    for part in dict.fromkeys(each for name in names for each in GROUPS.get(name, [name])):
        for table in PARTS[part](setting):
            if setting.quick:
                table.ratios = [Ratio(each.name, each.value) for each in table.ratios]
            tables.append(table)
            report.print_table(table)
            if json_path:  # each time, so that a run that is stopped keeps what it has found
                report.write_json(json_path, setting.machine, setting.quick, tables)
    return tables


def main() -> int:
    arguments = parse_arguments()
    # Gigabytes of scratch files must not stay in memory after a kill.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with tempfile.TemporaryDirectory(prefix="fftflow-", dir=arguments.scratch) as scratch:
            setting = Setting(
                build=arguments.build.resolve(),
                scratch=Path(scratch).resolve(),
                quick=arguments.quick,
                repeats=arguments.repeats,
                limit=arguments.limit,
                skipped=frozenset(arguments.skip),
                seed=arguments.seed,
                shape_count=arguments.shapes,
                kinds=tuple(arguments.kind or DRAWN_KINDS),
                baseline=arguments.baseline and arguments.baseline.resolve(),
            )
            tables = compare(setting, arguments.names or list(GROUPS), arguments.json)
    except OSError as error:
        sys.exit(f"compare.py: {error}")
    statuses = {each.status for table in tables for each in table.measurements if each.ours}
    return 0 if statuses <= {"ok", "absent"} else 1


if __name__ == "__main__":
    sys.exit(main())
