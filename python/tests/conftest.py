# SPDX-License-Identifier: LGPL-2.1-or-later
"""The `kind` fixture puts a test through each kind of array. One that is not here is skipped."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import fftflow
import numpy as np
import pytest
from fftflow import _places

# librosa compiles much that is not used here.
os.environ.setdefault("NUMBA_OPT", "0")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("JAX_ENABLE_X64", "true")


class Kind(NamedTuple):
    name: str
    put: Callable
    get: Callable
    on_device: bool = False


class Resident(np.ndarray):
    """Stands for an array on the device of the back end "test", which needs no GPU."""


class ResidentPlace(_places.Place):
    backend = "test"
    stream = 0

    def empty(self, shape, dtype):
        return np.full(shape, np.nan, dtype).view(Resident)


def resident_kind():
    folder = os.environ.get("FFTFLOW_MODULE_DIR")
    if not folder or not Path(folder, "fftflow-test.so").exists():
        pytest.skip("FFTFLOW_MODULE_DIR has no test back end")
    _places.LIBRARIES[__name__] = (
        "Resident",
        lambda module, x, name: (ResidentPlace(lambda y: y.view(Resident)), x),
    )
    assert sys.modules[__name__].Resident is Resident
    return Kind("resident", lambda x: np.array(x).view(Resident), np.asarray, True)


def torch_kind(device):
    torch = pytest.importorskip("torch")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("torch has no GPU")
    return Kind(
        f"torch-{device}",
        lambda x: torch.tensor(np.array(x), device=device),
        lambda x: x.cpu().numpy(),
        device == "cuda",
    )


def cupy_kind():
    cupy = pytest.importorskip("cupy")
    if not cupy.cuda.is_available():
        pytest.skip("CuPy has no GPU")
    return Kind("cupy", cupy.array, cupy.asnumpy, True)


def jax_kind(platform):
    jax = pytest.importorskip("jax")
    try:
        device = jax.devices(platform)[0]
    except RuntimeError:
        pytest.skip("JAX has no GPU")
    return Kind(f"jax-{platform}", lambda x: jax.device_put(x, device), np.array, platform == "gpu")


KINDS = {
    "numpy": lambda: Kind("numpy", np.array, np.asarray),
    "resident": resident_kind,
    "torch-cpu": lambda: torch_kind("cpu"),
    "torch-cuda": lambda: torch_kind("cuda"),
    "cupy": cupy_kind,
    "jax-cpu": lambda: jax_kind("cpu"),
    "jax-gpu": lambda: jax_kind("gpu"),
}


@pytest.fixture(params=KINDS)
def kind(request):
    return KINDS[request.param]()


@pytest.fixture
def torch_gpu():
    torch_kind("cuda")
    return sys.modules["torch"]


@pytest.fixture
def chains_made(monkeypatch):
    """A list that grows by one for each chain that is made."""
    made = []
    new_chain = fftflow._core.new_chain
    monkeypatch.setattr(fftflow._core, "new_chain", lambda *a: made.append(a) or new_chain(*a))
    return made


@pytest.fixture(autouse=True)
def empty_cache():
    fftflow.clear_cache()
