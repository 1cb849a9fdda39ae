"""Compares Strewn's ids with those of the `tokenizers` package."""

from itertools import pairwise

from tokenizers import Tokenizer, models

import strewn as sw


def ours_for(theirs):
    return sw.Tokenizer.load_bytes(theirs.to_str().encode())


def lists(ids, offsets):
    flat = ids.tolist()
    return [flat[start:end] for start, end in pairwise([*offsets.tolist(), len(flat)])]


def assert_same_ids(theirs, texts, ours=None):
    found = lists(*(ours or ours_for(theirs)).encode(texts))
    theirs.no_padding()
    for text, own, other in zip(texts, found, theirs.encode_batch_fast(texts), strict=True):
        if own != other.ids:
            assert own == other.ids, ascii(text[:300])


def showing(normalizer=None, pre_tokenizer=None):
    """A tokenizer whose ids show each byte that reaches its model, and where each word ends."""
    vocabulary = {f"<0x{byte:02X}>": byte for byte in range(256)}
    tokenizer = Tokenizer(models.BPE(vocabulary, [], byte_fallback=True, end_of_word_suffix="\1"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, pre_tokenizer
    return tokenizer
