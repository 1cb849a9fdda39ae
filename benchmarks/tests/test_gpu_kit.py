"""The GPU kit, packed with the mock device and run outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from gpu_kit import machine, steps, suites, workloads

import gpu

ROOT = Path(__file__).resolve().parents[2]
PASSING = "All tests passed (3 assertions in 1 test case)\n"
BANNER = "========= COMPUTE-SANITIZER\n"
CLEAN = "========= ERROR SUMMARY: 0 errors\n"
NO_HAZARDS = "========= RACECHECK SUMMARY: 0 hazards displayed (0 errors, 0 warnings)\n"
FINDING = "========= Invalid __global__ read of size 4 bytes\n=========     at gather\n"


def pack(build, *options):
    command = [sys.executable, ROOT / "tools/pack_gpu_kit.py", "--build", build, *options]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture(scope="module")
def unpacked(build, mock, tmp_path_factory):
    folder = tmp_path_factory.mktemp("a kit")
    packed = pack(build, "--module", mock, "--output", folder / "kit.tar.gz")
    assert packed.returncode == 0, packed.stderr
    subprocess.run(["tar", "xf", "kit.tar.gz"], cwd=folder, check=True)
    return folder / "strewn-gpu-kit"


@pytest.fixture
def kit(unpacked, tmp_path):
    """A copy that a test may break."""
    return shutil.copytree(unpacked, tmp_path / "moved kit", symlinks=True)


def run(kit, *arguments, status=0):
    """The summary of a run with none of the checkout's settings."""
    environment = {"PATH": f"{kit}/bin:{os.defpath}", "PYTHON": sys.executable}
    command = [kit / "run", "out", "--rehearse", *arguments]
    done = subprocess.run(command, cwd=kit.parent, env=environment, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    assert (kit.parent / "out/summary.txt").read_text().endswith(done.stdout)
    return done.stdout


def script(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def test_the_programs_load_only_the_kits_libraries_and_the_runtimes(unpacked):
    programs = [path for path in unpacked.glob("build/**/*") if path.is_file()]
    environment = {"LD_LIBRARY_PATH": str(unpacked / "lib")}
    listing = subprocess.check_output(["ldd", *programs], env=environment, text=True)
    loaded = re.findall(r"(\S+) => (.*?)(?: \(0x.*)?$", listing, re.MULTILINE)
    foreign = {name for name, path in loaded if not path.startswith(str(unpacked))}
    assert foreign == {"libc.so.6", "libm.so.6", "libgcc_s.so.1", "libstdc++.so.6"}


def test_the_suites_the_training_and_the_benchmarks_run(kit):
    summary = run(kit, "device", "training", "bench-small", "bench-cores")
    assert re.search(r"device: passed \([1-9]\d* passed, 0 failed", summary)
    assert "training: passed (3 passed, 0 failed" in summary
    assert summary.endswith("4 parts passed, 0 failed\n")
    assert "minibatch take" in (kit.parent / "out/bench-small.log").read_text()
    assert "default pass: 1 thread," in (kit.parent / "out/bench-cores.log").read_text()


@pytest.mark.parametrize("suite", [suites.CONFORMANCE_TESTS, suites.DEVICE_TESTS])
def test_each_name_selects_its_test_alone(build, suite):
    def listed(*pattern):
        command = [build / suite, "--list-test-names-only", *pattern]
        return subprocess.run(command, capture_output=True, text=True).stdout.splitlines()

    names = listed()
    assert len(names) > 3
    assert [name for name in names if listed(suites.Test(suite, name).command()[1]) != [name]] == []


def test_tests_are_chosen_by_a_part_of_their_name(kit):
    assert "conformance: passed (1 passed, 0 failed" in run(
        kit, "conformance", "--tests", "ties with +0"
    )
    assert "no test has 'zzz' in its name" in run(kit, "conformance", "--tests", "zzz", status=1)


def test_a_device_that_does_not_open_fails_every_part(kit):
    (kit / "build/libstrewn-mock.so").unlink()
    summary = run(kit, status=1)
    assert summary.count("libstrewn-mock.so is not beside the library") == 12
    assert summary.endswith("0 parts passed, 12 failed\n")


@pytest.mark.parametrize(
    ("body", "note"),
    [
        ("echo 1 failed; exit 1", "ended with status 1: 1 failed"),
        ("kill -SEGV $$", "ended with status -11"),
        ("echo No tests ran", "checked nothing"),
        (f"echo 'SKIPPED: one' '{PASSING}'", "was skipped"),
        ("exec sleep 60", "ran out of time"),
    ],
)
def test_only_a_test_that_ran_and_checked_something_passes(kit, body, note):
    script(
        kit / "build" / suites.DEVICE_TESTS, f'[ "$1" = one ] || {{ echo one; exit 1; }}\n{body}'
    )
    seconds = "5" if "sleep" in body else "60"
    assert f"FAILED: one: {note}" in run(kit, "device", "--seconds", seconds, status=1)


def test_training_that_differs_from_the_cpus_fails(kit):
    script(kit / "build/examples/nerf/nerf", '[ "$4" = cpu ] && echo 20.0 dB || echo 18.9 dB')
    assert "FAILED: nerf: 18.9 on mock, 20.0 on the CPU" in run(kit, "training", status=1)


def test_a_benchmark_that_prints_no_counts_fails(kit):
    (kit / "benchmarks/run.py").write_text("")
    assert "bench-steps: FAILED" in run(kit, "bench-steps", status=1)


@pytest.mark.parametrize("tool", suites.SANITIZERS)
def test_a_sanitizer_wraps_each_test(kit, tool):
    wrapper = f'echo "tool $2"; while [ ! -x "$1" ]; do shift; done; "$@" && echo "{CLEAN}"'
    script(kit / "bin/compute-sanitizer", wrapper)
    assert f"{tool}: passed (1 passed" in run(kit, tool, "--tests", "a padding row of NaN")
    assert f"tool {tool}\n" in (kit.parent / f"out/{tool}.log").read_text()


def test_a_missing_sanitizer_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(suites, "TOOLKIT_PROGRAMS", str(tmp_path))
    kit = machine.Kit("mock", {"PATH": str(tmp_path)}, 0, 1, "", True)
    with pytest.raises(machine.UnavailableError, match="compute-sanitizer is neither"):
        suites.sanitized("memcheck", kit)


@pytest.mark.parametrize(
    ("status", "output", "required", "verdict"),
    [
        (0, BANNER + PASSING + CLEAN, True, steps.PASSED),
        (0, BANNER + PASSING + NO_HAZARDS, True, steps.PASSED),
        (0, BANNER + PASSING, False, steps.FAILED),
        (0, BANNER + CLEAN, False, steps.FAILED),
        (1, BANNER + "1 failed\n" + CLEAN, False, steps.FAILED),
        (0, BANNER + PASSING + NO_HAZARDS.replace("0 haz", "1 haz"), False, steps.FAILED),
        (86, BANNER + FINDING + PASSING, False, steps.FAILED),
        (None, BANNER + FINDING, False, steps.FAILED),
        (None, BANNER, False, steps.UNFINISHED),
        (None, BANNER, True, steps.FAILED),
    ],
)
def test_only_a_clean_summary_passes_a_sanitizer(status, output, required, verdict):
    assert suites.judge_sanitized("", steps.Finished(status, output), required).verdict == verdict


def test_what_a_program_started_ends_at_its_deadline(tmp_path):
    reading, writing = os.pipe()
    command = ["sh", "-c", f"exec 9>/proc/{os.getpid()}/fd/{writing}; sleep 600 & wait"]
    assert steps.run(command, tmp_path, dict(os.environ), time.monotonic() + 0.5).status is None
    os.close(writing)
    assert os.read(reading, 1) == b""  # this would wait for as long as `sleep` held the pipe
    os.close(reading)


def test_cublas_is_sought_among_the_packages_only_if_the_loader_lacks_it(monkeypatch, tmp_path):
    folder = tmp_path / "nvidia/cu13/lib"
    folder.mkdir(parents=True)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(machine, "CUBLAS", "libabsent.so.13")
    with pytest.raises(machine.UnavailableError, match=r"libabsent\.so\.13 is neither"):
        machine.cublas_folders()
    for name, expected in (("libabsent.so.13", [folder]), ("libm.so.6", [])):
        (folder / name).touch()
        monkeypatch.setattr(machine, "CUBLAS", name)
        assert machine.cublas_folders() == expected


def test_each_benchmark_belongs_to_one_part():
    for case in gpu.cases(rehearsal=False):
        assert sum(bool(re.search(at, case.key)) for at in workloads.BENCHMARKS.values()) == 1


def test_a_build_without_the_module_gives_no_kit(build, tmp_path):
    module, output = tmp_path / "libstrewn-cuda.so", tmp_path / "kit.tar.gz"
    packed = pack(build, "--module", module, "--output", output)
    assert (packed.returncode, output.exists()) == (1, False)
    assert packed.stderr.startswith(f"not built: {module}.")
