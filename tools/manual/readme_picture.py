#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Draws docs/spectrogram.png from a synthesised signal. Its argument is the fftflow command."""

import math
import random
import struct
import subprocess
import sys
from pathlib import Path

RATE = 16000
SECONDS = 8
ROOT = Path(__file__).resolve().parents[2]


def note(time: float, pitch: float) -> float:
    """A struck tone whose vibrato grows."""
    if not 0 <= time < 2.5:
        return 0
    phase = 2 * math.pi * pitch * (time + 0.0007 * time * math.sin(2 * math.pi * 5.5 * time))
    overtones = range(1, int(0.45 * RATE / pitch))
    return min(1, 200 * time) * sum(
        math.sin(k * phase) * math.exp(-(3 + 0.3 * k) * time) / k for k in overtones
    )


def sweep(time: float) -> float:
    if not 0 <= time < 3:
        return 0
    phase = 2 * math.pi * 60 / 1.55 * math.exp(1.55 * time)
    return min(1, 10 * time, 10 * (3 - time)) * math.sin(phase)


def main() -> None:
    noise = random.Random(1)
    samples = [
        0.25 * sum(note(t - 0.3 - 0.8 * i, p) for i, p in enumerate((262, 330, 392, 523, 659)))
        + 0.3 * sweep(t - 4.7)
        + noise.gauss(0, 0.0006)
        for t in (n / RATE for n in range(SECONDS * RATE))
    ]
    flags = f"--raw f32le --rate {RATE} --axis mel --width 700 --height 260 --range 80".split()
    title = ["--title", "Five notes and a sweep"]
    call = [sys.argv[1], "spectrogram", *flags, *title, "-", str(ROOT / "docs/spectrogram.png")]
    subprocess.run(call, input=struct.pack(f"<{len(samples)}f", *samples), check=True)


if __name__ == "__main__":
    main()
