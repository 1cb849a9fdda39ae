"""What the classifier and the recommender share: fits, files and copies."""

import copy
import pickle
import signal
import threading

import pytest

import strewn as sw

ROWS = [f"word{n % 7} word{n % 11}" for n in range(200)], [f"id{n % 7}" for n in range(200)]
NEW_ROWS = ["word1", "word2"], ["new", "id1"]

pytestmark = pytest.mark.parametrize("kind", [sw.TextClassifier, sw.Recommender])


def answers(model):
    if isinstance(model, sw.Recommender):
        return model.recommend(ROWS[0][:5], scores=True)
    labels, probabilities = model.predict(ROWS[0][:5], k=-1)
    return labels, probabilities.tolist()


def test_progress_rises_to_one(kind):
    shares = []
    kind.fit(*ROWS, progress=shares.append)
    assert (shares, shares[-1], shares.count(1)) == (sorted(shares), 1, 1)


def test_ctrl_c_stops_a_fit(kind):
    main, shares = threading.get_ident(), []
    many = [f"word{n % 4001}" for n in range(40_000)], [n % 101 for n in range(40_000)]
    interrupt = threading.Timer(0.01, signal.pthread_kill, (main, signal.SIGINT))

    def progress(share):
        shares.append(share)
        if len(shares) == 1:
            interrupt.start()

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            kind.fit(*many, epochs=10_000, progress=progress)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert shares[-1] < 1


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))]
)
def test_a_copy_answers_alike_and_learns_alone(kind, clone):
    model = kind.fit(*ROWS)
    before, other = answers(model), clone(model)
    assert answers(other) == before
    other.learn(*NEW_ROWS)
    assert answers(model) == before != answers(other)


def test_a_loaded_model_learns_alike_and_leaves_its_file(kind, tmp_path):
    model, path = kind.fit(*ROWS), tmp_path / "model.safetensors"
    model.save(path)
    saved, loaded = path.read_bytes(), kind.load(path)
    for one in (model, loaded):
        one.learn(*NEW_ROWS)
    assert (answers(loaded), path.read_bytes()) == (answers(model), saved)


def test_a_quantised_copy_is_another_model_of_its_kind(kind):
    model = kind.fit(*ROWS)
    assert type(model.quantize(4)) is kind
    assert len({pickle.dumps(at) for at in (model, model.quantize(), model.quantize(4))}) == 3


def test_another_file_is_refused(kind, tmp_path):
    sw.save(tmp_path / "table.safetensors", {"table": [1.0]})
    with pytest.raises(sw.FormatError, match=r"table\.safetensors"):
        kind.load(tmp_path / "table.safetensors")
    with pytest.raises(sw.FileError):
        kind.load(tmp_path / "absent.safetensors")


def test_the_class_points_to_fit_and_load(kind):
    with pytest.raises(sw.ArgumentError, match="is made by its `fit` or its `load`"):
        kind()


def test_a_released_model_says_so(kind):
    with kind.fit(*ROWS) as model:
        pass
    assert repr(model) == f"{kind.__name__}(released)"
    with pytest.raises(sw.ArgumentError, match="was released"):
        model.learn(*NEW_ROWS)
