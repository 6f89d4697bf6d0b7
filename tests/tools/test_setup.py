# SPDX-License-Identifier: LGPL-2.1-or-later
"""What tools/setup does after it has built, on machines with and without a GPU."""

import os
import shutil
from pathlib import Path

from support import FFTFLOW, SOURCE, Wav, main, run


def write_script(path, body):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(f"#!/bin/sh\n{body}\n")
    Path(path).chmod(0o755)


def set_up(nvidia_smi, command=f'exec "{FFTFLOW}" "$@"'):
    """Runs the script in a tree whose installing and building are done. No real GPU shows."""
    for step in ("install-packages", "build"):
        write_script(f"tools/{step}", "")
    write_script("build/tools/fftflow", command)
    write_script("bin/nvidia-smi", nvidia_smi)
    shutil.copy(SOURCE / "tools/setup", "tools")
    os.symlink(SOURCE / "samples", "samples")
    path = f"{Path('bin').resolve()}:{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "CUDA_VISIBLE_DEVICES": ""}
    return run("tools/setup", env=environment).stdout.decode()


def test_a_gpu_without_nvcc_is_told_the_toolkit_and_the_cpu_does_the_job():
    said = set_up("echo 'GPU 0: Tesla T4 (UUID: GPU-0)'")
    assert "no nvcc" in said and "cuda-toolkit" in said
    assert "--backend cpu" in said and Wav("build/out.wav").samples.any()


def test_a_gpu_that_the_module_cannot_use_is_not_blamed_on_nvcc():
    write_script("build/lib/fftflow-cuda.so", "")
    said = set_up("echo 'GPU 0: Tesla K80 (UUID: GPU-0)'")
    assert "not usable" in said and "cuda-toolkit" not in said


def test_a_machine_without_a_gpu_gets_no_advice():
    said = set_up("echo 'No devices were found'; exit 6")
    assert "cuda-toolkit" not in said and "--backend cpu" in said


def test_a_usable_gpu_does_the_job():
    set_up("exit 1", command='echo "$@" >>calls')
    assert Path("calls").read_text().splitlines()[-1].startswith("convolve --backend cuda ")


main(globals())
