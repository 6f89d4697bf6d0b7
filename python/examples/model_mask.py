# SPDX-License-Identifier: LGPL-2.1-or-later
"""Cleans a recording with a mask that a model makes from its spectrum."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import fftflow

SIZE, HOP = 512, 128


def gate(magnitudes: Any) -> Any:
    """Stands in for a network: it keeps the bins that stand out from their frame."""
    power = magnitudes**2
    return power / (power + 10 * power.mean(-2)[..., None, :] + 1e-20)


def enhance(sound: Any, model: Callable[[Any], Any]) -> Any:
    """`sound` is (..., frames), from any library. The model takes and gives (..., bins, frames)."""
    spectrum = fftflow.stft(sound, fft_size=SIZE, hop=HOP)
    return fftflow.istft(spectrum * model(abs(spectrum)), hop=HOP, length=sound.shape[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()

    sound, rate = fftflow.read(arguments.input)
    fftflow.write(arguments.output, enhance(sound, gate), rate)


if __name__ == "__main__":
    main()
