"""How a text becomes table rows."""

import pytest

from support import ids_of


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("one", 1),
        ("one two three", 3),
        ("it's 5pm!", 5),
        ("naïve café", 2),
        ("где моя карта", 3),
        ("हिन्दी भाषा", 2),
        ("한국어 문장", 2),
        ("返金する", 4),
        ("ok👍", 2),
    ],
)
def test_a_text_has_a_row_for_each_word_and_each_pair(text, words):
    (ids,) = ids_of(text)
    assert len(set(ids)) == len(ids) == 2 * words - 1


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("Lost  CARD\n", "lost card"),
        ("ΚΆΡΤΑ", "κάρτα"),
        ("STRAßE", "strasse"),
        ("cafe\u0301", "café"),
        ("lost\u00a0card", "lost card"),
        ("re\u00adfund\u200b", "refund"),
        ("it\u2019s \u201cfine\u201d", 'it\'s "fine"'),
        ("\uff21\uff34\uff2d", "atm"),
    ],
)
def test_spellings_of_one_text_agree(typed, plain):
    first, second = ids_of(typed, plain)
    assert first == second != []


def test_word_order_changes_the_pair_alone():
    forward, backward = ids_of("dog bites", "bites dog")
    assert len(set(forward) & set(backward)) == 2
    assert len(set(forward) | set(backward)) == 4


@pytest.mark.parametrize("word", ["card", "счёт"])
def test_character_grams_count_characters_between_marks(word):
    (ids,) = ids_of(word, options=["--char-grams"])
    assert len(set(ids)) == 1 + 4 + 3 + 2


def test_a_misspelling_shares_character_grams():
    right, wrong = ids_of("refund", "refunt", options=["--char-grams"])
    assert len(set(right) & set(wrong)) == 4 + 3 + 2  # the pieces of "<refun"
