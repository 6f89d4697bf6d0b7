# SPDX-License-Identifier: LGPL-2.1-or-later
"""Float64 references at sampled positions. Each gives a result's relative L2 error."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wav import RATE, Samples

POSITIONS = 64


def positions(frames: int, channels: int) -> list[tuple[int, int]]:
    """Frames and channels to look at: both ends, and random ones between."""
    random = np.random.default_rng(3)
    between = [
        (int(random.integers(frames)), index * channels // POSITIONS) for index in range(POSITIONS)
    ]
    return [(0, 0), (frames - 1, channels - 1), *between]


def relative_error(actual: ArrayLike, expected: ArrayLike) -> float:
    wanted = np.asarray(expected, np.float64)
    return math.sqrt(np.sum((np.asarray(actual) - wanted) ** 2) / np.sum(wanted**2))


class Convolution:
    """Direct sums. Arrays are (frames, channels); a matrix has inputs x outputs filters."""

    def __init__(self, signal: Samples, taps: Samples) -> None:
        self.input_frames, inputs = signal.shape
        self.channels = inputs if taps.shape[1] == inputs else taps.shape[1] // inputs
        self.frames = self.input_frames + len(taps) - 1
        self.positions = positions(self.frames, self.channels)
        self.positions += positions(self.input_frames, self.channels)[1:2]
        self.values = [self.direct_sum(signal, taps, *each) for each in self.positions]

    def direct_sum(self, signal: Samples, taps: Samples, frame: int, channel: int) -> float:
        first, last = max(0, frame - len(taps) + 1), min(frame, len(signal) - 1)
        past, weights = signal[first : last + 1], taps[frame - last : frame - first + 1][::-1]
        if taps.shape[1] == signal.shape[1]:
            past, weights = past[:, channel], weights[:, channel]
        else:
            weights = weights[:, channel :: self.channels]
        return float(np.sum(past.astype(np.float64) * weights))

    def error(self, result: Samples, tail: bool = True) -> float:
        frames = self.frames if tail else self.input_frames
        if result.shape != (frames, self.channels):
            raise ValueError(f"the result is shaped {result.shape}, not {(frames, self.channels)}")
        pairs = zip(self.positions, self.values, strict=True)
        actual, expected = zip(*((result[at], y) for at, y in pairs if at[0] < frames), strict=True)
        return relative_error(actual, expected)


def round_trip_error(signal: Samples, result: Samples) -> float:
    if result.shape != signal.shape:
        raise ValueError(f"the result is shaped {result.shape}, not {signal.shape}")
    where = positions(*signal.shape)
    return relative_error([result[at] for at in where], [signal[at] for at in where])


def mel_bank(size: int, bands: int) -> NDArray[np.float64]:
    """Slaney's, shaped (bands, bins): linear up to 1 kHz, which is 15 mel, and then logarithmic."""
    step = math.log(6.4) / 27
    mels = np.linspace(0, 15 + math.log(RATE / 2 / 1000) / step, bands + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * step))
    bins = np.fft.rfftfreq(size, 1 / RATE)
    corners = (edges[band : band + 3] for band in range(bands))
    return np.array([np.interp(bins, hz, [0, 2 / (hz[2] - hz[0]), 0]) for hz in corners])


def log_mel_error(signal: Samples, size: int, hop: int, bands: int, result: Samples) -> float:
    """The result is in dB, shaped (frames, channels, bands). Its error is taken on the power."""
    shape = (1 + len(signal) // hop, signal.shape[1], bands)
    if result.shape != shape:
        raise ValueError(f"the result is shaped {result.shape}, not {shape}")
    window = np.hanning(size + 1)[:-1]
    bank = mel_bank(size, bands)
    actual, expected = [], []
    for frame, channel in positions(*shape[:2]):
        times = frame * hop - size // 2 + np.arange(size)
        inside = (times >= 0) & (times < len(signal))
        samples = signal[times % len(signal), channel] * inside
        expected.append(np.maximum(bank @ np.abs(np.fft.rfft(samples * window)) ** 2, 1e-10))
        actual.append(10 ** (result[frame, channel].astype(np.float64) / 10))
    return relative_error(actual, expected)
