"""The text classifier under mpirun."""

import subprocess
from pathlib import Path

import pytest
from mpirun import BUILD, kill_a_rank, run, start, table_in

CLASSIFIER = BUILD / "examples/text-classifier/text-classifier"
TRAIN = [
    CLASSIFIER,
    "train",
    "texts.csv",
    "--hold-out",
    "10",
    "--buckets",
    "20001",
    "--width",
    "16",
]


def alone(*command):
    return subprocess.check_output(command, text=True)


def accuracy(output):
    return float(output.splitlines()[-1].split("%")[0])


@pytest.fixture(autouse=True)
def _texts(_in_empty_folder):
    header, *rows = alone(CLASSIFIER, "wordnet").splitlines(keepends=True)
    Path("texts.csv").write_text("".join([header, *rows[::17]]))


@pytest.mark.parametrize("ranks", [1, 2, 4])
def test_one_more_flag_trains_a_model_that_one_process_serves(ranks):
    expected = accuracy(alone(*TRAIN, "--model", "alone"))
    output = run(ranks, *TRAIN, "--model", "model", "--distributed")
    assert output.count("training on") == output.count("epoch 3/3") == 1
    assert expected > 35
    served = accuracy(
        alone(CLASSIFIER, "eval", "texts.csv", "--hold-out", "10", "--model", "model")
    )
    assert f"{served:.2f}% held-out accuracy" in output
    assert served == pytest.approx(expected, abs=1)
    assert {path.name for path in Path().iterdir()} == {
        "texts.csv",
        "alone",
        "model",
        "model.shards",
    }


def test_the_same_command_resumes_a_killed_run():
    command = [*TRAIN, "--distributed", "--epochs", "6", "--model"]
    run(2, *command, "straight")
    kill_a_rank(start(2, *command, "killed"), Path("killed.checkpoint").exists)
    other = run(2, *command, "killed", "--batch", "32", succeeds=False)
    assert "is from a run with other texts or settings" in other
    assert "resuming after epoch" in run(2, *command, "killed")
    assert table_in("killed").tobytes() == table_in("straight").tobytes()
