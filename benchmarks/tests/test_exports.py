"""The benchmarks of exported models run, and their figures go into the page alone."""

import re
import subprocess
import sys
from pathlib import Path

from harness.cases import DEFAULT, ONE_THREAD, Case, Measurement, Pass, Settings
from reports import page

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


def test_a_report_on_part_of_a_group_is_refused(build):
    assert "every case of the groups" in bench(build, "--report", "exports: DLRM").stderr


def test_a_group_is_added_to_the_page_and_then_replaced(tmp_path):
    path = tmp_path / "page.md"
    old = f"prose\n{page.START}\n\nhead\n\n### first\n\nkept\n\n### last\n\nkept\n\n{page.END}\n"
    path.write_text(old)
    case = Case("new", "case", print)
    for peer in (2, 3):
        taken = {case.key: Measurement(seconds=1, peers={"peer": peer})}
        results = {name: Pass(name, 1, 1, taken) for name in (DEFAULT, ONE_THREAD)}
        page.rewrite_groups(path, [case], results, Settings(tmp_path, tmp_path, 5, alone=False))
        text = path.read_text()
        section = text[text.index("### new") : text.index("### last")]
        assert text.replace(section, "") == old
        assert re.findall(r"\| peer \| (\S+) s", section) == [f"{peer}.00"]
