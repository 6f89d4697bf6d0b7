# SPDX-License-Identifier: LGPL-2.1-or-later
"""Puts each clip of a batch in a room of its own, anew at each step of training."""

from typing import Any

import fftflow
import numpy as np

RATE = 16000


def make_rooms(count: int, random: np.random.Generator) -> Any:
    """Stands in for measured responses: a direct sound, and noise that dies away in 0.2 to 1 s."""
    seconds = np.arange(RATE) / RATE
    decay = 10 ** (-3 * seconds / random.uniform(0.2, 1, (count, 1)))
    rooms = 0.03 * random.standard_normal((count, RATE)) * decay
    rooms[:, 0] = 1
    return rooms.astype(np.float32)


def reverberate(clips: Any, rooms: Any) -> Any:
    """Both are (batch, frames), from any one library. On a GPU, nothing here waits or leaves it."""
    wet = fftflow.convolve(clips, ir=rooms, tail="cut")
    gains = ((clips**2).sum(-1) / ((wet**2).sum(-1) + 1e-20)) ** 0.5
    return wet * gains[:, None]


def main() -> None:
    random = np.random.default_rng()
    rooms = make_rooms(32, random)
    for step in range(3):
        clips = random.standard_normal((8, 4 * RATE), np.float32)
        wet = reverberate(clips, rooms[random.choice(len(rooms), len(clips))])
        print(f"step {step}: {wet.shape}")


if __name__ == "__main__":
    main()
