"""Real tokenizers give the ids of the `tokenizers` package."""

import pytest
from huggingface_hub import hf_hub_download
from oracle import assert_same_ids, lists, showing
from samples import banking77, characters, glosses, random_texts
from tokenizers import Tokenizer, pre_tokenizers

import strewn as sw

FAMILIES = [
    "google-bert/bert-base-uncased",
    "openai-community/gpt2",
    "FacebookAI/xlm-roberta-base",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
]
RELATIVES = [
    "google-bert/bert-base-multilingual-cased",
    "FacebookAI/roberta-base",
    "google-t5/t5-small",
    "sentence-transformers/all-mpnet-base-v2",
]


def both(name):
    path = hf_hub_download(name, "tokenizer.json")
    return Tokenizer.from_file(path), sw.Tokenizer.load(path)


@pytest.mark.parametrize("name", FAMILIES + RELATIVES)
def test_real_and_random_texts(name):
    theirs, ours = both(name)
    questions = [text for text, _ in banking77()]
    assert_same_ids(
        theirs, glosses(1 if name in FAMILIES else 10) + questions + random_texts(20_000), ours
    )
    first, second = random_texts(1000, seed=1), random_texts(1000, seed=2)
    expected = theirs.encode_batch_fast(list(zip(first, second, strict=True)))
    assert lists(*ours.encode(first, second)) == [one.ids for one in expected]


@pytest.mark.parametrize("name", FAMILIES)
def test_every_code_point_alone_and_inside_a_word(name):
    theirs, ours = both(name)
    forms = [f"{character} a{character}b " for character in characters()]
    # Few enough to a text that none is truncated.
    assert_same_ids(
        theirs, ["".join(forms[start : start + 4]) for start in range(0, len(forms), 4)], ours
    )


def test_every_character_before_and_after_one_that_sentencepiece_replaces():
    theirs, ours = both(FAMILIES[2])
    forms = [
        f"ª{character} {character}ª\u0301 {character}\u0301 "
        for character in characters(unassigned_planes=False)
    ]
    assert_same_ids(
        theirs, ["".join(forms[start : start + 16]) for start in range(0, len(forms), 16)], ours
    )


@pytest.mark.parametrize("name", FAMILIES[:3])
def test_long_words_and_runs(name):
    theirs, ours = both(name)
    runs = [unit * 50_000 for unit in ("a", "ab", " ", "\u0301\u0323", "0", "!", "語", "<s>")]
    ties = [letter * count for letter in "aehlos.0-" for count in range(1, 40)]
    assert_same_ids(theirs, [*runs, *ties, "".join(glosses(50)).replace(" ", "")], ours)


def test_metaspace_marks_what_came_from_the_first_character_after_sentencepiece():
    splitters = [
        pre_tokenizers.BertPreTokenizer(),
        pre_tokenizers.Metaspace(prepend_scheme="first"),
    ]
    theirs = showing(both(FAMILIES[2])[0].normalizer, pre_tokenizers.Sequence(splitters))
    starts = characters()[:0x3400]
    assert_same_ids(theirs, [*random_texts(5000), *(f"{start}a b" for start in starts)])
