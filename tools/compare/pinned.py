# SPDX-License-Identifier: LGPL-2.1-or-later
"""Drawn f32 convolutions from pinned memory to pinned memory, against the link's two-way copy."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial

import binding
import shapes
from results import Measurement, Ratio, Table, quotient
from setting import Setting
from shape_peers import Array, Torch
from shape_race import Heat, input_bytes, nothing_to_compare, recorded, stages_of, torch_on_gpu
from timing import NoResult
from wav import RATE

LEAST_SHARE = 0.9
PIECE_BYTES = 8 << 20


def copy_both_ways(torch: Torch, source: Array, target: Array, twin: Array) -> None:
    """As much comes down as goes up."""
    up, down = torch.xp.cuda.Stream(), torch.xp.cuda.Stream()
    length = twin.shape[1]
    for first in range(0, len(source), length):
        piece = slice(first, min(first + length, len(source)))
        with torch.xp.cuda.stream(up):
            twin[0, : piece.stop - first].copy_(source[piece], non_blocking=True)
        with torch.xp.cuda.stream(down):
            target[piece].copy_(twin[1, : piece.stop - first], non_blocking=True)


def race(heat: Heat, torch: Torch, device: binding.Device) -> list[Measurement]:
    shape = heat.shape
    us, link = Measurement("fftflow cuda", ours=True), Measurement("two-way copy")
    channels, frames = shape.result
    pinned = partial(torch.xp.empty, dtype=heat.signal.dtype, device="cpu", pin_memory=True)
    source, target = pinned((shape.frames, channels)), pinned((frames, channels))
    source.copy_(heat.signal.T)
    twin = torch.xp.empty((2, PIECE_BYTES // source.element_size()), dtype=source.dtype)
    copy = partial(copy_both_ways, torch, source.view(-1), target.view(-1), twin)
    stream = binding.Stream(0, binding.F32, channels, RATE, shape.iq)
    settings = binding.ChainSettings(stream, expected_frames=shape.frames)
    span = binding.Span(torch.address(source), shape.frames, torch.address(target), frames, True)
    with recorded(us), device.chain(settings, stages_of(shape, heat.weights)) as chain:
        job, reset = (
            partial(device.process, chain, span),
            partial(device.call, "chain_reset", chain),
        )
        # In turns, since the link's speed changes with the host's load. The first only warms up.
        turns = [
            [heat.speed(torch, each, reset) for each in (copy, job)]
            for _ in range(heat.repeats + 1)
        ]
        for measurement, *speeds in zip((link, us), *turns[1:], strict=True):
            measurement.summarise(speeds)
        heat.judge(us, torch, target.T)
    return [us, link]


def drawn(setting: Setting) -> Iterator[Table]:
    try:
        torch = torch_on_gpu(setting)
    except NoResult as reason:
        yield nothing_to_compare("pinned", "fftflow cuda", reason)
        return
    device = binding.Device(setting.build / "lib/libfftflow.so", "cuda")
    size = input_bytes(setting, "cuda")
    for drawn_shape in shapes.draw(setting.seed, setting.shape_count, size, setting.kinds):
        if drawn_shape.hop or drawn_shape.f64:
            continue
        shape = replace(drawn_shape, planar=False)
        us, link = race(Heat(shape, torch, setting.repeats), torch, device)
        share = Ratio("share of the two-way copy", quotient(us.value, link.value), LEAST_SHARE)
        yield Table("pinned", str(shape), "Gsample/s", [us, link], [share], asdict(shape))
