# SPDX-License-Identifier: LGPL-2.1-or-later
"""What is particular to torch, CuPy and JAX: gradients, streams, devices and workers."""

import ctypes

import fftflow
import numpy as np
import pytest
from conftest import cupy_kind, jax_kind
from signals import assert_close, convolved, noise, spectrum

# About a quarter of a second of the GPU's clock.
BUSY_CYCLES = 500_000_000


def test_gradients_are_refused_by_name():
    torch = pytest.importorskip("torch")
    learned = torch.ones(4, requires_grad=True)
    with pytest.raises(ValueError, match="x requires grad"):
        fftflow.stft(learned)
    with pytest.raises(ValueError, match="ir requires grad"):
        fftflow.convolve(torch.ones(1), ir=learned)
    with torch.no_grad():
        assert_close(fftflow.convolve(torch.ones(1), ir=learned).numpy(), np.ones(4))


def test_torchs_lazy_and_odd_tensors():
    torch = pytest.importorskip("torch")
    z = noise(99, dtype="c8")
    assert_close(fftflow.run("", torch.tensor(z).conj()).numpy(), z.conj())
    assert_close(fftflow.run("", torch.tensor(z).conj().imag).numpy(), -z.imag)
    assert fftflow.run("", torch.ones(3, dtype=torch.bfloat16)).tolist() == [1, 1, 1]
    with pytest.raises(ValueError, match="meta"):
        fftflow.stft(torch.ones(9, device="meta"))
    with pytest.raises(TypeError, match="dense"):
        fftflow.stft(torch.ones(9).to_sparse())


def test_the_spectrum_is_torchs():
    torch = pytest.importorskip("torch")
    x = torch.tensor(noise(2, 2239))
    expected = torch.stft(x, 400, 160, window=torch.hann_window(400), return_complex=True)
    assert_close(fftflow.stft(x, fft_size=400, hop=160, pad="reflect").numpy(), expected.numpy())


@pytest.mark.filterwarnings("ignore:.*fork")
def test_workers_of_a_data_loader():
    torch = pytest.importorskip("torch")
    clips = torch.tensor(noise(4, 3000))
    fftflow.stft(clips.cuda() if torch.cuda.is_available() else clips, fft_size=64)
    loader = torch.utils.data.DataLoader(
        clips,
        batch_size=2,
        num_workers=2,
        collate_fn=lambda some: fftflow.stft(torch.stack(some), fft_size=64),
        multiprocessing_context="fork",
        timeout=60,
    )
    assert_close(torch.cat(list(loader)).numpy(), spectrum(clips.numpy(), 64, 16))


def test_tracing_is_refused():
    jax = pytest.importorskip("jax")
    with pytest.raises(TypeError, match="traced"):
        jax.jit(fftflow.stft)(np.ones(9))


@pytest.mark.parametrize("is_default", [True, False])
def test_work_is_ordered_on_torchs_stream_with_no_wait(torch_gpu, is_default):
    torch = torch_gpu
    x, h, gains = noise(4, 30000), noise(4, 3000), np.full((4, 129, 516), 2, "f4")
    true = [torch.tensor(each).cuda() for each in (x, h, gains)]
    stream = torch.cuda.default_stream() if is_default else torch.cuda.Stream()
    torch.cuda.synchronize()

    def work(cycles):
        late = [torch.zeros_like(each) for each in true]
        torch.cuda._sleep(cycles)
        for each, values in zip(late, true, strict=True):
            each.copy_(values)
        graph = "convolve ! stft fft-size=256 ! mask ! istft"
        results = [fftflow.run(graph, late[0], ir=late[1], mask=late[2]) for _ in range(3)]
        for each in late:
            each.zero_()
        return sum(results)

    with torch.cuda.stream(stream):
        work(0), work(0)
        y = work(BUSY_CYCLES)
        assert not stream.query()
        assert_close(y.cpu().numpy(), 6 * convolved(x, h))


def test_work_is_ordered_on_cupys_stream_with_no_wait(torch_gpu):
    kind = cupy_kind()
    import cupy

    x, h = noise(4, 30000), noise(4, 3000)
    given, taps = kind.put(x), kind.put(h)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        for cycles in (0, 0, 0, 0, BUSY_CYCLES):
            y = None
            with torch_gpu.cuda.stream(torch_gpu.cuda.ExternalStream(stream.ptr)):
                torch_gpu.cuda._sleep(cycles)
            y = fftflow.convolve((given * 2)[:, ::-1], ir=taps * 3)
        assert not stream.done
        assert_close(y.get(), 6 * convolved(x[:, ::-1], h))


def test_jax_keeps_memory_until_it_is_read():
    kind = jax_kind("gpu")
    x, h = noise(16, 200000), noise(16, 5000)
    given, taps = kind.put(x), kind.put(h)
    total = 0
    for step in range(1, 21):
        total = total + fftflow.convolve(given * step, ir=taps / step)
        (given * 0).delete()
    assert_close(kind.get(total), 20 * convolved(x, h))


def test_host_arrays_can_use_the_gpu(torch_gpu):
    x, h = noise(3, 50000), noise(3, 500)
    for _ in range(2):
        assert_close(fftflow.convolve(x, ir=h, backend="cuda"), convolved(x, h))
    with pytest.raises(ValueError, match="on GPU 0"):
        fftflow.stft(torch_gpu.ones(9).cuda(), backend="cpu")


def test_the_callers_context_stays_current(torch_gpu):
    """A context of its own stands in for another GPU."""
    driver = ctypes.CDLL("libcuda.so.1")
    own, current = ctypes.c_void_p(), ctypes.c_void_p()
    torch_gpu.cuda.init()
    assert driver.cuCtxCreate_v2(ctypes.byref(own), 0, 0) == 0
    try:
        y = fftflow.stft(noise(5000), fft_size=100, backend="cuda")
        fftflow.clear_cache()
        assert driver.cuCtxGetCurrent(ctypes.byref(current)) == 0
    finally:
        driver.cuCtxDestroy_v2(own)
    assert current.value == own.value
    assert_close(y, spectrum(noise(5000), 100, 25))


def test_faults_on_the_device_are_told_at_the_next_call(kind):
    x = kind.put(np.array([1, np.nan], "f4"))
    with pytest.warns(fftflow.FftflowWarning, match="1 input values were not finite"):
        assert kind.get(fftflow.run("", x)).tolist() == [1, 0]
        fftflow.run("", x[:1])
