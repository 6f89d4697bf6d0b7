# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times a peer for resampling.py: resample_peers.py NAME FROM TO CHANNELS FRAMES REPEATS.

It prints input Gsample/s for each run, and the error of a tone well inside the pass band.
"""

import ctypes
import json
import sys
import time
from collections.abc import Callable

import numpy as np

from wav import Samples
from workloads import noise

# A peer takes (frames, channels), and gives a call to time and one that fetches its result.
Prepared = tuple[Callable[[], None], Callable[[], Samples]]

SOXR_HQ = 4  # 20 bits, which is 120 dB
SOXR_PIECE = 1 << 14  # samples in a call, so that its buffers stay in the cache


class SoxrQuality(ctypes.Structure):
    _fields_ = (
        ("precision", ctypes.c_double),
        ("phase_response", ctypes.c_double),
        ("passband_end", ctypes.c_double),
        ("stopband_begin", ctypes.c_double),
        ("e", ctypes.c_void_p),
        ("flags", ctypes.c_ulong),
    )


def soxr(signal: Samples, old: int, new: int) -> Prepared:
    library = ctypes.CDLL("libsoxr.so.0")
    pointer, size, double = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_double
    library.soxr_quality_spec.restype = SoxrQuality
    library.soxr_create.restype = pointer
    library.soxr_create.argtypes = [double, double, ctypes.c_uint, *[pointer] * 4]
    library.soxr_process.argtypes = [pointer, pointer, size, pointer, pointer, size, pointer]
    library.soxr_delete.argtypes = [pointer]
    quality = library.soxr_quality_spec(ctypes.c_ulong(SOXR_HQ), ctypes.c_ulong(0))
    quality.passband_end = 0.9
    frames, channels = signal.shape
    result = np.zeros((frames * new // old, channels), np.float32)
    piece = max(1024, SOXR_PIECE // channels)

    def call() -> None:
        state = library.soxr_create(old, new, channels, None, None, ctypes.byref(quality), None)
        source, sink, stride = signal.ctypes.data, result.ctypes.data, signal.strides[0]
        made, done = size(), 0
        for first in range(0, frames + piece, piece):
            count = max(0, min(piece, frames - first))
            start = source + first * stride if count else None
            room = len(result) - done
            library.soxr_process(
                state, start, count, None, sink + done * stride, room, ctypes.byref(made)
            )
            done += made.value
        library.soxr_delete(state)

    return call, lambda: result


def torchaudio(signal: Samples, old: int, new: int) -> Prepared:
    import torch
    from torchaudio.transforms import Resample

    torch.backends.cudnn.allow_tf32 = False
    rows = torch.from_numpy(signal).cuda().T.contiguous()
    resample = Resample(old, new).cuda()

    def call() -> None:
        resample(rows)
        torch.cuda.synchronize()

    return call, lambda: np.asarray(resample(rows).T.cpu().numpy())


PEERS = {"libsoxr": soxr, "torchaudio": torchaudio}


def tone(frames: int, hertz: float, rate: int) -> Samples:
    return np.sin(2 * np.pi * hertz / rate * np.arange(frames)).astype(np.float32)[:, None]


def tone_error(name: str, old: int, new: int) -> float:
    hertz = min(old, new) / 7
    call, fetch = PEERS[name](tone(old, hertz, old), old, new)
    call()
    middle = slice(new // 4, new * 3 // 4)
    ideal = tone(new, hertz, new)[middle]
    return float(np.linalg.norm(fetch()[middle] - ideal) / np.linalg.norm(ideal))


def main(name: str, old: int, new: int, channels: int, frames: int, repeats: int) -> None:
    call, _ = PEERS[name](noise(frames, channels, seed=2), old, new)
    speeds = []
    for _turn in range(repeats + 1):
        start = time.perf_counter()
        call()
        speeds.append(frames * channels / (time.perf_counter() - start) / 1e9)
    print(json.dumps({"speeds": speeds[1:], "error": tone_error(name, old, new)}))


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
