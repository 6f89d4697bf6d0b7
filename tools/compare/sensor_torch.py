# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times torch for sensors.py: sensor_torch.py BANDS CHANNELS FRAMES REPEATS.

With 0 bands the job is the cross-spectra of all pairs, and otherwise a filter bank on IQ. It prints
input Gsample/s for each run of the fastest way, and that way's error on a short input.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import signal

TAPS_A_BAND = 16
SEGMENT = 1024

Way = Callable[[Any], Any]


def prototype(bands: int) -> NDArray[np.float64]:
    return np.asarray(signal.firwin(TAPS_A_BAND * bands, 1 / bands, window=("kaiser", 10.5)))


def by_product(weights: Any, x: Any) -> Any:
    blocks = x.view(-1, weights.shape[1]).unfold(0, TAPS_A_BAND, 1).mT
    return torch.fft.fft((blocks * weights).sum(1))


def by_einsum(weights: Any, x: Any) -> Any:
    blocks = torch.view_as_real(x).view(-1, weights.shape[1], 2).unfold(0, TAPS_A_BAND, 1)
    sums = torch.einsum("fmpt,tm->fmp", blocks, weights).contiguous()
    return torch.fft.fft(torch.view_as_complex(sums))


def by_slices(weights: Any, x: Any) -> Any:
    blocks = x.view(-1, weights.shape[1])
    frames = len(blocks) - TAPS_A_BAND + 1
    sums = blocks[:frames] * weights[0]
    for tap in range(1, TAPS_A_BAND):
        sums.addcmul_(blocks[tap : tap + frames], weights[tap])
    return torch.fft.fft(sums)


def all_pairs(x: Any) -> Any:
    segments = x.unfold(1, SEGMENT, SEGMENT // 2)
    window = torch.hann_window(SEGMENT, device=x.device)
    spectra = torch.fft.rfft((segments - segments.mean(2, keepdim=True)) * window)
    by_bin = spectra.permute(2, 0, 1).contiguous()
    return (by_bin.conj() @ by_bin.mT).permute(1, 2, 0)


def error(way: Way, x: Any, bands: int) -> float:
    short = x[..., : 64 * SEGMENT].contiguous()
    values = short.cpu().numpy().astype(complex if bands else float)
    if bands:
        tuned = values * np.exp(-2j * np.pi * (np.arange(len(values)) % bands) / bands)
        expected = signal.fftconvolve(tuned, prototype(bands), "valid")[::bands]
        found = way(short)[:, 1]
    else:
        segments = signal.stft(values[:2], nperseg=SEGMENT, detrend="constant", boundary=None)[2]
        expected = (segments[0].conj() * segments[1]).sum(1) * (SEGMENT / 2) ** 2
        found = way(short)[0, 1]
    return float(np.linalg.norm(found.cpu().numpy() - expected) / np.linalg.norm(expected))


def speeds_of(way: Way, x: Any, repeats: int) -> list[float]:
    speeds = []
    for _turn in range(repeats + 1):
        start = time.perf_counter()
        way(x)
        torch.cuda.synchronize()
        speeds.append(x.numel() / (time.perf_counter() - start) / 1e9)
    return speeds[1:]


def main(bands: int, channels: int, frames: int, repeats: int) -> None:
    torch.backends.cuda.matmul.allow_tf32 = False
    ways: list[Way] = [all_pairs]
    if bands:
        x = torch.randn(frames // bands * bands, dtype=torch.complex64, device="cuda")
        weights = torch.from_numpy(prototype(bands)).float().cuda().view(TAPS_A_BAND, bands)
        ways = [partial(way, weights) for way in (by_product, by_einsum, by_slices)]
    else:
        x = torch.randn(channels, frames, device="cuda")
    timed = [(speeds_of(way, x, repeats), way) for way in ways]
    speeds, fastest = max(timed, key=lambda each: statistics.median(each[0]))
    print(json.dumps({"speeds": speeds, "error": error(fastest, x, bands)}))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
