"""Static embedders give model2vec's vectors, and can be fine-tuned, quantised and saved."""

import gc
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from model2vec import StaticModel
from safetensors.numpy import load_file, save_file
from samples import banking77, edit, glosses, random_texts, shared
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, Normalize, StaticEmbedding
from tokenizers import Tokenizer

import strewn as sw

LAYOUTS = ["float32", "float16", "int8", "sentence-transformers", "vocab-quantized"]
LONG = [
    " ".join(glosses(100)),
    "a " * 600 + "b " * 600,
    "internationalization " * 200 + "end " * 200,
]
TEXTS = glosses(100) + random_texts(500) + LONG


def layout(name):
    return shared(f"model2vec/test-model-{name}")


@pytest.fixture
def folder(tmp_path):
    """A model of width 32 that may be changed."""
    copy = shutil.copytree(layout("float32"), tmp_path / "model", copy_function=shutil.copyfile)
    table = np.random.default_rng(0).standard_normal((29528, 32), np.float32)
    save_file({"embeddings": table}, copy / "model.safetensors")
    return copy


def assert_close(embedder, expected, texts=TEXTS, tolerance=2e-5):
    np.testing.assert_allclose(
        embedder.embed(texts).numpy(), expected, atol=tolerance, rtol=tolerance
    )


@pytest.mark.parametrize(
    ("name", "expected", "text"),
    [
        ("float32", "short", "hello world"),
        ("float32", "long", " ".join(["hello"] * 1000)),
        ("vocab-quantized", "vocab_quantized", " ".join(["hello"] * 1000)),
    ],
    ids=["short", "long", "vocab-quantized"],
)
def test_the_vectors_that_model2vec_expects(name, expected, text):
    vectors = json.loads(shared(f"model2vec/embeddings_{expected}.json").read_text())
    assert_close(sw.Embedder.load(layout(name)), vectors, text)


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_gives_the_vectors_of_the_package(name):
    expected = StaticModel.from_pretrained(layout(name)).encode(TEXTS)
    assert_close(
        sw.Embedder.load(layout(name)), expected, tolerance=1e-3 if name == "float16" else 1e-4
    )


@pytest.mark.parametrize("changes", [{"normalize": False}, {"max_length": 5}, {"max_length": None}])
def test_the_settings_of_the_folder_hold(folder, changes):
    edit(folder / "config.json", **changes)
    assert_close(sw.Embedder.load(folder), StaticModel.from_pretrained(folder).encode(TEXTS))


def test_a_folder_that_sentence_transformers_wrote(tmp_path):
    torch.manual_seed(0)
    table = StaticEmbedding(
        Tokenizer.from_file(str(layout("float32") / "tokenizer.json")), embedding_dim=24
    )
    prompts = {
        "prompts": {"query": "find this: "},
        "default_prompt_name": "query",
        "truncate_dim": 6,
    }
    model = SentenceTransformer(modules=[table, Dense(24, 8), Normalize()], **prompts)
    model.save(str(tmp_path / "first"))
    embedder = sw.Embedder.load(tmp_path / "first")
    assert_close(embedder, model.encode(TEXTS))
    embedder.trainable().save(tmp_path / "second")
    assert_close(embedder, SentenceTransformer(str(tmp_path / "second")).encode(TEXTS))


def test_the_table_stays_as_small_as_it_is_stored():
    gc.collect()
    before = sw.memory_counters().live_bytes
    mapped = sw.Embedder.load(layout("float32"))
    assert sw.memory_counters().live_bytes < before + 10_000  # of a table of 236 KB
    assert sw.Embedder.load(layout("int8")).table.quantized_bits == 8
    assert mapped.table.shape == (29528, mapped.width)


def test_a_vector_has_the_same_bits_in_any_batch_base_or_mode(folder):
    embedder = sw.Embedder.load(folder)
    whole = embedder.embed(TEXTS).numpy()
    assert np.array_equal(embedder.embed(TEXTS[5]).numpy(), whole[5:6])
    assert np.array_equal(embedder.trainable().embed(TEXTS).numpy(), whole)
    assert embedder.embed([]).shape == (0, 32)
    assert not embedder.embed(["", "\u2603"]).numpy().any()
    sw.set_index_base(1)
    assert np.array_equal(embedder.embed(TEXTS).numpy(), whole)


@pytest.mark.parametrize("name", ["float32", "int8", "vocab-quantized"])
def test_it_runs_on_a_device(name, second_device):
    on_host = sw.Embedder.load(layout(name))
    expected = on_host.embed(TEXTS).numpy()
    sw.set_device(second_device)
    np.testing.assert_allclose(
        sw.Embedder.load(layout(name)).embed(TEXTS).tolist(), expected, atol=1e-4
    )
    with pytest.raises(sw.BackendError, match="another device"):
        on_host.embed("a")


def test_fine_tuning_follows_pytorch_while_it_serves(folder):
    texts = [text for text, _ in banking77()[::50]]
    target = np.random.default_rng(1).standard_normal((len(texts), 32), np.float32)
    original = sw.Embedder.load(folder)
    before = original.embed(texts).numpy()
    tuned = original.trainable()
    optimizer = sw.optim.SGD([tuned.table], lr=0.5)

    ids, offsets = (
        torch.from_dlpack(part)
        for part in sw.Tokenizer.load(folder).encode(texts, special_tokens=False)
    )
    table = torch.tensor(original.table.numpy(), requires_grad=True)
    expected = []
    for _ in range(6):
        vectors = torch.nn.functional.normalize(
            torch.nn.functional.embedding_bag(ids, table, offsets, padding_idx=1)
        )
        expected.append(vectors.detach().numpy())
        (gradient,) = torch.autograd.grad((vectors * torch.from_numpy(target)).sum(), table)
        table = (table - 0.5 * gradient).detach().requires_grad_()

    def serve(_):
        with sw.no_grad():
            return tuned.embed(texts).numpy()

    with ThreadPoolExecutor(2) as pool:
        served = pool.map(serve, range(40))
        for _ in range(5):
            sw.sum(tuned.embed(texts) * target).backward()
            optimizer.step()
        assert all(any(np.allclose(one, step, atol=1e-4) for step in expected) for one in served)
    assert_close(tuned, expected[-1], texts, 1e-4)
    assert np.array_equal(original.embed(texts).numpy(), before)
    tuned.save(folder)
    assert_close(tuned, StaticModel.from_pretrained(folder).encode(texts), texts)


@pytest.mark.parametrize(("bits", "least_cosine"), [(8, 0.9999), (4, 0.98)])
def test_a_quantised_table_is_saved_as_it_is(folder, tmp_path, bits, least_cosine):
    original = sw.Embedder.load(folder)
    small = original.quantize(bits)
    vectors = small.embed(glosses(100)).numpy()
    assert (vectors * original.embed(glosses(100)).numpy()).sum(1).min() > least_cosine
    small.save(tmp_path / "new" / "small")
    loaded = sw.Embedder.load(tmp_path / "new" / "small")
    assert loaded.table.quantized_bits == bits
    assert np.array_equal(loaded.embed(glosses(100)).numpy(), vectors)
    assert "embeddings" not in load_file(tmp_path / "new/small/model.safetensors")
    loaded.trainable().save(tmp_path / "plain")
    assert_close(loaded, StaticModel.from_pretrained(tmp_path / "plain").encode(TEXTS))


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_saved_copy_opens_in_the_package(name, tmp_path):
    sw.Embedder.load(layout(name)).save(tmp_path)
    expected = StaticModel.from_pretrained(layout(name)).encode(TEXTS)
    assert np.array_equal(StaticModel.from_pretrained(tmp_path).encode(TEXTS), expected)


def test_a_save_replaces_no_other_model(folder):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(sw.ArgumentError, match="holds another model"):
        sw.Embedder.load(layout("vocab-quantized")).save(folder)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_save_leaves_a_linked_table_alone(folder, tmp_path):
    blob = (folder / "model.safetensors").rename(tmp_path / "blob")
    (folder / "model.safetensors").symlink_to(blob)
    before = blob.read_bytes()
    with pytest.raises(sw.ArgumentError, match="is a link"):
        sw.Embedder.load(folder).quantize().save(folder)
    assert blob.read_bytes() == before


ROWS = np.zeros((29528, 2), np.float32)


@pytest.mark.parametrize(
    ("tensors", "cause"),
    [
        ({"embeddings": ROWS[:100]}, "has 29528 tokens, and its table has only 100 rows"),
        ({"other": ROWS}, 'no tensor "embeddings"'),
        ({"embeddings": ROWS.ravel()}, "must be a matrix"),
        ({"embeddings": ROWS.astype(np.int64)}, "must be a matrix of reals or of i8"),
        ({"embeddings": ROWS, "weights": np.ones(9)}, "its weights has only 9 rows"),
        ({"embeddings": ROWS[:4], "mapping": np.full(29528, 4)}, "its mapping names row 4"),
        ({"embeddings": ROWS, "mapping": np.zeros(29528)}, "must be a vector of integers"),
    ],
)
def test_an_inconsistent_table_is_refused(folder, tensors, cause):
    save_file(tensors, folder / "model.safetensors")
    with pytest.raises(sw.FormatError, match=f"as an embedder: .*{cause}"):
        sw.Embedder.load(folder)


@pytest.mark.parametrize(
    "name", ["tokenizer.json", "model.safetensors", "config.json", "modules.json"]
)
@pytest.mark.parametrize("kept", [0, 30])
def test_a_file_that_was_cut_short_is_named(folder, name, kept):
    (folder / name).write_bytes((folder / name).read_bytes()[:kept])
    with pytest.raises(sw.FormatError, match=name):
        sw.Embedder.load(folder)


def test_a_clone_without_git_lfs_is_told_so(folder):
    (folder / "model.safetensors").write_text(
        "version https://git-lfs.github.com/spec/v1\noid sha256:0\n"
    )
    with pytest.raises(sw.FormatError, match="git lfs pull"):
        sw.Embedder.load(folder)


def test_a_module_outside_the_folder_is_refused(folder):
    module = {"type": "sentence_transformers.models.StaticEmbedding", "path": "../model"}
    (folder / "modules.json").write_text(json.dumps([module]))
    with pytest.raises(sw.FormatError, match="lies outside it"):
        sw.Embedder.load(folder)


def test_what_is_no_folder_is_refused(folder):
    with pytest.raises(sw.FileError, match="potion-base-8M"):
        sw.Embedder.load("minishlab/potion-base-8M")
    with pytest.raises(sw.ArgumentError, match="neither a model's folder nor an ONNX file"):
        sw.Embedder.load(folder / "model.safetensors")
