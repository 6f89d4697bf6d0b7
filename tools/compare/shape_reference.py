# SPDX-License-Identifier: LGPL-2.1-or-later
"""A shape's filters or gains, and its right answer in float64 at sampled places."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reference import mel_bank
from shapes import Shape
from wav import RATE

Values = NDArray[Any]
Index = tuple[int | slice, ...]
Reader = Callable[[Index], Values]  # brings a part of a (channels, frames, ...) array to the host

PLACES = 8
RUN = 16  # samples at each place


def hann(size: int) -> NDArray[np.float64]:
    return np.asarray(np.sin(np.pi * np.arange(size) / size) ** 2)


def make_weights(shape: Shape) -> Values:
    """Taps as (taps, channels) or (taps, inputs, outputs), gains for each bin, or mel bands."""
    random = np.random.default_rng(1)
    if shape.kind == "mel":
        return mel_bank(shape.length, shape.bands).astype(shape.real_type)
    if not shape.hop:
        sides = (shape.channels,) * (2 if shape.kind == "matrix" else 1)
        return random.random((shape.length, *sides), shape.real_type) - 0.5
    return random.random(shape.bins, shape.real_type)


class Reference:
    """Both ends of the result, and random places between."""

    def __init__(self, shape: Shape, signal: Reader, weights: Values) -> None:
        self.shape, self.signal, self.weights = shape, signal, weights
        self.window = hann(shape.length)
        channels, frames = shape.result[:2]
        run = RUN if len(shape.result) == 2 else 1
        random = np.random.default_rng(3)
        places = [(0, 0), (channels - 1, frames - run)]
        for _ in range(0 if shape.kind == "psd" else PLACES - 2):
            places.append((int(random.integers(channels)), int(random.integers(frames - run))))
        self.places = [(channel, slice(frame, frame + run)) for channel, frame in places]
        self.values = np.array([getattr(self, shape.kind)(*place) for place in places])

    def error(self, result: Reader) -> float:
        """The relative L2 error; for dB, that of the dB."""
        actual = np.array([result(place) for place in self.places]).reshape(self.values.shape)
        return float(np.linalg.norm(actual - self.values) / np.linalg.norm(self.values))

    def samples(self, channels: int | slice, start: int, count: int) -> Values:
        """Zero past the ends."""
        first, end = max(0, start), min(self.shape.frames, start + count)
        inside = self.signal((channels, slice(first, end)))
        padded = np.zeros((*inside.shape[:-1], count), complex if self.shape.iq else float)
        padded[..., first - start : end - start] = inside
        return padded

    def direct_sums(self, inputs: slice, taps: Values, frame: int) -> Values:
        length = self.shape.length
        past = self.samples(inputs, frame - length + 1, length + RUN - 1)
        backward = np.ascontiguousarray(taps[::-1].T, float)
        return np.array([np.sum(past[:, at : at + length] * backward) for at in range(RUN)])

    def convolve(self, channel: int, frame: int) -> Values:
        own = slice(channel, channel + 1)
        return self.direct_sums(own, self.weights[:, own], frame)

    def matrix(self, channel: int, frame: int) -> Values:
        return self.direct_sums(slice(None), self.weights[:, :, channel], frame)

    def transform(self, segments: Values) -> Values:
        return np.fft.fft(segments * self.window)[..., : self.shape.bins]

    def stft(self, channel: int, frame: int) -> Values:
        size = self.shape.length
        return self.transform(self.samples(channel, frame * self.shape.hop - size // 2, size))

    def mel(self, channel: int, frame: int) -> Values:
        power = self.weights @ np.abs(self.stft(channel, frame)) ** 2
        return np.asarray(10 * np.log10(np.maximum(power, 1e-10)))

    def mask(self, channel: int, start: int) -> Values:
        size, hop = self.shape.length, self.shape.hop
        invert = np.fft.ifft if self.shape.iq else np.fft.irfft
        total, overlap = np.zeros(RUN, complex), np.zeros(RUN)
        last = min(self.shape.frames, start + RUN + size // 2) // hop
        for frame in range(max(0, (start - size // 2) // hop), last + 1):
            at = start + np.arange(RUN) - (frame * hop - size // 2)
            window = self.window[at % size] * ((at >= 0) & (at < size))
            total += invert(self.stft(channel, frame) * self.weights, size)[at % size] * window
            overlap += window**2
        return np.asarray(total / overlap)

    def psd(self, channel: int, _: int) -> Values:
        from scipy.signal import welch

        size, whole = self.shape.length, self.samples(channel, 0, self.shape.frames)
        return np.asarray(welch(whole, RATE, nperseg=size, noverlap=size - self.shape.hop)[1])
