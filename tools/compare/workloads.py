# SPDX-License-Identifier: LGPL-2.1-or-later
"""The jobs that are compared, and their input files."""

import math
import shutil
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import wav
from wav import RATE, Samples

# Signals repeat, which is quick to make. The period is prime, so no block size lines up with it.
PERIOD = 100_003


@dataclass(frozen=True)
class Workload:
    channels: int
    frames: int
    taps: int
    matrix: bool = False  # every input feeds every output, not only its own
    files: int = 1

    @property
    def paths(self) -> list[tuple[int, int]]:
        """The input and output of each channel of the filter."""
        every = range(self.channels)
        return [(i, o) for i in every for o in every if self.matrix or i == o]

    def shrunk(self) -> "Workload":
        """The same kind of job, small enough to try the tools on."""
        return replace(
            self,
            channels=min(self.channels, 3),
            frames=min(self.frames, RATE // 2),
            taps=min(self.taps, 1000),
            files=min(self.files, 3),
        )

    def __str__(self) -> str:
        files = f"{self.files} files of " if self.files > 1 else ""
        shape = f"{self.channels}x{self.channels} matrix" if self.matrix else f"{self.channels} ch"
        return f"{files}{shape}, {self.frames / RATE:g} s, {self.taps} taps"


WORKLOADS = {
    "array": Workload(64, 60 * RATE, 65536),
    "stereo": Workload(2, 600 * RATE, 144000),
    "matrix": Workload(32, 60 * RATE, 65536, matrix=True),
    "clip": Workload(2, RATE, 144000),
    "many": Workload(2, 10 * RATE, 144000, files=1000),
}


def noise(rows: int, columns: int, seed: int, level: float = 0.1) -> Samples:
    """Uniform white noise whose RMS is `level`."""
    values = np.random.default_rng(seed).random((rows, columns), dtype=np.float32)
    values -= 0.5
    values *= level * math.sqrt(12)
    return values


def make_filter(workload: Workload) -> Samples:
    """Shaped (taps, paths). It keeps the signal's level, so that no peer clips."""
    terms = workload.taps * (workload.channels if workload.matrix else 1)
    return noise(workload.taps, len(workload.paths), seed=1, level=terms**-0.5)


def repeated(period: Samples, start: int, frames: int) -> Iterator[Samples]:
    while frames:
        piece = period[start : start + frames]
        yield piece
        start, frames = 0, frames - len(piece)


@dataclass(frozen=True)
class Job:
    """A workload's files. Each output goes in `out`, under its input's name."""

    workload: Workload
    folder: Path
    taps: Samples

    @property
    def ir(self) -> Path:
        return self.folder / "ir.wav"

    @property
    def out(self) -> Path:
        return self.folder / "out"

    @property
    def names(self) -> list[str]:
        return [f"{index}.wav" for index in range(self.workload.files)]

    def clear_outputs(self) -> None:
        shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir()


@contextmanager
def prepared(workload: Workload, parent: Path) -> Iterator[Job]:
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        job = Job(workload, Path(folder), make_filter(workload))
        wav.write(job.ir, workload.taps, len(workload.paths), [job.taps])
        period = noise(PERIOD, workload.channels, seed=2)

        def write_input(index: int, name: str) -> None:
            pieces = repeated(period, index % PERIOD, workload.frames)
            wav.write(job.folder / name, workload.frames, workload.channels, pieces)

        with ThreadPoolExecutor() as pool:
            list(pool.map(write_input, range(workload.files), job.names))
        yield job
