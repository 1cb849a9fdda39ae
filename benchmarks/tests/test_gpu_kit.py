"""The GPU kit, packed with the mock device and run outside the checkout."""

import ctypes
import os
import re
import shutil
import signal
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import pack_gpu_kit
import pytest
from gpu_kit import logs, machine, parts, steps, suites, workloads

import gpu
from run import _matches, _pattern
from workloads import CASES

ROOT = Path(__file__).resolve().parents[2]
PASSING = "All tests passed (3 assertions in 1 test case)\n"
BANNER = "========= COMPUTE-SANITIZER\n"
CLEAN = "========= ERROR SUMMARY: 0 errors\n"
NO_CUDA = "========= Target application terminated before first instrumented API call\n"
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


def start(kit, *arguments, rehearse=True):
    """A run with none of the checkout's settings."""
    environment = {"PATH": f"{kit}/bin:{os.defpath}", "PYTHON": sys.executable}
    command = [kit / "run", "out", *["--rehearse"] * rehearse, *arguments]
    return subprocess.Popen(
        command, cwd=kit.parent, env=environment, stdout=subprocess.PIPE, text=True
    )


def printed_by(process, status):
    printed = process.communicate()[0]
    assert process.returncode == status, printed
    return printed


def run(kit, *arguments, status=0, rehearse=True):
    """The summary of a run of parts."""
    summary = printed_by(start(kit, *arguments, rehearse=rehearse), status)
    assert (kit.parent / "out/summary.txt").read_text().endswith(summary)
    return summary


def archived(kit, name):
    """The text of each file in a command's archive."""
    with tarfile.open(kit.parent / f"out/{name}.tar.gz") as archive:
        files = [entry for entry in archive if entry.isfile()]
        return {Path(file.name).name: archive.extractfile(file).read().decode() for file in files}


def script(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def fake_suite(kit, suite, names, body):
    """A program that lists these tests, and runs `body` with a test's name as $1."""
    listing = f"printf '%s\\n' {' '.join(names)}; exit {len(names)}"
    script(kit / "build" / suite, f"case $1 in --list*) {listing};; esac\n{body}")


def fake_benchmarks(kit, body=""):
    counts = "default pass: 1 thread\\n1 targets met; 0 cases failed, 0 skipped"
    (kit / "benchmarks/run.py").write_text(f"import sys, time\n{body}\nprint('{counts}')")


@pytest.fixture
def quick_kit(kit):
    """A kit whose programs all pass at once."""
    for suite in (suites.DEVICE_TESTS, suites.CONFORMANCE_TESTS):
        settings = "one in $STREWN_TEST_ONE_IN, no cache: $STREWN_CUDA_NO_CACHE"
        fake_suite(kit, suite, ["one", "two"], f'echo "{settings}" "{PASSING}"')
    for example in ("hello", "nerf", "text-classifier"):
        script(kit / f"build/examples/{example}/{example}", "echo 1.0")
    fake_benchmarks(kit)
    return kit


def parts_of(command):
    return [part for stage in parts.COMMANDS[command].stages for part in stage.job_shares]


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


def test_each_part_belongs_to_one_command():
    assert sorted(part for name in parts.COMMANDS for part in parts_of(name)) == sorted(parts.PARTS)


@pytest.mark.parametrize("plan", parts.COMMANDS.values(), ids=parts.COMMANDS)
def test_a_command_shares_out_its_time_and_runs_a_benchmark_alone(plan):
    assert sum(stage.time_share for stage in plan.stages) == pytest.approx(1)
    for stage in plan.stages:
        assert sum(stage.job_shares.values()) <= 1
        assert len(stage.job_shares) == 1 or not any("bench" in part for part in stage.job_shares)


@pytest.mark.parametrize("command", parts.COMMANDS)
def test_a_command_leaves_one_archive_of_its_logs(quick_kit, command):
    printed = printed_by(start(quick_kit, command), 0)
    assert os.listdir(quick_kit.parent / "out") == [f"{command}.tar.gz"]
    files = archived(quick_kit, command)
    assert printed.startswith(files.pop("summary.txt"))
    assert set(files) == {f"{part}.log" for part in parts_of(command)}


def test_a_command_keeps_an_earlier_archive(quick_kit):
    printed = printed_by(start(quick_kit, "check"), 0)
    assert "guest: left out\n" in printed
    assert "4 parts passed, 0 failed, 2 left out\n" in printed
    printed_by(start(quick_kit, "check", "--tests", "zzz"), 1)
    assert "one in 10, no cache:  All" in archived(quick_kit, "check")["conformance.log"]
    assert "no test has 'zzz'" in archived(quick_kit, "check-2")["conformance.log"]


def test_a_hang_costs_only_its_test_or_its_part(quick_kit):
    body = f'[ "$1" = hangs ] && exec sleep 600; echo "{PASSING}"'
    fake_suite(quick_kit, suites.DEVICE_TESTS, ["hangs", "later"], body)
    fake_benchmarks(quick_kit, "if sys.argv[-1].endswith('step '): time.sleep(600)")
    running = [
        start(quick_kit, name, "--seconds", "16", "--jobs", "1") for name in ("check", "bench")
    ]
    check, bench = (printed_by(process, 1) for process in running)
    assert "device: FAILED (1 passed, 1 failed" in check
    assert "FAILED: hangs: ran out of time" in check
    assert "3 parts passed, 1 failed" in check
    assert "FAILED: benchmarks: ran out of time" in bench
    assert "3 parts passed, 1 failed" in bench


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_command_leaves_its_archive(quick_kit, number):
    body = f"echo so far; kill -{number:d} $PPID; exec sleep 600"
    fake_suite(quick_kit, suites.DEVICE_TESTS, ["one"], body)
    printed = printed_by(start(quick_kit, "check", "bench"), 1)
    assert "INTERRUPTED" in printed
    assert os.listdir(quick_kit.parent / "out") == ["check.tar.gz"]
    assert "one: was interrupted\nso far" in archived(quick_kit, "check")["device.log"]


def test_a_fault_of_the_kits_own_costs_only_its_part(quick_kit):
    with (quick_kit / "tools/gpu_kit/workloads.py").open("a") as file:
        file.write("TOPICS = 0\n")
    summary = run(quick_kit, "training", "device", status=1)
    assert "FAILED: the kit: ValueError" in summary
    assert "device: passed" in summary


def test_the_summary_stays_short_when_many_tests_fail(kit):
    fake_suite(kit, suites.DEVICE_TESTS, [f"test{number}" for number in range(30)], "exit 1")
    summary = run(kit, "device", status=1)
    assert (summary.count("FAILED: test"), "and 25 more in device.log" in summary) == (5, True)
    assert (kit.parent / "out/device.log").read_text().count("FAILED: test") == 30


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("assert sw.__file__.startswith(os.getcwd()) and sw.tensor([2]).item() == 2", "passed"),
        ("pytest.skip('no GPU')", "FAILED"),
        ("assert False", "FAILED"),
    ],
)
def test_every_guest_test_must_pass(kit, body, verdict):
    file = kit / "tests/cuda/test_guest.py"
    assert file.read_text() == (ROOT / "tests/cuda/test_guest.py").read_text()
    file.write_text(f"import os, pytest, strewn as sw\ndef test_a(): pass\ndef test_b(): {body}")
    assert f"guest: {verdict}" in run(kit, "guest", status=verdict != "passed", rehearse=False)


def test_a_device_that_does_not_open_fails_every_part(kit):
    (kit / "build/libstrewn-mock.so").unlink()
    summary = run(kit, status=1)
    assert summary.count("libstrewn-mock.so is not beside the library") == len(parts.PARTS)
    assert summary.endswith(f"0 parts passed, {len(parts.PARTS)} failed\n")


@pytest.mark.parametrize(
    ("body", "note"),
    [
        ("echo 1 failed; exit 1", "ended with status 1: 1 failed"),
        ("kill -SEGV $$", "ended with status -11"),
        ("echo No tests ran", "checked nothing"),
        (f"echo 'SKIPPED: one' '{PASSING}'", "was skipped"),
    ],
)
def test_only_a_test_that_ran_and_checked_something_passes(kit, body, note):
    fake_suite(kit, suites.DEVICE_TESTS, ["one"], body)
    assert f"FAILED: one: {note}" in run(kit, "device", status=1)


def test_training_that_differs_from_the_cpus_fails(kit):
    script(kit / "build/examples/nerf/nerf", '[ "$4" = cpu ] && echo 20.0 dB || echo 18.9 dB')
    assert "FAILED: nerf: 18.9 on mock, 20.0 on the CPU" in run(kit, "training", status=1)


def test_a_benchmark_that_prints_no_counts_fails(kit):
    (kit / "benchmarks/run.py").write_text("")
    assert "bench-steps: FAILED" in run(kit, "bench-steps", status=1)


def test_a_failure_comes_before_the_other_notes(tmp_path):
    slow = suites.judge_sanitized("slow", steps.Finished(None, BANNER), required=False)
    outcomes = [slow] * logs.MAX_NOTES + [steps.Outcome("last", steps.FAILED, "a finding")]
    logs.Summary(tmp_path).record("memcheck", outcomes)
    notes = (tmp_path / "summary.txt").read_text().splitlines()[1:3]
    assert notes == ["  FAILED: last: a finding", "  unfinished: slow: ran out of time"]


@pytest.mark.parametrize("pattern", workloads.SCALING)
def test_each_filter_of_the_cpu_benchmarks_finds_a_case(pattern):
    assert any(_matches(case, [_pattern(pattern)]) for case in CASES)


def test_the_cpu_benchmarks_get_1_to_16_cores(monkeypatch):
    def run_pinned(command, *_):
        threads = min(len(command[2].split(",")), quota)
        return steps.Finished(
            0, f"a pass: {threads} threads\n1 targets met; 0 cases failed, 0 skipped"
        )

    monkeypatch.setattr(machine, "run", run_pinned)
    kit = machine.Kit("mock", {}, 0, 0, 1, "", False)
    for cores, quota, expected in ((64, 64, [1, 2, 4, 8, 16]), (6, 6, [1, 2, 4]), (16, 2, [1, 2])):
        monkeypatch.setattr(os, "sched_getaffinity", lambda _, cores=cores: set(range(cores)))
        passed = [each.name for each in workloads.scaling(kit) if each.verdict == steps.PASSED]
        assert passed == [f"cores: {count}" for count in expected], quota


@pytest.mark.parametrize("tool", suites.SANITIZERS)
def test_a_sanitizer_wraps_each_test(kit, tool):
    settings = "$2, one in $STREWN_TEST_ONE_IN, no cache: $STREWN_CUDA_NO_CACHE"
    wrapper = f'echo "{settings}"; while [ ! -x "$1" ]; do shift; done; "$@" && echo "{CLEAN}"'
    script(kit / "bin/compute-sanitizer", wrapper)
    summary = run(kit, tool, "--tests", "a padding row of NaN", rehearse=False)
    assert f"{tool}: passed (1 passed" in summary
    assert f"{tool}, one in 20, no cache: 1\n" in (kit.parent / f"out/{tool}.log").read_text()


@pytest.mark.parametrize(
    ("output", "line"),
    [
        (BANNER + PASSING + CLEAN, "sanitizer-probe: passed (1 passed, 0 failed"),
        (BANNER + "========= Error: Device not supported", "Error: Device not supported"),
    ],
)
def test_the_probe_says_whether_the_sanitizer_works(kit, output, line):
    script(kit / "bin/compute-sanitizer", f'echo "{output}"')
    assert line in run(kit, "sanitizer-probe", status=CLEAN not in output, rehearse=False)


def test_a_missing_sanitizer_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(machine, "TOOLKIT_PROGRAMS", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(machine.UnavailableError, match="compute-sanitizer is neither"):
        machine.toolkit_program("compute-sanitizer")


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
        (0, BANNER + PASSING + NO_CUDA, False, steps.LEFT_OUT),
        (0, BANNER + PASSING + NO_CUDA, True, steps.FAILED),
        (1, BANNER + "1 failed\n" + NO_CUDA, False, steps.FAILED),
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
    def owners(key):
        filters = {part: _pattern(workloads.case_filter(part)) for part in workloads.BENCHMARKS}
        return [part for part, pattern in filters.items() if pattern.search(key)]

    owned = {case.key: owners(case.key) for case in gpu.cases(rehearsal=False)}
    assert {part for (part,) in owned.values()} == set(workloads.BENCHMARKS)
    assert owners("a new group: step backward: small:") == ["bench-forward"]
    assert owners("step forward and backward: 1") == ["bench-steps"]


def test_a_changed_kernel_is_rebuilt_with_line_information(kit, tmp_path):
    """With the real nvcc and flags, on one small kernel in place of the module's."""
    backend = shutil.copytree(ROOT / "backends/cuda", tmp_path / "checkout/backends/cuda")
    build_file = backend / "meson.build"
    text = re.sub(r"files\([^)]*\)", "[]", build_file.read_text())
    build_file.write_text(text.replace("device_sources = []", "device_sources = files('new.cpp')"))

    def rebuild(value):
        (backend / "new.cpp").write_text(
            '#include "contract/backend.h"\n'
            "int missing();\n"
            "__global__ void fill(int* out) { *out = 1; }\n"
            f'extern "C" [[gnu::visibility("default")]] int stw_value() {{ return {value}; }}\n'
        )
        command = [kit / "rebuild", tmp_path / "checkout", "--architectures", "90"]
        environment = os.environ | {"PYTHON": sys.executable}
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    module = kit / "build/libstrewn-cuda.so"
    done = rebuild("42")
    assert done.returncode == 0, done.stdout + done.stderr
    assert ctypes.CDLL(module).stw_value() == 42
    good = module.read_bytes()
    assert b".nv_debug_line_sass" in good
    assert re.search(
        "the kit's module is as it was: .*undefined symbol", rebuild("missing()").stderr
    )
    assert module.read_bytes() == good


def test_a_kit_over_the_limit_is_not_written(tmp_path, monkeypatch):
    output = tmp_path / "kit.tar.gz"
    monkeypatch.setattr(pack_gpu_kit, "_fill", lambda kit, *_: kit.write_bytes(os.urandom(200_000)))
    monkeypatch.setattr(pack_gpu_kit, "MAX_BYTES", 100_000)
    monkeypatch.setattr(sys, "argv", ["pack", "--output", str(output)])
    with pytest.raises(SystemExit, match=r"has 0\.2 MB, and must be under 0\.1"):
        pack_gpu_kit.main()
    assert not output.exists()


def test_a_build_without_the_module_gives_no_kit(build, tmp_path):
    module, output = tmp_path / "libstrewn-cuda.so", tmp_path / "kit.tar.gz"
    packed = pack(build, "--module", module, "--output", output)
    assert (packed.returncode, output.exists()) == (1, False)
    assert packed.stderr.startswith(f"not built: {module}.")
