"""The benchmarks of exported models run."""

import re
import subprocess
import sys
from pathlib import Path

RUN = Path(__file__).resolve().parents[1] / "run.py"


def bench(build, *words):
    command = [sys.executable, RUN, "--build", build, *words]
    return subprocess.run(command, capture_output=True, text=True)


def test_every_model_has_a_case():
    from workloads.exports import models, serving

    assert list(serving.GOALS) == list(models.MODELS)


def test_an_export_agrees_with_onnx_runtime(build):
    result = bench(build, "--quick", "--rounds", "1", "exports: bag classifier, batch 1$")
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search("batch 1 .*ONNX Runtime", result.stdout)
