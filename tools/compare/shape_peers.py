# SPDX-License-Identifier: LGPL-2.1-or-later
"""Each kind of shape as a careful user writes it in torch, CuPy or SciPy.

Signals are (channels, frames). What depends only on the filter is made before the clock starts.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from setting import CORES
from shape_reference import Values, hann
from shapes import Shape
from wav import RATE

Array = Any
Operation = Callable[[Array], Array]

# The lengths of overlap-save's blocks to try, in filters. Each is rounded up to a power of two.
BLOCK_FACTORS = (2, 4, 8)
SHORTEST_BLOCK = 1024


class Peer:
    """A library of arrays. Each kind of shape with a hop has the method of its name."""

    name: str
    xp: Any  # the functions that the libraries spell alike
    fft: Any

    def from_host(self, values: Values) -> Array:
        return self.xp.asarray(values)

    def to_host(self, values: Array) -> Values:
        return np.asarray(values)

    def noise(self, count: int, dtype: np.dtype[Any]) -> Array:
        return self.xp.random.default_rng(2).random(count, dtype) - 0.5

    def address(self, values: Array) -> int:
        return int(values.ctypes.data)

    def synchronize(self) -> None:
        pass

    def free_memory(self) -> None:
        pass

    def pad(self, signal: Array, before: int, after: int) -> Array:
        return self.xp.pad(signal, ((0, 0), (before, after)))

    def unfold(self, signal: Array, size: int, hop: int) -> Array:
        rows, step = signal.strides
        shape = (len(signal), (signal.shape[1] - size) // hop + 1, size)
        return self.xp.lib.stride_tricks.as_strided(signal, shape, (rows, hop * step, step))

    def contiguous(self, values: Array) -> Array:
        return self.xp.ascontiguousarray(values)

    def permute(self, values: Array, *order: int) -> Array:
        return values.transpose(order)

    def forward(self, shape: Shape, values: Array, size: int) -> Array:
        return (self.fft.fft if shape.iq else self.fft.rfft)(values, size)

    def inverse(self, shape: Shape, values: Array, size: int) -> Array:
        return (self.fft.ifft if shape.iq else self.fft.irfft)(values, size)

    def power(self, bins: Array) -> Array:
        return self.xp.abs(bins) ** 2

    def window(self, shape: Shape) -> Array:
        return self.from_host(hann(shape.length).astype(shape.real_type))

    def ways(self, shape: Shape, weights: Values) -> Iterator[Operation]:
        """The ways to do it, of which the fastest counts."""
        on_device = self.from_host(weights)
        if shape.hop:
            yield partial(getattr(self, shape.kind), shape, on_device, self.window(shape))
            return
        wanted = (max(SHORTEST_BLOCK, factor * shape.length) for factor in BLOCK_FACTORS)
        for block in sorted({1 << math.ceil(math.log2(each)) for each in wanted}):
            if shape.kind == "matrix":
                spectra = self.forward(shape, self.permute(on_device, 2, 1, 0), block)
                filters = self.contiguous(self.permute(spectra, 2, 0, 1))
            else:
                filters = self.contiguous(self.forward(shape, on_device.T, block))[:, None]
            yield partial(self.overlap_save, shape, filters, block)

    def overlap_save(self, shape: Shape, filters: Array, block: int, signal: Array) -> Array:
        overlap, length = shape.length - 1, shape.result[1]
        step = block - overlap
        padded = self.pad(signal, overlap, -length % step + overlap)
        spectra = self.forward(shape, self.unfold(padded, block, step), block)
        if shape.kind == "matrix":
            by_bin = self.contiguous(self.permute(spectra, 2, 0, 1))
            spectra = self.permute(filters @ by_bin, 1, 2, 0)
        else:
            spectra *= filters
        blocks = self.inverse(shape, spectra, block)[..., overlap:]
        return blocks.reshape(shape.channels, -1)[:, :length]

    def stft(self, shape: Shape, _: Array, window: Array, signal: Array) -> Array:
        size = shape.length
        padded = self.pad(signal, size // 2, size - size // 2)
        return self.forward(shape, self.unfold(padded, size, shape.hop) * window, size)

    def mel(self, shape: Shape, bank: Array, window: Array, signal: Array) -> Array:
        bands = self.power(self.stft(shape, bank, window, signal)) @ bank.T
        return 10 * self.xp.log10(bands.clip(1e-10))

    def overlap_add(self, frames: Array, hop: int) -> Array:
        channels, count, size = frames.shape
        parts = math.ceil(size / hop)
        total = self.xp.zeros((channels, count + parts, hop), dtype=frames.dtype)
        for part in range(parts):
            piece = frames[..., part * hop : (part + 1) * hop]
            total[:, part : part + count, : piece.shape[2]] += piece
        return total.reshape(channels, -1)

    def mask(self, shape: Shape, gains: Array, window: Array, signal: Array) -> Array:
        spectra = self.stft(shape, gains, window, signal)
        spectra *= gains
        frames = self.inverse(shape, spectra, shape.length)
        frames *= window
        squares = self.xp.broadcast_to(window * window, (1, *frames.shape[1:]))
        kept = slice(shape.length // 2, shape.length // 2 + shape.frames)
        total, overlap = (self.overlap_add(each, shape.hop)[:, kept] for each in (frames, squares))
        return total / overlap

    def psd(self, shape: Shape, _: Array, window: Array, signal: Array) -> Array:
        segments = self.unfold(signal, shape.length, shape.hop)
        segments = segments - segments.mean(2)[..., None]
        segments *= window
        density = self.power(self.forward(shape, segments, shape.length)).mean(1)
        if not shape.iq:
            density[:, 1 : (shape.length + 1) // 2] *= 2
        return density[:, None] / (RATE * (window * window).sum())


class SciPy(Peer):
    name = "scipy"

    def __init__(self) -> None:
        import scipy.fft

        self.xp, self.fft = np, scipy.fft

    def forward(self, shape: Shape, values: Array, size: int) -> Array:
        with self.fft.set_workers(CORES):
            return super().forward(shape, values, size)

    def inverse(self, shape: Shape, values: Array, size: int) -> Array:
        with self.fft.set_workers(CORES):
            return super().inverse(shape, values, size)


class CuPy(Peer):
    name = "cupy"

    def __init__(self) -> None:
        import cupy

        self.xp, self.fft = cupy, cupy.fft

    def to_host(self, values: Array) -> Values:
        return np.asarray(values.get())

    def address(self, values: Array) -> int:
        return int(values.data.ptr)

    def synchronize(self) -> None:
        self.xp.cuda.Device().synchronize()

    def free_memory(self) -> None:
        self.fft.config.get_plan_cache().clear()
        self.xp.get_default_memory_pool().free_all_blocks()


class Torch(Peer):
    name = "torch"

    def __init__(self, device: str) -> None:
        import torch

        self.xp, self.fft, self.device = torch, torch.fft, device
        torch.set_grad_enabled(False)
        torch.set_default_device(device)
        # TF32 would miss the accuracy that everyone else is held to.
        torch.set_float32_matmul_precision("highest")

    def to_host(self, values: Array) -> Values:
        return np.asarray(values.cpu().numpy())

    def noise(self, count: int, dtype: np.dtype[Any]) -> Array:
        self.xp.manual_seed(2)
        return self.xp.rand(count, dtype=getattr(self.xp, dtype.name)) - 0.5

    def address(self, values: Array) -> int:
        return int(values.data_ptr())

    def synchronize(self) -> None:
        if self.device == "cuda":
            self.xp.cuda.synchronize()

    def free_memory(self) -> None:
        self.xp.cuda.empty_cache()

    def pad(self, signal: Array, before: int, after: int) -> Array:
        return self.xp.nn.functional.pad(signal, (before, after))

    def unfold(self, signal: Array, size: int, hop: int) -> Array:
        return signal.unfold(1, size, hop)

    def contiguous(self, values: Array) -> Array:
        return values.contiguous()

    def permute(self, values: Array, *order: int) -> Array:
        return values.permute(order)

    def ways(self, shape: Shape, weights: Values) -> Iterator[Operation]:
        yield from super().ways(shape, weights)
        if shape.kind == "mask":
            yield partial(self.mask_by_istft, shape, self.from_host(weights), self.window(shape))

    def mask_by_istft(self, shape: Shape, gains: Array, window: Array, signal: Array) -> Array:
        spectra = self.stft(shape, gains, window, signal).mul_(gains).transpose(1, 2)
        framing = {"window": window, "length": shape.frames, "onesided": not shape.iq}
        return self.xp.istft(spectra, shape.length, shape.hop, **framing, return_complex=shape.iq)
