"""Each part of a tokenizer.json gives the ids of `tokenizers`, on random text in many scripts."""

import json
import random

import pytest
from oracle import assert_same_ids, showing
from samples import glosses, random_texts
from tokenizers import AddedToken, Regex, Tokenizer, models, trainers
from tokenizers import normalizers as n
from tokenizers import pre_tokenizers as p

TEXTS = random_texts(2000)
BEHAVIORS = ["removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous"]
EXPRESSIONS = [
    r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+",
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+",
    r"[^\r\n\p{L}\p{N}]?+[\p{Lu}\p{Lt}\p{M}]*[\p{Ll}\p{Lo}\p{M}]+(?i:'s|'ll)?|\d{2}|\P{L}",
    r" ?[^(\s|[.,!?…。\uff0c、।\u06d4،])]+",
    r"^[a-f]+|[a-z-]{2,}$|a(b|c(?=d))?.|[\u4e00-\x{4e80}\-]\D",
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}| ?[^\s\p{L}\p{N}]++|\s++$|\s",
    r"\A +| +\z|\w+!|[\w-]{3}|\W\W",
]


def named(component):
    return type(component).__name__


@pytest.mark.parametrize(
    "normalizer",
    [
        *[n.NFD(), n.NFKD(), n.NFC(), n.NFKC(), n.Lowercase(), n.StripAccents(), n.Nmt()],
        *[n.Strip(), n.Strip(left=False), n.Strip(right=False), n.Prepend("▁")],
        *[
            n.BertNormalizer(),
            n.BertNormalizer(lowercase=False),
            n.BertNormalizer(strip_accents=False),
        ],
        n.BertNormalizer(False, False, True, False),
        *[n.Replace(" ", "▁"), n.Replace("ab", ""), n.Replace(Regex(" {2,}"), " ")],
        n.Sequence([n.Replace("''", '"'), n.NFKD(), n.StripAccents(), n.Sequence([n.Lowercase()])]),
    ],
    ids=named,
)
def test_a_normaliser(normalizer):
    assert_same_ids(showing(normalizer), TEXTS + glosses(500))


@pytest.mark.parametrize(
    "pre_tokenizer",
    [
        *[p.BertPreTokenizer(), p.Whitespace(), p.WhitespaceSplit(), p.CharDelimiterSplit("a")],
        *[p.Digits(), p.Digits(individual_digits=True), *map(p.Punctuation, BEHAVIORS)],
        *[
            p.ByteLevel(add_prefix_space=a, use_regex=b)
            for a in (True, False)
            for b in (True, False)
        ],
        *[p.Metaspace("▁", a, b) for a in ("always", "first", "never") for b in (True, False)],
        *[p.Split("a", behavior, invert) for behavior in BEHAVIORS for invert in (True, False)],
        *[p.Split(Regex(expression), "isolated") for expression in EXPRESSIONS],
        *[p.Sequence([p.WhitespaceSplit(), p.Metaspace("▁", a)]) for a in ("always", "first")],
        p.Sequence([p.Digits(individual_digits=True), p.ByteLevel(), p.Punctuation()]),
    ],
    ids=named,
)
def test_a_pre_tokenizer(pre_tokenizer):
    tokenizer = showing(None, pre_tokenizer)
    tokenizer.add_special_tokens(["<s>"])
    assert_same_ids(tokenizer, TEXTS + glosses(500))


@pytest.mark.parametrize(
    "splitter", [p.WhitespaceSplit(), p.Punctuation(), p.Sequence([])], ids=named
)
@pytest.mark.parametrize(
    "normalizer",
    [
        *[n.BertNormalizer(), n.NFKC(), n.Strip(), n.Prepend("! "), n.Nmt()],
        *[n.Replace(Regex(r"\s+|[ab]"), "x y"), n.Replace(Regex(r"\A[\s▁]+"), "")],
        n.Sequence([n.NFKD(), n.Replace(".", " . "), n.Strip(), n.Lowercase()]),
    ],
    ids=named,
)
def test_metaspace_marks_what_came_from_the_first_character(normalizer, splitter):
    tokenizer = showing(normalizer, p.Sequence([splitter, p.Metaspace(prepend_scheme="first")]))
    assert_same_ids(tokenizer, [*TEXTS, "…and", "¨a", "ﷺ b", "語言", "\x01a", "a", "ab b"])


@pytest.mark.parametrize("seed", range(12))
def test_added_tokens(seed):
    draw = random.Random(seed)
    tokenizer = showing(n.Lowercase(), p.Metaspace())
    for text in ["[MASK]", "<s>", "<mask>", "ab", "abc", "Ba", "'", "...", "é", "<0x41>"]:
        flags = {
            name: draw.random() < 0.5 for name in ("single_word", "lstrip", "rstrip", "normalized")
        }
        tokenizer.add_tokens([AddedToken(text, **flags)])
    assert_same_ids(tokenizer, [*TEXTS, "<0x41> Ba bA  ab  abc"])


def trained(model, trainer, pre_tokenizer, **changes):
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = pre_tokenizer
    tokenizer.train_from_iterator(glosses(200) + random_texts(100, seed=1), trainer)
    file = json.loads(tokenizer.to_str())
    file["model"] |= changes
    return Tokenizer.from_str(json.dumps(file))


BYTES = [f"<0x{byte:02X}>" for byte in range(0xF0)]  # so some characters cannot be spelled
COMMON = {"vocab_size": 4000, "special_tokens": ["<unk>", *BYTES], "show_progress": False}


@pytest.mark.parametrize("pre_tokenizer", [p.Whitespace(), p.Metaspace(split=False)], ids=named)
@pytest.mark.parametrize(
    ("affixes", "changes"),
    [
        ({}, {}),
        ({}, {"unk_token": "<unk>"}),
        ({}, {"unk_token": "<unk>", "fuse_unk": True, "byte_fallback": True}),
        ({}, {"ignore_merges": True, "byte_fallback": True}),
        ({"continuing_subword_prefix": "##", "end_of_word_suffix": "</w>"}, {"unk_token": "<unk>"}),
    ],
)
def test_bpe(pre_tokenizer, affixes, changes):
    tokenizer = trained(
        models.BPE(), trainers.BpeTrainer(**COMMON, **affixes), pre_tokenizer, **changes
    )
    long_words = ["".join(glosses(300)).replace(" ", ""), "s" * 10_001, "the" * 5000]
    assert_same_ids(tokenizer, TEXTS + glosses(50) + long_words)


@pytest.mark.parametrize("seed", range(4))
def test_bpe_whose_merges_are_in_any_order(seed):
    draw = random.Random(seed)
    words = ["a", "b", "c"]
    while len(words) < 60:
        merged = draw.choice(words[:20]) + draw.choice(words[:8])
        words += [merged] * (merged not in words)
    merges = [(left, right) for left in words for right in words if left + right in words]
    draw.shuffle(merges)
    tokenizer = Tokenizer(models.BPE({word: i for i, word in enumerate(words)}, merges))
    assert_same_ids(
        tokenizer, ["".join(draw.choices("abc", k=k)) for k in [*range(99), 5000, 50_000]]
    )


@pytest.mark.parametrize("pre_tokenizer", [p.Metaspace(), p.Metaspace(split=False)], ids=named)
@pytest.mark.parametrize("byte_fallback", [False, True])
def test_unigram(pre_tokenizer, byte_fallback):
    trainer = trainers.UnigramTrainer(**COMMON, unk_token="<unk>")
    file = json.loads(
        trained(models.Unigram(), trainer, p.Metaspace(), byte_fallback=byte_fallback).to_str()
    )
    tokenizer = Tokenizer.from_str(json.dumps(file | {"added_tokens": []}))
    tokenizer.pre_tokenizer = pre_tokenizer
    assert_same_ids(tokenizer, TEXTS + glosses(50) + ["s" * count for count in range(40)])


@pytest.mark.parametrize(
    "changes", [{}, {"max_input_chars_per_word": 7}, {"continuing_subword_prefix": ""}]
)
def test_word_piece(changes):
    model = models.WordPiece(unk_token="<unk>")
    tokenizer = trained(model, trainers.WordPieceTrainer(**COMMON), p.BertPreTokenizer(), **changes)
    assert_same_ids(tokenizer, TEXTS + glosses(50))


def test_word_level():
    model = models.WordLevel(unk_token="<unk>")
    assert_same_ids(
        trained(model, trainers.WordLevelTrainer(**COMMON), p.Whitespace()), TEXTS + glosses(50)
    )
