# SPDX-License-Identifier: LGPL-2.1-or-later
"""Which outputs are written, and what is left when the command cannot finish."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
from support import (
    FFTFLOW,
    TIMEOUT,
    Wav,
    assert_close,
    assert_says,
    fftflow,
    fftflow_json,
    main,
    need_program,
    noise,
    run,
    start,
    write_wav,
)

HALVE = "convolve --taps 0.5"


def make_inputs(count):
    return {f"{i}.wav": write_wav(f"{i}.wav", noise(200 + i, 2, i)) for i in range(count)}


def assert_halved(folder, inputs):
    assert sorted(os.listdir(folder)) == sorted(inputs)
    for name, x in inputs.items():
        assert_close(Wav(f"{folder}/{name}").samples, 0.5 * x)


def test_a_signal_leaves_the_old_output_and_nothing_else():
    # A run in the background would hand these on as ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL):
        for verb, name in ((HALVE, "out.wav"), ("stft", "s.npy")):
            Path(name).write_text("old")
            with start(verb, "--raw s16le --channels 2 --rate 8000 -", name) as process:
                # More than the pipe holds, so the job is under way when this returns.
                process.stdin.write(bytes(3 << 20))
                process.send_signal(number)
                assert process.wait(TIMEOUT) == -number
            assert Path(name).read_text() == "old"
            os.remove(name)
            assert os.listdir() == []


def test_a_signal_removes_a_temporary_file_that_has_a_name():
    preload = {
        "LD_PRELOAD": os.environ["NO_TMPFILE_MODULE"],
        "ASAN_OPTIONS": "verify_asan_link_order=0",
    }
    call = "stft --raw s16le --channels 2 --rate 8000 - s.npy"
    with start(call, env={**os.environ, **preload}) as process:
        process.stdin.write(bytes(3 << 20))
        assert os.listdir()
        process.terminate()
        assert process.wait(TIMEOUT) == -signal.SIGTERM
    assert os.listdir() == []


def test_a_full_disk_is_an_error():
    write_wav("in.wav", noise(1_000_000, 2))
    Path("out.wav").write_text("old")
    with open("/dev/full", "wb") as full:
        assert_says(fftflow(HALVE, "in.wav -", status=1, stdout=full), "No space left")
        assert_says(fftflow("devices --backend cpu", status=1, stdout=full), "standard output")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    result = fftflow(HALVE, "in.wav out.wav", status=1, preexec_fn=limit_files)
    assert_says(result, "out.wav", "File too large")
    assert Path("out.wav").read_text() == "old" and len(os.listdir()) == 2


def test_links_and_fifos_stay_what_they_are():
    x = write_wav("in.wav", noise(100, 2))
    os.symlink("target.wav", "link.wav")
    fftflow(HALVE, "in.wav link.wav")
    assert Path("link.wav").is_symlink()
    assert_close(Wav("target.wav").samples, 0.5 * x)
    os.mkfifo("fifo.wav")
    with subprocess.Popen(["cat", "fifo.wav"], stdout=subprocess.PIPE) as reader:
        fftflow(HALVE, "in.wav fifo.wav")
        assert_close(Wav(reader.stdout.read()).samples, 0.5 * x)
    assert Path("fifo.wav").is_fifo()


def test_a_bad_file_is_reported_and_the_rest_go_on():
    inputs = make_inputs(5)
    Path("big.wav").write_bytes(bytes(range(256)) * 100)
    result = fftflow(HALVE, "--out-dir out absent.wav", *inputs, "big.wav", status=1)
    assert_says(result, "absent.wav", "big.wav", "5 done, 0 skipped, 2 failed")
    assert_halved("out", inputs)


def test_clashing_names_are_refused_before_any_work():
    inputs = make_inputs(2)
    for other in ("more/1.wav", "1.ogg"):
        result = fftflow(HALVE, "--shard 1/3 --out-dir out", *inputs, other, status=2)
        assert_says(result, other, "out/1.wav")
    assert_says(fftflow(HALVE, "--out-dir out -", status=2), "standard input")
    assert_says(fftflow(HALVE, "--out-dir out a.sigmf-data a.sigmf-meta", status=2), "both")
    assert not Path("out").exists()
    assert_says(fftflow(HALVE, "--out-dir 0.wav/out 1.wav", status=1), "Not a directory")


def test_no_device_is_one_error_for_all_files():
    environment = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    result = fftflow(
        HALVE, "--backend cuda --out-dir o", *make_inputs(3), status=1, env=environment
    )
    assert result.messages.count("error") == 1, result.messages


def test_skip_existing_resumes():
    inputs = make_inputs(4)
    fftflow(HALVE, "--out-dir out 1.wav 2.wav")
    results = fftflow_json(HALVE, "--out-dir out --skip-existing", *inputs)
    assert sorted(each["input"] for each in results if each["status"] == "done") == [
        "0.wav",
        "3.wav",
    ]
    assert_says(fftflow("convolve --taps 9 --out-dir out --skip-existing", *inputs), "4 skipped")
    assert_says(fftflow("convolve --taps 9 --skip-existing 0.wav out/0.wav"), "skipped")
    assert_halved("out", inputs)


def test_shards_cover_each_file_once_from_0_or_from_1():
    inputs = make_inputs(7)
    done = [
        sorted(each["input"] for each in fftflow_json(HALVE, f"--shard {i}/3 --out-dir o", *inputs))
        for i in range(4)
    ]
    assert done[1:] == [list(inputs)[first::3] for first in range(3)] and done[0] == done[3]
    assert_says(fftflow(HALVE, "--shard 9/9 --out-dir o", *inputs), "0 done")
    for shard in ("4/3", "1/0", "-1/3", "1/-3", "1", "1/3x"):
        assert_says(fftflow(HALVE, "--out-dir o 0.wav --shard", shard, status=2), shard)


def test_gnu_parallel_distributes_shards():
    need_program("parallel")
    inputs = make_inputs(10)
    call = [FFTFLOW, *HALVE.split(), "--shard", "{}/4", "--out-dir", "out", *inputs]
    run("parallel", "-q", *call, ":::", 1, 2, 3, 4, env={**os.environ, "HOME": os.getcwd()})
    assert_halved("out", inputs)


def test_results_do_not_depend_on_the_number_of_jobs():
    names = [f"{i}.wav" for i in range(6)]
    for i, name in enumerate(names):
        write_wav(name, noise(10 ** (i % 5 + 1), 2, i))
    write_wav("ir.wav", noise(3000, 2) / 50)
    for jobs in (1, 4):
        fftflow(
            f"convolve --ir ir.wav --format s16 --dither --jobs {jobs} --out-dir {jobs}", *names
        )
    assert all(Path("1", name).read_bytes() == Path("4", name).read_bytes() for name in names)


def test_raw_files_keep_their_name_and_format():
    x = noise(100, 2)
    x.astype(">f4").tofile("capture.bin")
    fftflow(HALVE, "--raw f32be --channels 2 --rate 10 --out-dir out capture.bin")
    assert_close(np.fromfile("out/capture.bin", ">f4").reshape(-1, 2), 0.5 * x)


main(globals())
