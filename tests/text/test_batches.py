"""Templates, truncation and padding, and the forms in which texts go in and ids come out."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from oracle import assert_same_ids, lists, ours_for, showing
from samples import glosses, random_texts, shared
from tokenizers import Tokenizer, processors

import strewn as sw

FIRST = ["a" * (i % 13) for i in range(169)]
SECOND = ["b" * (i // 13) for i in range(169)]
TEMPLATE = processors.TemplateProcessing(
    single="$A:1 <two>:2",
    pair="<one> $B:3 <two>:1 $A",
    special_tokens=[("<one>", 300), {"id": "<two>", "ids": [301, 302], "tokens": ["x", "y"]}],
)
PROCESSORS = [
    None,
    processors.BertProcessing(("[SEP]", 301), ("[CLS]", 300)),
    processors.RobertaProcessing(("</s>", 301), ("<s>", 300)),
    processors.ByteLevel(),
    processors.Sequence([processors.ByteLevel(), TEMPLATE]),
]


@pytest.fixture(scope="module")
def path():
    return shared("model2vec/test-model-float32/tokenizer.json")


@pytest.fixture(scope="module")
def bert(path):
    return sw.Tokenizer.load(path)


def assert_same_matrices(theirs, pairs, special_tokens=True):
    inputs = list(zip(FIRST, pairs, strict=True)) if pairs else FIRST
    expected = theirs.encode_batch(inputs, add_special_tokens=special_tokens)
    ours = ours_for(theirs)
    ids, mask, type_ids = ours.encode_padded(FIRST, pairs, special_tokens=special_tokens)
    assert ids.tolist() == [one.ids for one in expected]
    assert mask.tolist() == [one.attention_mask for one in expected]
    assert type_ids.tolist() == [one.type_ids for one in expected]
    flat, _ = ours.encode(FIRST, pairs, special_tokens=special_tokens)
    assert flat.tolist() == ids.numpy()[mask.numpy() == 1].tolist()


@pytest.mark.parametrize("processor", PROCESSORS, ids=lambda processor: type(processor).__name__)
@pytest.mark.parametrize("pairs", [None, SECOND], ids=["single", "pairs"])
@pytest.mark.parametrize("direction", ["right", "left"])
def test_templates_truncation_and_padding(processor, pairs, direction):
    theirs = showing()
    theirs.post_processor = processor
    theirs.enable_padding(direction=direction, pad_id=7, pad_type_id=4)
    for limit in (100, 12, 9, 5, 4):
        theirs.enable_truncation(limit, direction=direction)
        assert_same_matrices(theirs, pairs)
        assert_same_matrices(theirs, pairs, special_tokens=False)


@pytest.mark.parametrize("strategy", ["only_first", "only_second"])
def test_truncating_one_text_of_a_pair(strategy):
    theirs = showing()
    theirs.enable_padding()
    theirs.enable_truncation(14, strategy=strategy)
    assert_same_matrices(theirs, SECOND)
    with pytest.raises(sw.ArgumentError, match="the other is too long by itself"):
        ours_for(theirs).encode(FIRST, SECOND, max_length=13)


@pytest.mark.parametrize("settings", [{"length": 40}, {"pad_to_multiple_of": 8}])
def test_padding_is_as_long_as_the_file_says(settings):
    theirs = showing()
    theirs.enable_padding(**settings)
    assert_same_matrices(theirs, SECOND)


def test_a_file_that_does_not_pad_gets_its_pad_token():
    theirs = showing()
    theirs.add_special_tokens(["<s>", "<pad>"])
    assert ours_for(theirs).encode_padded(["", "a"])[0].tolist() == [[257, 257], [97, 1]]


def test_max_length_replaces_the_limit_of_the_file():
    theirs = showing()
    theirs.post_processor = PROCESSORS[1]
    theirs.enable_truncation(5)
    ours = ours_for(theirs)
    assert [len(ours.encode("a" * 9, max_length=limit)[0]) for limit in (None, 0, 7, 2)] == [
        5,
        12,
        7,
        2,
    ]
    with pytest.raises(sw.ArgumentError, match="the special tokens take 2"):
        ours.encode("a", max_length=1)
    with pytest.raises(sw.ArgumentError, match="negative"):
        ours.encode("a", max_length=-1)


def test_a_real_tokenizer_and_its_vocabulary(path, bert):
    theirs = Tokenizer.from_file(str(path))
    assert_same_ids(theirs, glosses(10) + random_texts(2000), sw.Tokenizer.load(path.parent))
    assert bert.vocabulary_size == theirs.get_vocab_size()
    assert {token: i for i, token in enumerate(bert.vocabulary())} == theirs.get_vocab()


def test_the_ids_are_what_a_bag_takes_in_either_base(bert):
    table = np.arange(bert.vocabulary_size, dtype=np.float32)[:, None]
    texts = ["hello world", "", "again"]
    sums = [[sum(ids)] for ids in lists(*bert.encode(texts))]
    for base in (0, 1):
        sw.set_index_base(base)
        assert sw.embedding_bag(table, *bert.encode(texts), mode="sum").tolist() == sums


def test_texts_may_be_any_iterable_or_one_text(bert):
    texts = ["hello world", "zero\0inside", "", "é"]
    expected = [bert.encode([text])[0].tolist() for text in texts]
    assert bert.encode(texts[0])[0].tolist() == expected[0]
    for form in (
        texts,
        tuple(texts),
        iter(texts),
        np.array(texts),
        [text.encode() for text in texts],
    ):
        assert lists(*bert.encode(form)) == expected


def test_no_texts_give_no_ids(bert):
    assert [tensor.shape for tensor in bert.encode([])] == [(0,), (0,)]
    assert [tensor.shape for tensor in bert.encode_padded([])] == [(0, 0)] * 3


@pytest.mark.parametrize(
    "bad",
    [
        b"ab\xff",
        b"ab\xc3",
        b"ab\x80",
        b"ab\xc0\xaf",
        b"ab\xe0\x80\xaf",
        b"ab\xf4\x90\x80\x80",
        "ab\ud800",
    ],
)
def test_what_is_not_utf8_is_refused_by_its_position(bert, bad):
    texts = [*glosses(50), bad, b"\xa9 would finish it", bad]
    with pytest.raises(
        sw.ArgumentError, match=r"texts\[\d+\] is not valid UTF-8, at byte 2"
    ) as raised:
        bert.encode(texts)
    assert raised.value.position == len(texts) - 3
    with pytest.raises(sw.ArgumentError, match=r"pairs\[0\] is not valid UTF-8"):
        bert.encode(["fine"], [bad])


def test_what_is_no_text_is_refused(bert):
    with pytest.raises(sw.DtypeError, match="holds nan at position 1"):
        bert.encode(["fine", float("nan")])
    with pytest.raises(sw.ArgumentError, match="is a dict"):
        bert.encode({"text": ["fine"]})
    with pytest.raises(sw.ShapeError, match="pairs has 1 texts, and texts has 2"):
        bert.encode(["a", "b"], ["c"])


def test_threads_share_a_tokenizer(path, bert):
    batches = [glosses()[start::40] for start in range(40)]
    expected = [bert.encode(batch)[0].tolist() for batch in batches]
    fresh = sw.Tokenizer.load(path)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda batch: fresh.encode(batch)[0].tolist(), batches)) == expected


def test_the_ids_go_to_the_device_of_the_context(bert, second_device):
    expected = bert.encode_padded(["hello world", "a"])[0].tolist()
    sw.set_device(second_device)
    ids = bert.encode_padded(["hello world", "a"])[0]
    assert (ids.device, ids.tolist()) == (sw.device(), expected)
