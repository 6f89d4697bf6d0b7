#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Synthesises the sound files beside this script."""

import math
import random
import struct
import wave
from pathlib import Path

RATE = 48000


def pluck(time: float, pitch: float) -> float:
    if time < 0:
        return 0
    return sum(
        math.sin(2 * math.pi * pitch * overtone * time) * math.exp(-12 * overtone * time) / overtone
        for overtone in range(1, 7)
    )


def plucks(pitches: list[float], start: float) -> list[float]:
    """One second of dry notes."""
    return [
        0.2 * sum(pluck(n / RATE - start - 0.3 * i, pitch) for i, pitch in enumerate(pitches))
        for n in range(RATE)
    ]


def hall(seed: int) -> list[float]:
    """The direct sound, and from 15 ms on noise that dies away within a second."""
    noise = random.Random(seed)
    taps = [0.03 * (2 * noise.random() - 1) * 10 ** (-3 * n / RATE) for n in range(RATE)]
    gap = int(0.015 * RATE)
    return [0.5] + [0.0] * (gap - 1) + taps[gap:]


def write(name: str, left: list[float], right: list[float]) -> None:
    frames = (
        struct.pack("<hh", round(32767 * a), round(32767 * b))
        for a, b in zip(left, right, strict=True)
    )
    with wave.open(str(Path(__file__).with_name(name)), "wb") as file:
        file.setnchannels(2)
        file.setsampwidth(2)
        file.setframerate(RATE)
        file.writeframes(b"".join(frames))


if __name__ == "__main__":
    write("in.wav", plucks([220, 330], 0), plucks([277.2, 440], 0.15))
    write("hall.wav", hall(1), hall(2))
