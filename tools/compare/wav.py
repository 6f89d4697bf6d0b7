# SPDX-License-Identifier: LGPL-2.1-or-later
"""Float32 WAV files, without a copy of their samples."""

import struct
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]

RATE = 48000
HEADER_BYTES = 44


def write(
    path: Path, frames: int, channels: int, pieces: Iterable[Samples], rate: int = RATE
) -> None:
    frame_bytes = 4 * channels
    size = frames * frame_bytes
    form = struct.pack("<HHIIHH", 3, channels, rate, rate * frame_bytes, frame_bytes, 32)
    with path.open("wb") as file:
        file.write(struct.pack("<4sI8sI", b"RIFF", size + HEADER_BYTES - 8, b"WAVEfmt ", len(form)))
        file.write(form + struct.pack("<4sI", b"data", size))
        for piece in pieces:
            file.write(np.ascontiguousarray(piece).data)


def mapped(path: Path, channels: int, offset: int = 0, size: int | None = None) -> Samples:
    """Bare samples, shaped (frames, channels)."""
    rest = path.stat().st_size - offset
    frames = min(rest, size or rest) // (4 * channels)
    return np.memmap(path, "<f4", "r", offset, (frames, channels))


def read(path: Path) -> Samples:
    channels = 0
    with path.open("rb") as file:
        file.seek(12)
        while len(header := file.read(8)) == 8:
            name, size = struct.unpack("<4sI", header)
            if name == b"data" and channels:
                return mapped(path, channels, file.tell(), size)
            body = file.read(size + size % 2)
            if name == b"fmt ":
                channels = struct.unpack_from("<H", body, 2)[0]
    raise ValueError(f"{path} holds no samples")
