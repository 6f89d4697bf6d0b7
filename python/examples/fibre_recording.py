# SPDX-License-Identifier: LGPL-2.1-or-later
"""Decimates a fibre-optic recording in HDF5, of any length, in fixed memory."""

import argparse
from pathlib import Path

import fftflow
import h5py
import numpy as np

BLOCK_FRAMES = 8192


def decimate(source: h5py.Dataset, target: h5py.Group, rate: float, down: int) -> None:
    """`source` is (time, channels), as interrogators write it."""
    frames, channels = source.shape
    result = target.create_dataset("data", (-(-frames // down), channels), np.float32)
    written = 0
    with fftflow.Chain("resample", down=down, rate=rate, channels=channels, axis=0) as chain:
        result.attrs["rate"] = chain.output_rate
        for first in range(0, frames, BLOCK_FRAMES):
            # As floats, counts keep their scale: integers would be taken to span -1 to 1.
            part = chain.send(source[first : first + BLOCK_FRAMES].astype(np.float32))
            result[written : written + len(part)] = part
            written += len(part)
        result[written:] = chain.finish()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--dataset", default="Acquisition/Raw[0]/RawData")
    parser.add_argument("--rate", type=float, required=True, help="in Hz")
    parser.add_argument("--down", type=int, default=10)
    arguments = parser.parse_args()

    with h5py.File(arguments.input) as source, h5py.File(arguments.output, "x") as target:
        decimate(source[arguments.dataset], target, arguments.rate, arguments.down)


if __name__ == "__main__":
    main()
