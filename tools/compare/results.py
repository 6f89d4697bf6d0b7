# SPDX-License-Identifier: LGPL-2.1-or-later
"""What a comparison finds: measurements, and ratios to hold against targets."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

# Relative L2 error. Ours is the documented accuracy; a peer need only be plainly right.
OUR_TOLERANCE = 1e-6
PEER_TOLERANCE = 1e-4

Status = Literal["ok", "absent", "unable", "cut off", "failed", "wrong"]


@dataclass
class Measurement:
    name: str
    ours: bool = False
    status: Status = "ok"
    median: float | None = None  # in the table's unit; the time limit, if cut off
    spread: float | None = None  # (largest - smallest) / median
    runs: int | None = None
    error: float | None = None
    peak_mb: float | None = None
    note: str = ""

    @property
    def value(self) -> float | None:
        """The median, if it may be compared."""
        return self.median if self.status == "ok" else None

    def summarise(self, values: Sequence[float]) -> None:
        self.median = statistics.median(values)
        self.runs = len(values)
        if self.runs > 1:
            self.spread = (max(values) - min(values)) / self.median

    def judge(self, error: float, tolerance: float | None = None) -> None:
        self.error = error
        if not error <= (tolerance or (OUR_TOLERANCE if self.ours else PEER_TOLERANCE)):
            self.status = "wrong"


@dataclass
class Ratio:
    name: str
    value: float | None
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self) -> bool | None:
        if self.value is None:
            return None
        if self.at_least is not None:
            return self.value >= self.at_least
        return None if self.at_most is None else self.value <= self.at_most


@dataclass
class Table:
    name: str
    title: str
    unit: str
    measurements: list[Measurement]
    ratios: list[Ratio] = field(default_factory=list)
    shape: dict[str, int | str] = field(default_factory=dict)


def quotient(above: float | None, below: float | None) -> float | None:
    return above / below if above and below else None


def ranked(measurements: Iterable[Measurement]) -> list[Measurement]:
    """Those with a right result, the smallest median first."""
    return sorted((each for each in measurements if each.value), key=lambda each: each.value or 0)
