"""The program of docs/distributed.md."""

import re
import subprocess
from pathlib import Path

from mpirun import BUILD, MODULE, run, table_in

ROOT = Path(__file__).resolve().parents[2]


def test_the_program_trains_and_saves_one_table():
    manual = (ROOT / "docs/distributed.md").read_text()
    Path("train.cpp").write_text(re.search(r"```cpp\n(.*?)```", manual, re.S)[1])
    headers = [f"-I{ROOT}/include", f"-I{ROOT}/distributed/include"]
    libraries = [
        MODULE / "libstrewn-mpi.so",
        BUILD / "libstrewn.so",
        f"-Wl,-rpath,{MODULE}:{BUILD}",
    ]
    subprocess.check_call(["c++", "-std=c++20", "train.cpp", *headers, *libraries])
    assert run(2, "./a.out") == "saved\n"
    assert table_in("table.safetensors").shape == (100000, 16)
