# SPDX-License-Identifier: LGPL-2.1-or-later
"""Where an array lives, and what its own library does for us there.

Arrays in host memory are all handled as NumPy's. None of the other libraries is imported: whoever
has one of their arrays has done that.
"""

import contextlib
import functools
import math
import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

Array = Any
# It takes its input and its output, both exported, and the stream to order itself on.
Work = Callable[[object, object, int | None], None]

DLPACK_CUDA = 2
DLPACK_NO_WAIT = -1


@functools.cache
def dtype_name(dtype: object) -> str:
    return str(dtype).removeprefix("torch.")


class Place:
    """Host memory. `restore` turns a result into the caller's kind of array."""

    backend: str | None = None  # that owns the memory
    index = 0
    xp: Any = np

    def __init__(self, restore: Callable[[Array], Array] = lambda result: result) -> None:
        self.restore = restore

    @property
    def stream(self) -> int | None:
        """The one that is current on the device."""
        return None

    def is_same(self, other: "Place") -> bool:
        return type(self) is type(other) and self.index == other.index

    def current(self) -> contextlib.AbstractContextManager[object]:
        """What the library needs around work on this device."""
        return contextlib.nullcontext()

    def strides(self, x: Array) -> Sequence[float]:
        """In elements."""
        size = x.itemsize
        return [stride / size for stride in x.strides]

    def copy(self, x: Array) -> Array:
        """In C order."""
        return x.copy(order="C")

    def dense(self, x: Array) -> Array:
        return self.xp.ascontiguousarray(x)

    def convert(self, x: Array, dtype: str) -> Array:
        return x.astype(dtype)

    def empty(self, shape: tuple[int, ...], dtype: str) -> Array:
        return self.xp.empty(shape, dtype)

    def zeros(self, shape: tuple[int, ...], dtype: str) -> Array:
        return self.xp.zeros(shape, dtype)

    def export(self, x: Array) -> object:
        """A buffer or a DLPack capsule, ready for work that is ordered on `stream`."""
        return x

    def fill(self, output: Array, x: Array, work: Work, lent: list[object]) -> Array:
        """Gives `output` once `work` on it is queued. That also reads `x`, and what was `lent`."""
        work(self.export(x), self.export(output), self.stream)
        return output

    def to_host(self, x: Array) -> Array:
        return np.asarray(x)


HOST = Place()


class TorchPlace(Place):
    backend = "cuda"

    def __init__(self, torch: Any, device: Any) -> None:
        super().__init__()
        self.xp, self.device, self.index = torch, device, device.index

    @property
    def stream(self) -> int:
        return int(self.xp.cuda.current_stream(self.index).cuda_stream)

    def strides(self, x: Array) -> Sequence[float]:
        return tuple(x.stride())

    def copy(self, x: Array) -> Array:
        return x.clone(memory_format=self.xp.contiguous_format)

    def dense(self, x: Array) -> Array:
        return x.contiguous()

    def convert(self, x: Array, dtype: str) -> Array:
        return x.to(getattr(self.xp, dtype))

    def empty(self, shape: tuple[int, ...], dtype: str) -> Array:
        return self.xp.empty(shape, dtype=getattr(self.xp, dtype), device=self.device)

    def zeros(self, shape: tuple[int, ...], dtype: str) -> Array:
        return self.empty(shape, dtype).zero_()

    def export(self, x: Array) -> object:
        # Tensor.__dlpack__ refuses a tensor that is not on the current device.
        return self.xp.utils.dlpack.to_dlpack(x)

    def to_host(self, x: Array) -> Array:
        return x.cpu().numpy()


class CupyPlace(Place):
    backend = "cuda"

    def __init__(self, cupy: Any, device: Any) -> None:
        super().__init__()
        self.xp, self.index = cupy, device.id

    @property
    def stream(self) -> int:
        return int(self.xp.cuda.get_current_stream(self.index).ptr)

    def current(self) -> contextlib.AbstractContextManager[object]:
        device: contextlib.AbstractContextManager[object] = self.xp.cuda.Device(self.index)
        return device

    def export(self, x: Array) -> object:
        return x.__dlpack__(stream=DLPACK_NO_WAIT)

    def to_host(self, x: Array) -> Array:
        return x.get()


class _Handover(NamedTuple):
    """A DLPack producer. JAX names one of its streams, and orders the array after what is there."""

    gpu: int
    export: Callable[[int], object]

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_CUDA, self.gpu

    def __dlpack__(self, stream: int, **_: object) -> object:
        return self.export(stream)


@functools.cache
def _jax_stream(jax: Any, device: Any) -> int:
    streams: list[int] = []

    def export(stream: int) -> object:
        streams.append(stream)
        return jax.numpy.zeros(1, device=device).__dlpack__(stream=stream)

    jax.dlpack.from_dlpack(_Handover(device.local_hardware_id, export))
    return streams[0]


@functools.cache
def _keeper(process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, f"fftflow-{process}")


def _hold_until_ready(witness: Array, held: list[object]) -> None:
    witness.block_until_ready()
    held.clear()


class JaxPlace(Place):
    """JAX has no current stream, and would reuse memory that we still read. So that is held."""

    backend = "cuda"

    def __init__(self, jax: Any, device: Any) -> None:
        super().__init__()
        self.jax, self.xp, self.device = jax, jax.numpy, device
        self.index = device.local_hardware_id

    @property
    def stream(self) -> int:
        return _jax_stream(self.jax, self.device)

    def strides(self, x: Array) -> Sequence[float]:
        return [math.prod(x.shape[axis + 1 :]) for axis in range(x.ndim)]

    def copy(self, x: Array) -> Array:
        return x

    def dense(self, x: Array) -> Array:
        return x

    def empty(self, shape: tuple[int, ...], dtype: str) -> Array:
        return self.xp.zeros(shape, dtype, device=self.device)

    zeros = empty

    def export(self, x: Array) -> object:
        return x.__dlpack__(stream=self.stream)

    def fill(self, output: Array, x: Array, work: Work, lent: list[object]) -> Array:
        held = list(lent)
        # An empty array has no memory to hand over, and is ready at once.
        handed = output if output.size else self.empty((1,), "float32")

        def export(stream: int) -> object:
            held.extend(each.__dlpack__(stream=stream) for each in (x, output))
            work(held[-2], held[-1], stream)
            return handed.__dlpack__(stream=stream)

        result = self.jax.dlpack.from_dlpack(_Handover(self.index, export))
        # The caller may delete its own array before that is ready.
        _keeper(os.getpid()).submit(_hold_until_ready, self.jax.dlpack.from_dlpack(result), held)
        return result if output.size else output


def _locate_torch(torch: Any, x: Array, name: str) -> tuple[Place, Array]:
    if x.requires_grad:
        if torch.is_grad_enabled():
            raise ValueError(
                f"{name} requires grad, and fftflow computes no gradients: "
                f"pass {name}.detach(), or call it under torch.no_grad()"
            )
        x = x.detach()
    if x.layout != torch.strided or x.is_nested or x.is_quantized:
        raise TypeError(f"{name} must be a plain, dense tensor")
    x = x.resolve_conj().resolve_neg()
    if x.dtype == torch.bfloat16:
        x = x.float()
    if x.is_cuda:
        return TorchPlace(torch, x.device), x
    if x.device.type != "cpu":
        raise ValueError(f"{name} is on {x.device}, and must be on the CPU or a CUDA device")
    return Place(torch.from_numpy), x.numpy()


def _locate_cupy(cupy: Any, x: Array, name: str) -> tuple[Place, Array]:
    place = CupyPlace(cupy, x.device)
    # DLPack has no way to give other strides.
    if any(stride < 0 or stride % x.itemsize for stride in x.strides):
        with place.current():
            x = place.copy(x)
    return place, x


def _locate_jax(jax: Any, x: Array, name: str) -> tuple[Place, Array]:
    if isinstance(x, jax.core.Tracer):
        raise TypeError(f"{name} is being traced: call fftflow outside jax.jit, grad and vmap")
    device, *others = x.devices()
    if others:
        raise ValueError(f"{name} is spread over several devices")
    if dtype_name(x.dtype) == "bfloat16":
        x = x.astype("float32")
    if device.platform == "gpu":
        return JaxPlace(jax, device), x
    return Place(lambda result: jax.device_put(result, device)), np.asarray(x)


# By module: the name of its type of array, and how to find where one is.
LIBRARIES: dict[str, tuple[str, Callable[[Any, Array, str], tuple[Place, Array]]]] = {
    "torch": ("Tensor", _locate_torch),
    "cupy": ("ndarray", _locate_cupy),
    "jax": ("Array", _locate_jax),
}


def locate(x: object, name: str) -> tuple[Place, Array]:
    """The place of an argument, and the argument as an array of that place."""
    if type(x) is not np.ndarray:
        for module_name, (type_name, locate_in) in LIBRARIES.items():
            module = sys.modules.get(module_name)
            if isinstance(x, getattr(module, type_name, ())):
                return locate_in(module, x, name)
        if np.ma.is_masked(x):
            raise ValueError(f"{name} has masked values: fill them first")
    try:
        array = np.asarray(x)
    except ValueError as error:
        if not isinstance(x, list | tuple):
            raise
        raise ValueError(f"the rows of {name} differ in length: pad them to one") from error
    if array.dtype.kind not in "biufc":
        raise TypeError(f"{name} must be an array of numbers, not {type(x).__name__} {array.dtype}")
    size = array.itemsize
    if not (array.dtype.isnative and array.flags.aligned) or (
        array.dtype.kind == "c" and any(stride % size for stride in array.strides)
    ):
        array = array.astype(array.dtype.newbyteorder("="))
    return HOST, array
