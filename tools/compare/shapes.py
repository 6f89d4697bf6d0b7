# SPDX-License-Identifier: LGPL-2.1-or-later
"""Shapes of work, drawn from a seed so that no code can be tuned to them."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

Kind = Literal["convolve", "matrix", "stft", "mel", "mask", "psd"]
DRAWN_KINDS: tuple[Kind, ...] = ("convolve", "matrix", "stft", "convolve", "mel", "mask")

MOST_CHANNELS = 4096
TAPS = (16, 1 << 21)
MATRIX_SIDES = (4, 256)
FFT_SIZES = sorted(
    size
    for twos in range(17)
    for threes in range(11)
    for fives in range(7)
    if 64 <= (size := 2**twos * 3**threes * 5**fives) <= 65536
)
# An input is at least this many times as long as its filter or its frame.
LEAST_LENGTH = 20


@dataclass(frozen=True)
class Shape:
    kind: Kind
    channels: int
    length: int  # of the filter, or of a frame
    hop: int = 0
    iq: bool = False
    f64: bool = False
    planar: bool = False  # what fftflow is given; peers always get a row for each channel
    frames: int = 0

    @property
    def real_type(self) -> np.dtype[np.floating[Any]]:
        return np.dtype(np.float64 if self.f64 else np.float32)

    @property
    def sample_type(self) -> np.dtype[np.inexact[Any]]:
        return np.result_type(self.real_type, np.complex64) if self.iq else self.real_type

    @property
    def bins(self) -> int:
        return self.length if self.iq else self.length // 2 + 1

    @property
    def bands(self) -> int:
        return min(80, self.length // 4)

    @property
    def result(self) -> tuple[int, ...]:
        """The dimensions of the result: channels, frames, and any bins."""
        if self.kind in ("convolve", "matrix"):
            return self.channels, self.frames + self.length - 1
        if self.kind == "mask":
            return self.channels, self.frames
        rows = 1 if self.kind == "psd" else 1 + self.frames // self.hop
        return self.channels, rows, self.bands if self.kind == "mel" else self.bins

    def sized(self, input_bytes: int) -> "Shape":
        """With whole hops of about that much input; a matrix, being more work, gets half."""
        frame_bytes = self.channels * self.sample_type.itemsize * (1 + (self.kind == "matrix"))
        step = self.hop or 1
        return replace(self, frames=input_bytes // frame_bytes // step * step)

    def __str__(self) -> str:
        width = f"{self.channels}x{self.channels}" if self.kind == "matrix" else self.channels
        work = f"{self.length}/{self.hop}" if self.hop else f"{self.length} taps"
        kind = ("IQ " if self.iq else "") + ("f64" if self.f64 else "f32")
        return f"{self.kind} {width}, {work}, {kind}, {'planar' if self.planar else 'interleaved'}"


# The rows that the manual gives by name.
NAMED = [
    Shape("convolve", 64, 63, planar=True),
    Shape("convolve", 64, 1025, planar=True),
    Shape("convolve", 1024, 4096, planar=True),
    Shape("convolve", 64, 65536, planar=True),
    Shape("convolve", 64, 65536),
    Shape("matrix", 256, 256, planar=True),
    Shape("mask", 64, 1024, 256, planar=True),
    Shape("mel", 64, 400, 160, planar=True),
    Shape("psd", 64, 4096, 2048),
]


def log_uniform(chance: random.Random, low: float, high: float) -> int:
    return round(math.exp(chance.uniform(math.log(low), math.log(high))))


def draw_one(chance: random.Random, kind: Kind) -> Shape:
    channels = log_uniform(chance, *(MATRIX_SIDES if kind == "matrix" else (1, MOST_CHANNELS)))
    iq, f64, planar = (chance.random() < 0.5 for _ in range(3))
    if kind in ("convolve", "matrix"):
        return Shape(kind, channels, log_uniform(chance, *TAPS), 0, iq, f64, planar)
    wanted = log_uniform(chance, FFT_SIZES[0], FFT_SIZES[-1])
    size = min(FFT_SIZES, key=lambda each: abs(math.log(each / wanted)))
    # Hann windows that overlap by less than half cannot be undone well, and IQ has no mel scale.
    hop = log_uniform(chance, math.ceil(size / 8), size // 2 if kind == "mask" else size)
    return Shape(kind, channels, size, hop, iq and kind != "mel", f64, planar)


def fits(shape: Shape, input_bytes: int) -> bool:
    paths = shape.channels**2 if shape.kind == "matrix" else shape.channels
    filter_bytes = paths * shape.length * shape.sample_type.itemsize
    return shape.frames >= LEAST_LENGTH * shape.length and 2 * filter_bytes <= input_bytes


def draw(
    seed: int, count: int, input_bytes: int, kinds: Sequence[Kind] = DRAWN_KINDS
) -> Iterator[Shape]:
    """Takes the kinds in turn. A shape that is too large for the input is drawn again."""
    chance = random.Random(seed)
    for index in range(count):
        kind = kinds[index % len(kinds)]
        while not fits(shape := draw_one(chance, kind).sized(input_bytes), input_bytes):
            pass
        yield shape
