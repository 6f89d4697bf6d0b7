# SPDX-License-Identifier: LGPL-2.1-or-later
"""Denoising on the device, against an earlier build, whose result is also the reference."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import binding
from results import Measurement, Ratio, Table, quotient
from setting import Setting
from shape_peers import Array
from shape_race import Heat, nothing_to_compare, recorded, torch_on_gpu
from shapes import Shape
from timing import NoResult
from wav import RATE

TARGET = 3
# The reference is in f32 too, and a gain may turn on its rounding.
TOLERANCE = 1e-3
INPUT_BYTES = 800_000_000
SHAPE = Shape("mask", 64, 2048, 512)
STAGES: list[binding.Stage] = [
    ("stft", {"fft-size": SHAPE.length, "hop": SHAPE.hop}),
    ("denoise", {}),
    ("istft", {}),
]


def measure(heat: Heat, build: Path, measurement: Measurement, planar: bool) -> Array:
    """Gives the result, with a row for each channel."""
    shape, torch = heat.shape, heat.owner
    stream = binding.Stream(0, binding.F32, shape.channels, RATE)
    settings = binding.ChainSettings(stream, expected_frames=shape.frames)
    settings.pace = binding.PACE_RESIDENT
    settings.planar_input = settings.planar_output = planar
    signal = heat.signal if planar else torch.contiguous(heat.signal.T)
    result = torch.xp.zeros_like(signal)
    source, sink = torch.address(signal), torch.address(result)
    span = binding.Span(source, shape.frames, sink, shape.frames, last=True, on_device=True)
    with recorded(measurement):
        device = binding.Device(build / "lib/libfftflow.so", "cuda")
        with device.chain(settings, STAGES) as chain:
            reset = partial(device.call, "chain_reset", chain)
            measurement.summarise(heat.speeds(torch, partial(device.process, chain, span), reset))
            measurement.peak_mb = device.held_bytes(chain) / 1e6
    return result if planar else result.T


def against_baseline(setting: Setting) -> Iterator[Table]:
    if not setting.baseline:
        return
    try:
        torch = torch_on_gpu(setting)
    except NoResult as reason:
        yield nothing_to_compare("baseline-denoise", "this build", reason)
        return
    heat = Heat(SHAPE.sized(INPUT_BYTES // (100 if setting.quick else 1)), torch, setting.repeats)
    before = Measurement("baseline, interleaved")
    expected = measure(heat, setting.baseline, before, planar=False)
    table = Table("baseline-denoise", "64 channels at 2048/512", "Gsample/s", [before])
    for layout in ("planar", "interleaved"):
        now = Measurement(f"this build, {layout}", ours=True)
        result = measure(heat, setting.build, now, layout == "planar")
        if now.value:
            now.judge(float((result - expected).norm() / expected.norm()), TOLERANCE)
        table.measurements.append(now)
        ratio = quotient(now.value, before.value)
        table.ratios.append(Ratio(f"{layout}, times as fast as the baseline", ratio, TARGET))
    yield table
