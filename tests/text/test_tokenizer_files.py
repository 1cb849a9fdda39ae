"""A tokenizer.json is read as people save it, and refused by name where Strewn would differ."""

import base64
import json

import pytest
from oracle import lists

import strewn as sw

WORDS = {"type": "WordLevel", "vocab": {"?": 0, "a": 1, "b": 2}, "unk_token": "?"}
BPE = {"type": "BPE", "vocab": {"a": 0, "b": 1}, "merges": []}
FIRST = {"type": "Metaspace", "replacement": "_", "prepend_scheme": "first"}
BERT = {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]}


def tokenizer(**parts):
    return sw.Tokenizer.load_bytes(json.dumps({"model": WORDS} | parts).encode())


def replacing(expression, content=" "):
    return {"type": "Replace", "pattern": {"Regex": expression}, "content": content}


def sequence(*normalizers):
    return {"type": "Sequence", "normalizers": normalizers}


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"normalizer": {"type": "Novel"}}, "lacks the normaliser Novel"),
        ({"pre_tokenizer": {"type": "UnicodeScripts"}}, "lacks the pre-tokenizer UnicodeScripts"),
        ({"post_processor": {"type": "Novel"}}, "lacks the post-processor Novel"),
        ({"post_processor": {"type": "Sequence", "processors": [BERT] * 2}}, "several templates"),
        ({"model": {"type": "Novel"}}, "lacks the model Novel"),
        ({"model": None}, 'no "model"'),
        ({"version": "3.0"}, "lacks version 3.0"),
        ({"model": BPE | {"dropout": 0.1}}, "lacks BPE dropout"),
        ({"model": BPE | {"merges": ["a b"]}}, 'lacks "ab", which a merge needs'),
        ({"model": BPE | {"merges": ["ab"]}}, '"ab" is no pair'),
        ({"model": WORDS | {"unk_token": "c"}}, 'lacks "c", its unk_token'),
        ({"model": WORDS | {"vocab": {"?": -1}}}, r'"\?" is -1, outside'),
        ({"model": WORDS | {"vocab": {"?": 2**24}}}, "outside"),
        ({"model": WORDS | {"vocab": {"?": "0"}}}, "must hold an integer"),
        ({"model": WORDS | {"vocab": {"?" * 1025: 0}}}, "the limit is 1024"),
        (
            {"model": {"type": "Unigram", "vocab": [["a", -1]], "unk_id": 1}},
            '"unk_id" is 1, outside',
        ),
        ({"model": {"type": "Unigram", "vocab": [["a", -1e300]]}}, "score is beyond"),
        ({"model": {"type": "Unigram", "vocab": [["a"]]}}, "too short"),
        ({"normalizer": {"type": "Precompiled", "precompiled_charsmap": "////AA"}}, "is damaged"),
        ({"normalizer": sequence(*[{"type": "NFD"}] * 257)}, "more than 256 steps"),
        ({"truncation": {"max_length": 5, "strategy": "Novel"}}, "lacks the truncation Novel"),
        ({"padding": {"strategy": {"Fixed": 2**40}, "pad_id": 0, "pad_type_id": 0}}, "outside"),
        ({"pre_tokenizer": {"type": "Sequence", "pretokenizers": [FIRST] * 2}}, "first after"),
    ],
)
def test_a_refusal_names_its_cause(parts, cause):
    with pytest.raises(sw.FormatError, match=f"cannot read the bytes as a tokenizer: .*{cause}"):
        tokenizer(**parts)


@pytest.mark.parametrize(
    "expression",
    [
        r"(ab)+",
        r"a+?",
        r"(?i:é)",
        r"\bA",
        r"(a)\1",
        r"(?<=a)b",
        r"\p{Han}",
        r"[a&&b]",
        r"a*",
        r"(?i:ss)",
        "(a",
        "a)",
        "[a",
        "a{2,1}",
    ],
)
def test_an_expression_outside_the_subset_is_refused(expression):
    with pytest.raises(sw.FormatError, match="Strewn lacks the regular expression"):
        tokenizer(normalizer=replacing(expression))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not valid JSON"),
        (b'{"model": {"vocab": ', "not valid JSON, at byte 21"),
        (b'{"model": "\xff"}', "not valid JSON"),
        (b"[1]", "must hold an object"),
        (b"[" * 65 + b"]" * 65, "more than 64 levels"),
        (b" " * (10**8 + 1), "the limit is 100000000"),
    ],
    ids=range(6),
)
def test_damage_is_refused(data, cause, tmp_path):
    (tmp_path / "tokenizer.json").write_bytes(data)
    with pytest.raises(sw.FormatError, match=f"tokenizer.json as a tokenizer: .*{cause}"):
        sw.Tokenizer.load(tmp_path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(sw.FileError, match=r"tokenizer\.json"):
        sw.Tokenizer.load(tmp_path)


def test_an_editor_may_have_saved_it():
    file = {"pre_tokenizer": {"type": "WhitespaceSplit"}, "model": WORDS}
    file["truncation"] = {"max_length": 3.0}
    saved = json.dumps(file, indent="\t").replace("\n", "\r\n").encode("utf-8-sig")
    assert lists(*sw.Tokenizer.load_bytes(saved).encode("b a c a")) == [[2, 1, 0]]


def test_a_pattern_may_not_take_quadratic_time():
    spaced = " " * 10**6 + "a"
    assert lists(
        *tokenizer(normalizer=replacing(r"\A +|\s+$", "")).encode([f"b{spaced}", f"{spaced} "])
    ) == [[0], [1]]
    with pytest.raises(sw.ArgumentError, match="more than linear time"):
        tokenizer(normalizer=replacing(r"\s(?=\s*a)")).encode(spaced)


def test_a_normaliser_may_not_grow_a_text_without_bound():
    with pytest.raises(sw.FormatError, match="over 64 times as long"):
        tokenizer(normalizer=sequence(*[replacing("a", "aa")] * 100)).encode("a")


def test_a_character_map_that_points_outside_itself_is_refused():
    units = [0] * 256
    units[ord("é".encode()[:1])] = 0x7FFFC000 | 0x100 | "é".encode()[0]
    data = b"".join(number.to_bytes(4, "little") for number in [4 * len(units), *units])
    damaged = {"type": "Precompiled", "precompiled_charsmap": base64.b64encode(data).decode()}
    with pytest.raises(sw.FormatError, match="is damaged"):
        tokenizer(normalizer=damaged).encode("é")


def test_a_character_with_no_token_and_no_unknown_one_is_an_error():
    with pytest.raises(sw.ArgumentError, match='no token for "é"'):
        tokenizer(model={"type": "Unigram", "vocab": [["a", -1]]}).encode("aé")


def test_bpe_needs_its_unknown_token_only_for_an_unknown_character():
    lacking = tokenizer(model=BPE | {"unk_token": "?"})
    assert lists(*lacking.encode("ba")) == [[1, 0]]
    with pytest.raises(sw.ArgumentError, match="lacks its unk_token"):
        lacking.encode("abc")
