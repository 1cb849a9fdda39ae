"""Starts ranks on loopback, and reads their checkpoints without Strewn."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np

BUILD = Path(os.environ["STREWN_BUILD_DIR"])
MODULE = BUILD / "distributed"
SETTINGS = {
    "oob_tcp_if_include": "lo",
    "btl_tcp_if_include": "lo",
    "pml": "ob1",
    "btl": "self,tcp",
    # There may be more ranks than cores.
    "mpi_yield_when_idle": "1",
    "odls_base_sigkill_timeout": "0",
    "plm": "isolated",
}
ENVIRONMENT = os.environ | {f"OMPI_MCA_{name}": value for name, value in SETTINGS.items()}


def start(ranks, *command):
    options = ["--allow-run-as-root", "--host", "localhost:4", "--bind-to", "none"]
    return subprocess.Popen(
        ["mpirun", *options, "--timeout", "240", "-np", str(ranks), *map(str, command)],
        env=ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def run(ranks, *command, succeeds=True):
    job = start(ranks, *command)
    output = job.communicate()[0]
    assert (job.returncode == 0) == succeeds, output
    return output


def kill_a_rank(job, is_time):
    """Kills one of the job's own children, and waits for mpirun to end the rest."""
    while not is_time():
        assert job.poll() is None, job.communicate()[0]
        time.sleep(0.001)
    children = Path(f"/proc/{job.pid}/task").glob("*/children")
    os.kill(int(" ".join(file.read_text() for file in children).split()[-1]), signal.SIGKILL)
    job.communicate()
    assert job.returncode != 0


def _tensors(path):
    data = Path(path).read_bytes()
    end = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:end])
    header.pop("__metadata__", None)
    types = {"F32": np.float32, "F64": np.float64, "I64": np.int64}
    return {
        name: np.frombuffer(
            data[end:][slice(*entry["data_offsets"])], types[entry["dtype"]]
        ).reshape(entry["shape"])
        for name, entry in header.items()
    }


def table_in(path):
    """The whole table, by the rules of docs/files.md."""
    index = _tensors(path)
    if "table" in index:
        return index["table"]
    save, count = index["strewn.shards"]
    shards = [
        _tensors(f"{path}.shards/{save}-{rank}.safetensors")["table"] for rank in range(count)
    ]
    table = np.empty_like(np.concatenate(shards))
    for rank, shard in enumerate(shards):
        table[rank::count] = shard
    return table
