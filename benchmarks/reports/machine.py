"""Describes what a run ran on."""

import importlib.metadata
import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

import strewn as sw

PEERS = {"PyTorch": "torch", "NumPy": "numpy", "JAX": "jax", "ONNX Runtime": "onnxruntime"}
OPTIONAL_PEERS = {"FBGEMM": "fbgemm-gpu-cpu", "faiss": "faiss-cpu", "LIBMF": "libmf"}


def conditions(command: str) -> dict[str, str]:
    """All of the below, by their names on the page."""
    return {
        "Command": f"`{command}`",
        "Hardware": _hardware(),
        "Strewn": _strewn_build(),
        "SIMD target": sw.simd_target(),
        "Peers": _peer_versions(),
    }


def _hardware() -> str:
    """The processor, its last cache, the memory and the huge-page setting."""
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    caches = sorted(Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size"))
    huge_pages = Path("/sys/kernel/mm/transparent_hugepage/enabled")
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    parts = [name[1] if name else platform.machine(), f"{len(os.sched_getaffinity(0))} cores"]
    if caches:
        parts.append(f"{int(caches[-1].read_text().strip()[:-1]) / 1024:g} MiB last-level cache")
    parts.append(f"{memory / 2**30:.0f} GiB of memory")
    if huge_pages.exists():
        parts.append("huge pages on " + re.findall(r"\[(\w+)", huge_pages.read_text())[0])
    return ", ".join(parts)


def _strewn_build() -> str:
    """The version, and the compilers that the library names."""
    comments = subprocess.check_output(
        ["readelf", "--string-dump=.comment", os.environ["STREWN_LIBRARY"]], text=True
    )
    compilers = ", ".join(re.findall(r"\] +(.+)", comments))
    return f"{sw.__version__}; {compilers}"


def _peer_versions() -> str:
    """fastText's program does not tell its version, but Debian's package does."""
    versions = [f"{name} {importlib.metadata.version(package)}" for name, package in PEERS.items()]
    for name, package in OPTIONAL_PEERS.items():
        versions += [
            f"{name} {found.version}" for found in importlib.metadata.distributions(name=package)
        ]
    if shutil.which("dpkg-query"):
        query = ["dpkg-query", "--show", "--showformat=fastText ${Version}", "fasttext"]
        versions += subprocess.run(query, capture_output=True, text=True).stdout.splitlines()
    return ", ".join([*versions, f"Python {platform.python_version()}"])
