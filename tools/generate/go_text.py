"""Go's names and comments, laid out as gofmt would."""

import re

from text import NOTICE, wrap

HEAD = f"// Code generated from the C API. DO NOT EDIT.\n// {NOTICE}"
SPELLINGS = {
    **{word: word.upper() for word in ("csr", "id", "nd", "simd")},
    "dlpack": "DLPack",
    "dtype": "DType",
    "fasttext": "FastText",
    "inplace": "InPlace",
    "nan": "NaN",
    "ndim": "NDim",
}
RESERVED = {"map": "keyMap", "type": "kind"}


def exported(name: str) -> str:
    """`stw_gather_nd` and `STW_GATHER_ND` give `GatherND`."""
    words = name.lower().removeprefix("stw_").split("_")
    return "".join(SPELLINGS.get(word, word.capitalize()) for word in words)


def constant(name: str) -> str:
    """The raw layer's constants keep C's capitals, since `IndexFill` is also a function."""
    return name.removeprefix("STW_")


def local(name: str) -> str:
    first, _, rest = name.removeprefix("stw_").partition("_")
    return RESERVED.get(name, first + exported(rest))


def comment(doc: str, indent: str = "") -> str:
    return "\n".join(f"{indent}// {line}".rstrip() for line in wrap(doc))


def prose(doc: str, names: dict[str, str]) -> str:
    """A text of the table with Go's spelling of `names`, and of the constants."""
    doc = re.sub(r"`(\w+)`", lambda found: names.get(found[1], found[1]), doc)
    doc = re.sub(r"\bSTW_\w+", lambda found: exported(found[0]), doc)
    doc = re.sub(r"\bINT64_(M\w+)", lambda found: f"math.{found[1].title()}Int", doc)
    return re.sub(r"\bnull(s?)\b", r"nil\1", doc).replace("`", "")


def aligned(rows: list[tuple[str, str]]) -> str:
    width = max(len(left) for left, _ in rows)
    return "\n".join(f"\t{left:{width}} {right}" for left, right in rows)


def parameter_list(parameters: list[tuple[str, str]]) -> str:
    """Neighbours of one type share it."""
    following = [kind for _, kind in parameters[1:]] + [""]
    pairs = zip(parameters, following, strict=False)
    return ", ".join(name if kind == after else f"{name} {kind}" for (name, kind), after in pairs)
