# SPDX-License-Identifier: LGPL-2.1-or-later
"""CuPy and torch behind one interface. Arrays are (channels, frames), as suits both best."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from wav import RATE, Samples

STFT_SIZE, STFT_HOP = 1024, 256
MEL_SIZE, MEL_HOP, MEL_BANDS = 400, 160, 80

Array = Any  # on the device
Operation = Callable[[Array, slice], Array]  # takes some channels, and which ones they are


@dataclass(frozen=True)
class Peer:
    name: str
    case: str
    prepare: Callable[[Samples, int], Operation]  # takes the filters, and the signal's length


class Library(Protocol):
    """Uploads, computing and downloads each have a stream, so that they overlap."""

    def peers(self) -> list[Peer]: ...

    def pinned(self, shape: tuple[int, ...]) -> Samples: ...

    def to_device(self, values: Samples) -> Array: ...

    def to_host(self, values: Array) -> Samples: ...

    def upload(self, source: Samples, target: Array) -> Any:
        """Starts a copy, and gives an event for wait()."""

    def wait(self, event: Any) -> None:
        """Holds back later computing until the event."""

    def download(self, source: Array, target: Samples) -> Array:
        """Starts a copy after the computing so far. Keep the result until synchronize()."""

    def synchronize(self) -> None: ...


class CuPy:
    def __init__(self) -> None:
        import cupy
        import cupyx
        import cupyx.scipy.signal

        self.cupy, self.cupyx = cupy, cupyx
        self.up, self.down = (cupy.cuda.Stream(non_blocking=True) for _ in range(2))

    def peers(self) -> list[Peer]:
        return [self.convolver("fftconvolve"), self.convolver("oaconvolve")]

    def convolver(self, name: str) -> Peer:
        def prepare(taps: Samples, _: int) -> Operation:
            function, filters = getattr(self.cupyx.scipy.signal, name), self.to_device(taps)
            return lambda signal, rows: function(signal, filters[rows], axes=1)

        return Peer(f"cupy {name}", "array", prepare)

    def pinned(self, shape: tuple[int, ...]) -> Samples:
        return np.asarray(self.cupyx.empty_pinned(shape, np.float32))

    def to_device(self, values: Samples) -> Array:
        return self.cupy.asarray(values)

    def to_host(self, values: Array) -> Samples:
        return np.asarray(values.get())

    def upload(self, source: Samples, target: Array) -> Any:
        target.data.copy_from_host_async(source.ctypes.data, source.nbytes, self.up)
        return self.up.record()

    def wait(self, event: Any) -> None:
        self.cupy.cuda.get_current_stream().wait_event(event)

    def download(self, source: Array, target: Samples) -> Array:
        packed = self.cupy.ascontiguousarray(source, np.float32)
        self.down.wait_event(self.cupy.cuda.get_current_stream().record())
        packed.data.copy_to_host_async(target.ctypes.data, target.nbytes, self.down)
        return packed

    def synchronize(self) -> None:
        self.cupy.cuda.Device().synchronize()


class Torch:
    device = "cuda"

    def __init__(self) -> None:
        import torch

        self.torch = torch
        torch.set_grad_enabled(False)
        self.up, self.down = torch.cuda.Stream(), torch.cuda.Stream()

    def peers(self) -> list[Peer]:
        return [
            Peer("torchaudio fftconvolve", "array", self.fftconvolve),
            Peer("torch stft, istft", "stft", self.round_trip),
            Peer("torchaudio MelSpectrogram", "log-mel", self.log_mel),
        ]

    def fftconvolve(self, taps: Samples, frames: int) -> Operation:
        from torchaudio.functional import fftconvolve

        # It transforms at exactly the result's length, so pad the filters to make that a fast one.
        length = frames + taps.shape[1] - 1
        odd_parts = (3**threes * 5**fives for threes in range(4) for fives in range(3))
        fast = min(odd << ((length - 1) // odd).bit_length() for odd in odd_parts)
        filters = self.to_device(np.pad(taps, ((0, 0), (0, fast - length))))
        return lambda signal, rows: fftconvolve(signal, filters[rows])[:, :length]

    def round_trip(self, _: Samples, frames: int) -> Operation:
        window = self.torch.hann_window(STFT_SIZE, device=self.device)
        framing = {"n_fft": STFT_SIZE, "hop_length": STFT_HOP, "window": window}

        def operation(signal: Array, _: slice) -> Array:
            spectra = self.torch.stft(signal, **framing, pad_mode="constant", return_complex=True)
            # No gain stands between the two, since fftflow-bench has none.
            return self.torch.istft(spectra, **framing, length=frames)

        return operation

    def log_mel(self, _taps: Samples, _frames: int) -> Operation:
        from torchaudio.transforms import MelSpectrogram

        mel = MelSpectrogram(
            sample_rate=RATE,
            n_fft=MEL_SIZE,
            hop_length=MEL_HOP,
            n_mels=MEL_BANDS,
            pad_mode="constant",
            norm="slaney",
            mel_scale="slaney",
        ).to(self.device)
        # Bands are already the last axis in memory, so this order needs no copy.
        return lambda signal, _: mel(signal).transpose(1, 2).clamp_(min=1e-10).log10_().mul_(10)

    def pinned(self, shape: tuple[int, ...]) -> Samples:
        return np.asarray(self.torch.empty(shape, pin_memory=True).numpy())

    def to_device(self, values: Samples) -> Array:
        return self.torch.from_numpy(values).to(self.device)

    def to_host(self, values: Array) -> Samples:
        return np.asarray(values.cpu().numpy())

    def upload(self, source: Samples, target: Array) -> Any:
        with self.torch.cuda.stream(self.up):
            target.copy_(self.torch.from_numpy(source), non_blocking=True)
        return self.up.record_event()

    def wait(self, event: Any) -> None:
        self.torch.cuda.current_stream().wait_event(event)

    def download(self, source: Array, target: Samples) -> Array:
        packed = source.contiguous()
        self.down.wait_stream(self.torch.cuda.current_stream())
        with self.torch.cuda.stream(self.down):
            self.torch.from_numpy(target).copy_(packed, non_blocking=True)
        return packed

    def synchronize(self) -> None:
        self.torch.cuda.synchronize()
