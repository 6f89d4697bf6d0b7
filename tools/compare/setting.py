# SPDX-License-Identifier: LGPL-2.1-or-later
"""What every group needs to know: the build, the machine, and the caller's choices."""

import json
import os
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from shapes import DRAWN_KINDS, Kind
from workloads import Workload

CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Setting:
    build: Path
    scratch: Path
    quick: bool
    repeats: int
    limit: float  # seconds, after which a run is cut off
    skipped: frozenset[str]
    seed: int = 0
    shape_count: int = 1
    kinds: tuple[Kind, ...] = DRAWN_KINDS
    baseline: Path | None = None  # the build folder of an earlier version

    @property
    def command(self) -> Path:
        return self.build / "tools/fftflow"

    @property
    def bench(self) -> Path:
        return self.build / "tools/bench/fftflow-bench"

    def helper(self, name: str) -> Path:
        return self.build / "tools/compare" / name

    @cached_property
    def gpu(self) -> str | None:
        call = [str(self.command), "devices", "--backend", "cuda", "--json"]
        lines = subprocess.run(call, capture_output=True, text=True).stdout.splitlines()
        devices = [each for each in map(json.loads, lines) if each.get("usable")]
        return next((each["name"] for each in devices if each["backend"] == "cuda"), None)

    @property
    def machine(self) -> str:
        return f"{CORES} cores, {self.gpu or 'no GPU'}"

    def sized(self, workload: Workload) -> Workload:
        return workload.shrunk() if self.quick else workload
