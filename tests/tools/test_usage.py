# SPDX-License-Identifier: LGPL-2.1-or-later
"""Wrong calls, bad input, and what the command says."""

import contextlib
import json
import os
import pty
import re
import shutil
import time
from pathlib import Path

import numpy as np
from support import (
    FFTFLOW,
    SOURCE,
    TIMEOUT,
    Wav,
    assert_close,
    assert_says,
    convolved,
    data_path,
    fftflow,
    fftflow_json,
    main,
    need_program,
    noise,
    reads_sofa,
    run,
    start,
    wav_bytes,
    write_wav,
)

MANUAL = Path(FFTFLOW).parent / "manual"
NO_GPU = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}


def help_text(verb=""):
    return fftflow(verb, "--help").stdout.decode()


def verbs():
    return re.findall(r"^  (\w+)", help_text().split("Verbs:")[1].split("\n\n")[0], re.MULTILINE)


def flags(verb):
    return re.findall(r"^  (--[\w-]+)", help_text(verb), re.MULTILINE)


def assert_refused(cases, status):
    Path("out.wav").write_text("old")
    before = sorted(os.listdir())
    for call, *parts in cases:
        result = fftflow(call, status=status, env=NO_GPU)
        assert_says(result, *parts)
        assert result.stdout == b"" and result.messages.count("error:") == 1, result
        assert sorted(os.listdir()) == before and Path("out.wav").read_text() == "old", call


def test_wrong_calls_exit_with_2():
    write_wav("in.wav", noise(100, 2))
    assert_says(fftflow(status=2), "Usage")
    convolve = "convolve --taps 1 in.wav out.wav "
    cases = [
        ("convolute in.wav out.wav", "'convolute'"),
        ("convolve in.wav out.wav", "--ir or --taps"),
        ("convolve --taps 1 in.wav", "IN and OUT"),
        (convolve + "more.wav", "--out-dir"),
        (convolve + "--hop 3", "no option --hop"),
        (convolve + "-x", "no option -x"),
        (convolve + "--gain", "--gain needs a value"),
        (convolve + "--gain loud", "gain", "loud"),
        (convolve + "--mix 1.5", "mix", "1.5"),
        (convolve + "--tail short", "keep", "cut"),
        (convolve + "--quiet=1", "takes no value"),
        (convolve + "--format s12", "s16, s24, s32, f32, f64"),
        (convolve + "--backend opencl", "auto, cuda, cpu"),
        (convolve + "--channels 2.5", "whole number"),
        (convolve + "--channels 4097", "4096"),
        (convolve + "--rate nan", "--rate"),
        (convolve + "--raw s13le", "s13le"),
        (convolve + "--out-raw s13le", "s13le"),
        (convolve + "--shard 1/2", "--out-dir"),
        ("stft --kaiser-beta 3 in.wav s.npy", "--window kaiser"),
        ("stft --fft-size 1 in.wav s.npy", "fft-size"),
        ("stft --fft-size 64 --hop 65 in.wav s.npy", "hop", "65"),
        ("stft --fft-size 64 --hop 65 --out-dir . in.wav", "hop", "65"),
        ("stft in.wav -", "file"),
        ("stft --mel 40 --values complex in.wav s.npy", "not complex"),
        ("stft --values db --fmax 100 in.wav s.npy", "--fmax needs --mel"),
        ("stft --mel 40 --fmin 200 --fmax 100 in.wav s.npy", "fmin", "fmax"),
        ("resample in.wav out.wav", "--to or --down"),
        ("denoise --reduction -3 in.wav out.wav", "reduction"),
        ("fft in.wav out.wav", "out.wav", ".npy"),
        ("fft --length 5 in.wav s.npy", "--inverse and --half"),
        ("deconvolve in.wav out.wav", "--reference"),
        ("spectrogram in.wav out.wav", "out.wav", ".png"),
        ("spectrogram --select 0-1 in.wav out.png", "select", "0-1"),
        ("spectrogram --select 1,,2 in.wav out.png", "select", "1,,2"),
        ("spectrogram --select 1-257 in.wav out.png", "256"),
        ("spectrogram --fmin 9 --fmax 9 in.wav out.png", "--fmin must be below"),
        ("spectrogram --axis log --fmin 0 in.wav out.png", "above 0"),
        ("spectrogram --height 20000 in.wav out.png", "24000 rows"),
        ("devices in.wav", "takes no file"),
    ]
    assert_refused(cases, 2)


def test_bad_input_exits_with_1_and_names_the_cause():
    write_wav("in.wav", noise(100, 2))
    write_wav("empty.wav", noise(0, 1))
    write_wav("nan.wav", np.array([[1], [np.nan]]))
    write_wav("three.wav", noise(10, 3))
    Path("junk.wav").write_bytes(bytes(range(256)))
    np.save("rateless.npy", np.ones(5, complex))
    fftflow("stft --fft-size 64 in.wav lone.npy")
    os.rename("lone.npy.json", "other.json")
    cases = [
        ("convolve --ir absent.wav in.wav out.wav", "absent.wav", "No such file"),
        ("convolve --ir empty.wav in.wav out.wav", "empty.wav"),
        ("convolve --ir nan.wav in.wav out.wav", "nan.wav", "finite"),
        ("convolve --ir three.wav in.wav out.wav", "in.wav", "3", "2"),
        ("convolve --taps 1 absent.wav out.wav", "absent.wav", "No such file"),
        ("convolve --taps 1 junk.wav out.wav", "junk.wav"),
        ("convolve --taps 1 . out.wav", "directory"),
        ("convolve --taps 1 in.wav absent/out.wav", "absent/out.wav", "No such file"),
        ("convolve --taps 1 --backend cuda in.wav out.wav", "cuda"),
        ("denoise --noise three.wav in.wav out.wav", "three.wav"),
        ("fft empty.wav s.npy", "empty.wav", "nothing"),
        ("fft --backend cuda in.wav s.npy", "cuda"),
        ("fft --inverse --half rateless.npy out.wav", "rateless.npy", "--rate"),
        ("deconvolve --reference absent.wav in.wav out.wav", "absent.wav"),
        ("deconvolve --reference three.wav in.wav out.wav", "three.wav", "3", "2"),
        ("spectrogram --select 3 in.wav out.png", "in.wav", "2 channels"),
        ("spectrogram --fmax 30000 in.wav out.png", "in.wav", "24000 Hz"),
        ("spectrogram --axis mel --rate 9 rateless.npy out.png", "IQ", "linear"),
        ("istft in.wav out.wav", "in.wav", "spectr"),
        ("istft lone.npy out.wav", "lone.npy"),
    ]
    assert_refused(cases, 1)


def test_a_window_that_cannot_be_inverted_is_named():
    write_wav("in.wav", noise(1000, 1))
    fftflow("stft --fft-size 64 --hop 64 in.wav s.npy")
    assert_refused([("istft s.npy out.wav", "s.npy", "hann", "64")], 1)


def test_strict_turns_each_warning_into_a_failure():
    Path("cut.wav").write_bytes(wav_bytes(noise(1000, 1), "s16")[:-1000])
    write_wav("in.wav", noise(100, 1))
    write_wav("nan.wav", np.array([[1], [np.nan]]))
    cases = [
        ("--taps 1 cut.wav", "500", "1000"),
        ("--ir cut.wav in.wav", "cut.wav"),
        ("--taps 1 nan.wav", "non-finite"),
        ("--taps 9 --format s16 in.wav", "clipped"),
    ]
    for call, *parts in cases:
        assert_says(fftflow("convolve --quiet", call, "done.wav"), "warning", *parts)
    assert_refused([(f"convolve --strict {call} out.wav", *parts) for call, *parts in cases], 1)


def test_float_output_keeps_a_peak_over_full_scale_and_says_so():
    write_wav("in.wav", np.array([[0.5]]))
    assert_says(fftflow("convolve --taps 8 in.wav out.wav"), "12.0 dB over", "--gain -12.2")
    assert_close(Wav("out.wav").samples, np.array([[4]]))
    assert_says(fftflow("convolve --taps 15 --mix 0.5 in.wav out.wav"), "12.2 dB less input")
    assert fftflow("convolve --taps 8 --quiet in.wav out.wav").messages == ""


def test_a_table_keeps_its_units():
    Path("in.csv").write_text("time,speed\n0,100\n0.5,-300\n1,200\n")
    result = fftflow("convolve --taps 2 in.csv out.csv")
    assert "peak 600" in result.messages and "full scale" not in result.messages
    assert Path("out.csv").read_text().startswith("time,speed")
    expected = np.array([[0, 200], [0.5, -600], [1, 400]])
    assert_close(np.loadtxt("out.csv", delimiter=",", skiprows=1), expected)


def test_messages_never_end_up_among_the_samples():
    x = write_wav("in.wav", noise(100, 1))
    result = fftflow("convolve --taps 1 --json in.wav /dev/stdout")
    assert b"status" not in result.stdout and '"status"' in result.messages
    Path("cut.wav").write_bytes(wav_bytes(x)[:-40])
    run("sh", "-c", '"$0" convolve --taps 1 cut.wav out.wav <&- >&- 2>&-', FFTFLOW)
    assert_close(Wav("out.wav").samples, x[:90])
    result = run("sh", "-c", '"$0" convolve --taps 1 in.wav - >&-', FFTFLOW, status=1)
    assert_says(result, "standard output")


def test_each_format_and_dither():
    x = write_wav("in.wav", noise(20_000, 2))
    for kind in ("s16", "s24", "s32", "f32", "f64"):
        fftflow("convolve --taps 1 in.wav out.wav --format", kind)
        assert Wav("out.wav").kind == kind
        assert_close(Wav("out.wav").samples, x)
    fftflow("convolve --taps 1 --format s16 --dither in.wav out.wav")
    error = (Wav("out.wav").samples - x) * 32768
    assert abs(error.mean()) < 0.02 and 0.23 < error.var() < 0.27


def test_raw_output_formats():
    x = noise(100, 2)
    raw = (x * 32768).astype("<i2").tobytes()
    call = "convolve --taps 1 --raw s16le --channels 2 --rate 8000 -"
    for flags_given, dtype in (("--format f32", "<f4"), ("--out-raw f64be", ">f8")):
        out = fftflow(call, "-", flags_given, input=raw).stdout
        assert_close(np.frombuffer(out, dtype).reshape(-1, 2), x)
    fftflow(call, "out.wav", input=raw)
    assert Wav("out.wav").rate == 8000


def test_a_container_without_floats_gets_integers():
    x = write_wav("in.wav", noise(1000, 2))
    assert fftflow_json("convolve --taps 1 in.wav a.flac")[0]["format"] == "s24"
    fftflow("convolve --taps 1 --out-dir back a.flac")
    assert_close(Wav("back/a.wav").samples, x)


def test_speakers_are_kept_while_the_channels_are():
    write_wav("in.wav", noise(100, 6), mask=0x60F)
    write_wav("down.wav", noise(5, 18))
    fftflow("convolve --taps 1 in.wav out.wav")
    assert Wav("out.wav").mask == 0x60F
    fftflow("convolve --ir down.wav --outputs 3 in.wav out.wav")
    assert Wav("out.wav").mask == 0


def test_broadcast_metadata_is_kept():
    source = data_path("wav/bwf.wav")
    fftflow("convolve --taps 1", source, "out.wav")
    assert Wav("out.wav").chunks[b"bext"][:346] == Wav(source).chunks[b"bext"][:346]


def test_json_describes_success_and_failure():
    name = Path(os.fsdecode(b'-a "b\xff.wav'))
    x = write_wav(name, noise(100, 2))
    result = json.loads(fftflow("convolve --taps 1,1 --json --", name, "o.wav").stdout)
    expected = {"input": '-a "b?.wav', "output_frames": 101, "rate": 48000, "backend": "cpu"}
    assert expected.items() <= result.items(), result
    assert np.isclose(result["peak"], np.abs(convolved(x, np.ones((2, 1)))).max())
    for call in ("--taps 1 absent.wav", "--ir absent.wav o.wav"):
        [result] = fftflow_json("convolve", call, "p.wav", status=1)
        assert result["status"] == "failed" and "absent.wav" in result["error"]


def test_auto_says_what_it_chose():
    write_wav("in.wav", noise(100, 2))
    result = fftflow("convolve --taps 1 --backend auto in.wav out.wav", env=NO_GPU)
    assert_says(result, "on cpu")


def test_devices_gives_the_reason_for_no_gpu():
    cuda, cpu = fftflow_json("devices", env=NO_GPU)
    assert (cuda["backend"], cuda["usable"]) == ("cuda", False) and cuda["error"]
    assert (cpu["backend"], cpu["usable"]) == ("cpu", True) and cpu["threads"] >= 1
    assert b"not usable" in fftflow("devices --backend cuda", status=1, env=NO_GPU).stdout


def test_a_terminal_gets_progress_and_no_samples():
    screen, terminal = pty.openpty()
    write_wav("in.wav", noise(100, 1))
    assert_says(fftflow("convolve --taps 1 in.wav -", status=2, stdout=terminal), "terminal")
    call = "convolve --taps 1 --raw s16le --channels 1 --rate 8000 - out.wav"
    with start(call, stderr=terminal, env={**os.environ, "TERM": "xterm"}) as process:
        os.set_blocking(screen, False)
        shown, deadline = b"", time.monotonic() + TIMEOUT
        while b"frames in" not in shown and time.monotonic() < deadline:
            process.stdin.write(bytes(2000))
            time.sleep(0.05)
            with contextlib.suppress(BlockingIOError):
                shown += os.read(screen, 4096)
    assert re.search(rb"\r\x1b\[K\d+ frames in", shown), shown


def run_examples(commands):
    assert commands
    for name in ("in.wav", "hall.wav"):
        shutil.copy(SOURCE / "samples/inputs" / name, name)
    shutil.copytree(SOURCE / "samples/inputs", "dry")
    write_wav("noise.wav", noise(5000, 1))
    write_wav("recorded.wav", convolved(write_wav("sweep.wav", noise(9000, 1)), noise(99, 1)))
    Path("matrix.csv").write_text("1,2,3\n4,5,6\n")
    Path("in.raw").write_bytes(bytes(1600))
    environment = {
        **NO_GPU,
        "HOME": os.getcwd(),
        "PATH": f"{Path(FFTFLOW).parent}:{os.environ['PATH']}",
        "SLURM_ARRAY_TASK_ID": "1",
        "SLURM_ARRAY_TASK_COUNT": "2",
    }
    for command in commands:
        if (
            re.search("png|svg|spectrogram", command)
            and not (MANUAL / "../../lib/picture/fftflow-figure.so").exists()
        ):
            continue
        if ".sofa" in command and not reads_sofa():
            continue
        run("bash", "-eo", "pipefail", "-c", command, env=environment)


def test_the_examples_in_the_help_run():
    texts = [help_text(verb).split("Examples:")[1] for verb in verbs()]
    run_examples(re.findall(r"^  (fftflow .*)", "".join(texts), re.MULTILINE))


def test_the_examples_in_the_manual_run():
    need_program("parallel")
    page = (SOURCE / "docs/command.md").read_text()
    run_examples(re.findall(r"^```sh\n(.*?)^```", page, re.MULTILINE | re.DOTALL))


def test_the_man_page_and_completions_have_every_flag():
    page = (MANUAL / "fftflow.1").read_text().replace("\\&", "").replace("\\-", "-")
    for verb in verbs():
        offered = complete_in_bash(verb, "--")
        assert offered == flags(verb)
        assert all(f"\\fB{flag}\\fR" in page for flag in offered)
    assert complete_in_bash("stft", "--window", "black") == ["blackman", "blackman-harris"]
    assert complete_in_bash("ist") == ["istft"]
    Path("a b.wav").touch()
    assert complete_in_bash("convolve", "--ir", "a") == ["a b.wav"]


def complete_in_bash(*words):
    script = """. "$0"; COMP_WORDS=(fftflow "$@"); COMP_CWORD=$#
    _fftflow fftflow "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; printf '%s\\n' "${COMPREPLY[@]}" """
    return run("bash", "-c", script, MANUAL / "fftflow", *words).stdout.decode().splitlines()


main(globals())
