"""Each component treats every code point as `tokenizers` does, whose Unicode is of several ages."""

import pytest
from oracle import assert_same_ids, showing
from samples import characters
from tokenizers import Regex
from tokenizers import normalizers as n
from tokenizers import pre_tokenizers as p

CHARACTERS = characters(unassigned_planes=False)
CATEGORIES = "Lu Ll Lt Lm Lo Mn Mc Me Nd Nl No Pc Pd Ps Pe Pi Pf Po Sm Sc Sk So Zs Zl Zp Cc Cf Co"


def in_batches(form):
    texts = [form.format(character) for character in CHARACTERS]
    return ["".join(texts[start : start + 64]) for start in range(0, len(texts), 64)]


@pytest.mark.parametrize(
    "normalizer",
    [n.BertNormalizer(), n.Lowercase(), n.StripAccents(), n.Nmt(), n.NFKD(), n.NFC(), n.NFKC()],
    ids=lambda normalizer: type(normalizer).__name__,
)
def test_a_normaliser(normalizer):
    assert_same_ids(showing(normalizer), in_batches("a{}"))


def test_marks_are_put_in_order_and_composed():
    assert_same_ids(showing(n.NFC()), in_batches("a\u0345{}\u0334\u0301"))


@pytest.mark.parametrize(
    "pre_tokenizer",
    [p.BertPreTokenizer(), p.Whitespace(), p.Digits(), p.ByteLevel()],
    ids=lambda pre_tokenizer: type(pre_tokenizer).__name__,
)
def test_a_pre_tokenizer(pre_tokenizer):
    assert_same_ids(showing(None, pre_tokenizer), in_batches("a{0}1{0}"))


def test_the_categories_of_a_regular_expression():
    # Each becomes a control character, so those go first.
    names = sorted(CATEGORIES.split(), key=lambda name: name != "Cc")
    steps = [
        n.Replace(Regex(rf"\p{{{name}}}"), chr(number + 2)) for number, name in enumerate(names)
    ]
    assert_same_ids(showing(n.Sequence(steps)), in_batches("{}"))
