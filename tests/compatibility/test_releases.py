"""Programs and files from every release still work."""

import shutil
import subprocess

import pytest
from surface import BUILD, LIBRARY, RELEASES, TODAY, client, constants, facade, run

each_release = pytest.mark.parametrize(
    "release", sorted(RELEASES.iterdir()), ids=lambda path: path.name
)


def changes(description, library):
    allowed = RELEASES.with_name("allowed.abignore")
    options = [
        "--no-added-syms",
        "--no-architecture",
        "--no-default-suppression",
        "--suppressions",
        allowed,
    ]
    result = subprocess.run(
        ["abidiff", *options, description, library], capture_output=True, text=True
    )
    return result.stdout + result.stderr if result.returncode else None


def words(text):
    def value(word):
        try:
            return float(word)
        except ValueError:
            return word

    return [value(word) for word in text.split()]


@each_release
def test_the_library_keeps_its_name_symbols_and_their_versions(release):
    assert changes(release / "symbols.abi", LIBRARY) is None


@each_release
def test_functions_and_structs_keep_their_types(release, tmp_path):
    assert changes(release / "types.abi", facade(TODAY, tmp_path)) is None


@each_release
def test_constants_keep_their_values(release, tmp_path):
    frozen = constants([release / "include"], tmp_path)
    assert {"STW_BOOL 10", "STW_MAX_NDIM 8"} <= frozen <= constants(TODAY, tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "is_a_break"),
    [
        ("int64_t group, double learning_rate", "int64_t group, float learning_rate", True),
        ("  double beta1;", "  double inserted;\n  double beta1;", True),
        ("STW_API void stw_optimizer_retain(stw_optimizer* optimizer);", "", True),
        ("} stw_optimizer_options;", "double appended; } stw_optimizer_options;", False),
    ],
)
def test_the_check_tells_a_break_from_growth(old, new, is_a_break, tmp_path):
    headers = shutil.copytree(RELEASES / "0.1/include", tmp_path / "include")
    header = headers / "strewn/optimizer.h"
    header.write_text(header.read_text().replace(old, new))
    assert bool(changes(RELEASES / "0.1/types.abi", facade([headers], tmp_path))) == is_a_break


@each_release
@pytest.mark.parametrize("headers", ["its own", "today's"])
def test_its_client_reads_its_files_and_new_ones_alike(release, headers, tmp_path):
    program = client(release, TODAY if headers == "today's" else [release / "include"], tmp_path)
    expected = pytest.approx(words((release / "expected.txt").read_text()), abs=1e-5)
    assert words(run(program, "read", release / "files")) == expected
    run(program, "write", tmp_path)
    assert words(run(program, "read", tmp_path)) == expected


def test_a_classifier_that_two_ranks_trained_still_predicts():
    program = BUILD / "examples/text-classifier/text-classifier"
    model = RELEASES / "0.1/files/classifier.safetensors"
    answers = run(program, "predict", "--model", model, "red apple", "fast train")
    expected = "fruit 0.9954 red apple vehicle 0.9958 fast train"
    assert words(answers) == pytest.approx(words(expected), abs=2e-4)


def test_the_edge_recommender_remembers_its_user_and_learns_as_it_did(tmp_path):
    """The user liked 2 and 4, disliked 3, and added 99."""
    program, files = BUILD / "examples/edge-recommender/edge-recommender", RELEASES / "0.1/files"
    user = shutil.copy(files / "edge-user.safetensors", tmp_path)
    lines = run(program, files / "edge-model.safetensors", user, input="top 30\n").splitlines()
    items = [int(line.split("\t")[0]) for line in lines[:-1]]
    assert set(items) == {99, *range(1, 21)} - {2, 3, 4}

    commands = "top 3\nlike 7\nlike 99\ndislike 6\nadd 100 | 9 | 11\ntop 4\n"
    answers = run(program, files / "edge-model.safetensors", user, input=commands)
    expected = "16 1.3044 18 1.1924 14 1.1675 16 0.7726 14 0.7101 18 0.7039 20 0.6435"
    assert words(answers.replace("ok", "")) == pytest.approx(words(expected), abs=2e-4)
