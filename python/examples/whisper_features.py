# SPDX-License-Identifier: LGPL-2.1-or-later
"""Saves Whisper's log-mel features for each sound file in a folder."""

import argparse
from pathlib import Path
from typing import Any

import fftflow
import numpy as np
from numpy.typing import NDArray

FRONT_END = "remix mono=true ! resample to=16000 ! stft fft-size=400 hop=160 pad=reflect ! mel"
SUFFIXES = {".wav", ".flac", ".ogg", ".opus", ".mp3"}


def features(path: Path, bands: int) -> NDArray[Any]:
    sound, rate = fftflow.read(path)
    decibels = fftflow.run(FRONT_END, np.atleast_2d(sound), rate=rate, mel=bands, values="db")
    levels = decibels[0, :, :-1] / 10  # Whisper drops the last frame, and takes log10
    scaled: NDArray[Any] = (np.maximum(levels, levels.max(initial=-10) - 8) + 4) / 4
    return scaled


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sounds", type=Path)
    parser.add_argument("output", type=Path, help="gets NAME.npy, shaped (bands, frames)")
    parser.add_argument("--bands", type=int, default=80, help="128 for large-v3")
    arguments = parser.parse_args()

    arguments.output.mkdir(parents=True, exist_ok=True)
    for path in sorted(arguments.sounds.iterdir()):
        if path.suffix.lower() in SUFFIXES:
            np.save(arguments.output / f"{path.name}.npy", features(path, arguments.bands))


if __name__ == "__main__":
    main()
