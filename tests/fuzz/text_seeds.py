"""Writes first inputs for text.cpp into a folder: `python3 text_seeds.py FOLDER`."""

import base64
import json
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

TEXT = "It's  AB ab\u0301 <s> 語 12,ª\r\n👩‍👧 aabab".encode()
TOKENS = ["<s>", "a", "b", "ab", "##b", "Ġ", "▁", "<0x61>", "aab"]
IDS = {token: i for i, token in enumerate(TOKENS)}


def typed(name, **fields):
    return {"type": name, **fields}


def character_map():
    """It replaces "a" by "b"."""
    units = [0] * 128
    units[ord("a")] = 1 << 10 | 1 << 8 | ord("a")
    return base64.b64encode(struct.pack("<129I", 512, *units) + b"b\0").decode()


def tokenizers():
    a, b = ({"Sequence": {"id": name, "type_id": 0}} for name in "AB")
    start = {"SpecialToken": {"id": "<s>", "type_id": 1}}
    common = {
        "added_tokens": [{"content": "<s>", "lstrip": True, "rstrip": True, "single_word": True}],
        "truncation": {"max_length": 20, "strategy": "LongestFirst", "direction": "Left"},
        "padding": {
            "strategy": {"Fixed": 4},
            "pad_id": 0,
            "pad_type_id": 0,
            "pad_to_multiple_of": 2,
        },
        "post_processor": typed(
            "TemplateProcessing",
            single=[start, a],
            pair=[a, start, b],
            special_tokens={"<s>": {"ids": [0]}},
        ),
    }
    expression = {"Regex": r"(?i:'s|'t)|[^\r\n\p{L}]?+\p{L}{1,3}|^\s+(?!\S)|\x{61}$"}
    split = typed("Split", pattern=expression, behavior="Isolated")
    forms = [typed("NFKC"), typed("Strip"), typed("Replace", pattern={"String": "b"}, content="ab")]
    pipelines = [
        (
            typed("BertNormalizer"),
            typed("BertPreTokenizer"),
            typed(
                "WordPiece",
                vocab=IDS,
                unk_token="<s>",
                continuing_subword_prefix="##",
                max_input_chars_per_word=9,
            ),
        ),
        (
            typed("Sequence", normalizers=forms),
            typed("Sequence", pretokenizers=[split, typed("ByteLevel"), typed("Digits")]),
            typed("BPE", vocab=IDS, merges=["a b", ["a", "ab"]], byte_fallback=True),
        ),
        (
            typed("Precompiled", precompiled_charsmap=character_map()),
            typed("Metaspace", replacement="▁", prepend_scheme="first"),
            typed("Unigram", vocab=[[token, -1.5e-1] for token in TOKENS], unk_id=0),
        ),
    ]
    for parts in pipelines:
        file = common | dict(zip(["normalizer", "pre_tokenizer", "model"], parts, strict=True))
        yield [json.dumps(file, ensure_ascii=False).encode()]


def embedder(tokenizer):
    tensors = {
        "embeddings": ("I8", [2, 2], 4),
        "mapping": ("I32", [9], 36),
        "weights": ("F32", [9], 36),
    }
    header, size = {}, 0
    for name, (dtype, shape, length) in tensors.items():
        header[name] = {
            "dtype": dtype,
            "shape": shape,
            "data_offsets": [size, size := size + length],
        }
    text = json.dumps(header).encode()
    modules = [
        {"type": f"sentence_transformers.{name}", "path": ""}
        for name in ("StaticEmbedding", "Normalize")
    ]
    return [
        *(b"model.safetensors", struct.pack("<Q", len(text)) + text + bytes(size)),
        *(b"config.json", b'{"max_length": 9}', b"modules.json", json.dumps(modules).encode()),
        *(b"tokenizer.json", tokenizer),
    ]


def fasttext_models():
    with tempfile.TemporaryDirectory() as name:
        lines = Path(name, "lines")
        lines.write_bytes(b"".join(b"__label__%d %s\n" % (i, TEXT[:12]) for i in range(3)))
        common = ["-input", lines, "-output", Path(name, "model"), "-verbose", "0", "-thread", "1"]
        for loss in ("hs", "ova"):
            settings = f"-loss {loss} -dim 3 -bucket 270 -minn 1 -maxn 3 -wordNgrams 2".split()
            subprocess.run(["fasttext", "supervised", *common, *settings], check=True)
            subprocess.run(
                ["fasttext", "quantize", *common, "-cutoff", "260", "-qnorm"], check=True
            )
            yield from ([Path(name, f"model.{ending}").read_bytes()] for ending in ("bin", "ftz"))


seeds = [*tokenizers(), embedder(next(tokenizers())[0]), *fasttext_models()]
for number, parts in enumerate(seeds):
    Path(sys.argv[1], f"text-{number}").write_bytes(b"\n<<>>\n".join([TEXT, *parts]))
