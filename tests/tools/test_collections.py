# SPDX-License-Identifier: LGPL-2.1-or-later
"""Folders and lists of inputs, and the choice of their outputs."""

import os
from pathlib import Path

import numpy as np
from support import Wav, assert_close, assert_says, fftflow, fftflow_json, main, noise, write_wav

HALVE = "convolve --taps 0.5"
NAMES = ["a/1/clip.wav", "a/2/clip.wav", "a b/clip.WAV", "clip.wav"]


def make_corpus():
    return {name: write_wav(f"corpus/{name}", noise(300, 1, i)) for i, name in enumerate(NAMES)}


def files_below(folder):
    return sorted(str(p.relative_to(folder)) for p in Path(folder).rglob("*") if p.is_file())


def assert_halved(folder, inputs):
    assert files_below(folder) == sorted(inputs), files_below(folder)
    for name, x in inputs.items():
        assert_close(Wav(f"{folder}/{name}").samples, 0.5 * x)


def test_a_folder_keeps_its_tree_and_says_what_it_leaves_out():
    inputs = make_corpus()
    for name in ("a/1/words.txt", "LICENSE", "a/._clip.wav", "a/2/clip.json"):
        Path("corpus", name).write_text("no signal")
    write_wav("corpus/.cache/clip.wav", noise(10, 1))
    os.symlink("..", "corpus/a/loop")
    for folder, out in (("corpus", "one"), ("corpus/", "two/"), ("./corpus/a/..", "three")):
        assert_says(fftflow(HALVE, "--out-dir", out, folder), "leaving out 2 files", "LICENSE")
        assert_halved(out, inputs)


def test_an_output_folder_within_the_input_is_not_read_again():
    inputs = make_corpus()
    for _ in range(2):
        assert_says(fftflow(HALVE, "--out-dir corpus/out corpus"), "4 done")
    assert_halved("corpus/out", inputs)


def test_a_folder_of_text_or_of_raw_samples():
    os.makedirs("logs/monday")
    Path("logs/monday/x.txt").write_text("1\n2\n")
    np.array([4, 8], "<f4").tofile("logs/y.raw")
    fftflow(HALVE, "--rate 10 --out-dir text logs")
    assert_close(np.loadtxt("text/monday/x.txt"), np.array([0.5, 1]))
    fftflow(HALVE, "--rate 10 --raw f32le --out-dir raw logs")
    assert files_below("raw") == ["y.raw"]
    assert_close(np.fromfile("raw/y.raw", "<f4"), np.array([2, 4]))
    assert_says(fftflow(HALVE, "--out-dir none raw", status=1), "raw: no file", "--raw")


def test_a_list_keeps_the_tree_below_what_its_paths_share():
    inputs = make_corpus()
    paths = [f"corpus/{NAMES[0]}", f"./corpus/a/../{NAMES[1]}", f"corpus//{NAMES[2]}"]
    paths.append(os.path.abspath(f"corpus/{NAMES[3]}"))
    Path("windows.txt").write_bytes(("\ufeff" + "\r\n\r\n".join(paths)).encode())
    fftflow(HALVE, "--out-dir one --files-from windows.txt")
    assert_halved("one", inputs)
    fftflow(HALVE, "--out-dir two --files-from -", input="\n".join(paths[:2]).encode() + b"\n")
    assert files_below("two") == ["1/clip.wav", "2/clip.wav"]
    assert_says(fftflow(HALVE, "--out-dir three --files-from -", input=b""), "0 done")


def test_a_bad_list_is_named():
    Path("wide.txt").write_text("clip.wav\n", "utf-16")
    Path("long.txt").write_text("x" * 9000)
    for name, cause in (("wide.txt", "UTF-16"), ("long.txt", "too long"), ("no.txt", "No such")):
        assert_says(fftflow(HALVE, "--out-dir o --files-from", name, status=1), name, cause)
    assert_says(fftflow(HALVE, "--files-from wide.txt", status=2), "needs --out-dir")
    assert not Path("o").exists()


def test_shards_of_a_folder_cover_it_once():
    inputs = make_corpus()
    done = [fftflow_json(HALVE, f"--shard {i}/3 --out-dir out corpus") for i in range(3)]
    assert sum(map(len, done)) == len(inputs)
    assert_halved("out", inputs)


def test_the_type_chooses_the_container():
    inputs = make_corpus()
    fftflow("convolve --taps 1 --out-type flac --out-dir packed corpus")
    assert Path("packed/a/2/clip.flac").read_bytes()[:4] == b"fLaC"
    fftflow(HALVE, "--out-dir back packed")
    assert_halved("back", {name.lower(): x for name, x in inputs.items()})
    fftflow("fft --half --out-type csv --out-dir spectra corpus/a")
    assert files_below("spectra") == ["1/clip.csv", "2/clip.csv"]
    assert_says(fftflow(HALVE, "--out-type wma --out-dir o corpus", status=2), "flac", "wma")


def test_an_array_without_its_description_is_made_again():
    make_corpus()
    Path("corpus/rateless.csv").write_text("1\n2\n3\n")
    for call, description in (
        ("stft --fft-size 64 corpus/a", "1/clip.npy.json"),
        (HALVE + " --out-type sigmf corpus/a", "1/clip.sigmf-meta"),
        ("fft corpus", "clip.npy.json"),
    ):
        out = Path(call.split()[0])
        fftflow(call, "--out-dir", out)
        (out / description).unlink()
        assert_says(fftflow(call, "--skip-existing --out-dir", out), "1 done")
        assert (out / description).exists()


def test_a_second_filter_replaces_the_first_with_a_warning():
    x = write_wav("in.wav", noise(100, 1))
    Path("a.txt").write_text("2\n")
    Path("b.txt").write_text("3\n")
    call = "convolve --ir a.txt --ir b.txt in.wav out.wav"
    assert_says(fftflow(call), "warning: --ir b.txt replaces --ir a.txt")
    assert_close(Wav("out.wav").samples, 3 * x)
    fftflow(call, "--strict", status=1)


main(globals())
