"""A sentence-transformers folder with an ONNX file gives that package's vectors."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from exporting import INPUTS, WIDTH, export
from samples import edit, glosses, random_texts
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import (
    Dense,
    Normalize,
    Pooling,
    Transformer,
)

import strewn as sw

TEXTS = [*glosses(800), *random_texts(50), " ".join(glosses(1000)), ""]


@pytest.fixture
def folder(tiny_bert, tmp_path):
    return shutil.copytree(tiny_bert, tmp_path / "model")


def save(folder, *modules, length=32, **settings):
    model = SentenceTransformer(
        modules=[Transformer(str(folder), max_seq_length=length), *modules], **settings
    )
    model.save(str(folder), create_model_card=False)
    return model


def assert_same_vectors(model, path):
    np.testing.assert_allclose(
        sw.Embedder.load(path).embed(TEXTS).tolist(), model.encode(TEXTS), atol=1e-4
    )


@pytest.mark.parametrize("mode", [*Pooling.POOLING_MODES, ("max", "cls")])
def test_each_pooling(folder, mode):
    assert_same_vectors(save(folder, Pooling(WIDTH, mode)), folder)


def test_the_older_spelling_of_the_settings(folder):
    save(folder, Pooling(WIDTH))
    flags = {"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": True}
    (folder / "1_Pooling/config.json").write_text(
        json.dumps({"word_embedding_dimension": WIDTH} | flags)
    )
    (folder / "sentence_bert_config.json").unlink()
    (folder / "sentence_roberta_config.json").write_text(
        '{"max_seq_length": 9, "do_lower_case": true}'
    )
    assert_same_vectors(SentenceTransformer(str(folder)), folder)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("tokenizer_config.json", {"truncation_side": "left"}),
        ("tokenizer_config.json", {"tokenizer_class": "BertTokenizer", "do_lower_case": False}),
        ("tokenizer_config.json", {"tokenizer_class": "BertTokenizer", "strip_accents": False}),
        ("tokenizer_config.json", {"do_lower_case": False}),
        (
            "tokenizer.json",
            {"truncation": {"max_length": 9, "strategy": "OnlySecond", "stride": 0}},
        ),
        ("sentence_bert_config.json", {"processing_kwargs": {"text": {"max_length": 12}}}),
        ("config_sentence_transformers.json", {"default_prompt_name": "query", "prompts": {}}),
    ],
)
def test_settings_in_the_other_files(folder, name, changes):
    save(folder, Pooling(WIDTH))
    edit(folder / name, **changes)
    assert_same_vectors(SentenceTransformer(str(folder)), folder)


def test_a_causal_model_with_no_modules_gets_its_last_token(folder):
    edit(folder / "config.json", architectures=["BertForCausalLM"])
    assert_same_vectors(SentenceTransformer(str(folder)), folder)


def test_dense_layers_normalisation_and_a_prompt(folder):
    head = (
        Dense(WIDTH, 8),
        Dense(8, 5, bias=False, activation_function=torch.nn.Identity()),
        Normalize(),
    )
    model = save(
        folder, Pooling(WIDTH), *head, prompts={"query": "query: "}, default_prompt_name="query"
    )
    assert_same_vectors(model, folder)


def test_a_plain_transformers_folder_gets_the_mean(folder):
    assert_same_vectors(SentenceTransformer(str(folder)), folder)


@pytest.mark.parametrize(
    "settings",
    [
        {"inputs": INPUTS[:1]},
        {"inputs": INPUTS[:2], "dtype": torch.int32},
        {"axes": (1, "length")},
        {"axes": ("batch", 32)},
    ],
    ids=["no mask", "i32", "one text", "one length"],
)
def test_other_exports_by_their_path(folder, settings):
    model = save(folder, Pooling(WIDTH))
    export(model, folder / "onnx/other.onnx", **settings)
    (folder / "onnx/model.onnx").unlink()
    assert_same_vectors(model, folder / "onnx/other.onnx")


def test_it_runs_on_a_device(folder, second_device):
    model = save(folder, Pooling(WIDTH), Dense(WIDTH, 8))
    sw.set_device(second_device)
    assert_same_vectors(model, folder)


def test_threads_share_it_in_any_index_base(tiny_bert):
    embedder = sw.Embedder.load(tiny_bert)
    expected = embedder.embed(TEXTS).numpy()

    def embed(start):
        sw.set_index_base(start % 2)
        np.testing.assert_allclose(
            embedder.embed(TEXTS[start::7]).numpy(), expected[start::7], atol=1e-5
        )

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(embed, range(28)))
    assert embedder.embed([]).shape == (0, WIDTH)


def test_it_has_no_static_table(tiny_bert):
    with pytest.raises(sw.ArgumentError, match="is an encoder, and has no static table"):
        sw.Embedder.load(tiny_bert).quantize()


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("modules.json", "Normalize", "LayerNorm", "lacks the module LayerNorm"),
        ("modules.json", "sentence_transformers.", "custom.", "lacks the module custom"),
        ("sentence_bert_config.json", '"text"', '"message"', 'lacks the setting "message"'),
        ("2_Normalize/config.json", "sentence_embedding", "token_embeddings", "module_input_name"),
        ("1_Pooling/config.json", '"mean"', '"median"', "lacks the pooling median"),
        (
            "1_Pooling/config.json",
            str(WIDTH),
            "17",
            "vectors of width 17, and its ONNX model gives 16",
        ),
        (
            "tokenizer.json",
            '"[UNK]": 1',
            '"[UNK]": 1, "novel one": 29528',
            "its table has only 29528 rows",
        ),
    ],
)
def test_an_inconsistent_folder_is_refused(folder, name, old, new, cause):
    save(folder, Pooling(WIDTH), Normalize())
    (folder / name).write_text((folder / name).read_text().replace(old, new))
    with pytest.raises(sw.FormatError, match=cause):
        sw.Embedder.load(folder)


def test_a_folder_with_no_onnx_file_says_what_to_do(folder):
    shutil.rmtree(folder / "onnx")
    with pytest.raises(sw.FormatError, match="export the model to ONNX"):
        sw.Embedder.load(folder)
