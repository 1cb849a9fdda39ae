"""The whole C API as its headers declare it, for raw layers that bind more than the operators."""

import re
from dataclasses import dataclass
from pathlib import Path

import c_headers
import optimizer_library
from c_types import Parameter
from table import Family

HEADERS = Path(__file__).resolve().parents[2] / "include/strewn"


@dataclass(frozen=True)
class Declaration:
    name: str
    result: str
    parameters: list[Parameter]


@dataclass(frozen=True)
class Header:
    name: str  # "graph", or "operators/gather"
    constants: dict[str, int]
    structs: dict[str, list[Parameter]]
    functions: list[Declaration]


def header_texts(families: list[Family]) -> dict[str, str]:
    """By name: those of the top folder, then the operators'. Generated ones are up to date."""
    texts = {path.stem: path.read_text("utf-8") for path in sorted(HEADERS.glob("*.h"))}
    # It comes first, since Julia needs a struct before the functions that take it.
    options = Path(optimizer_library.HEADER).stem
    texts = {options: "", **texts} | {options: optimizer_library.header()}
    for name, text in c_headers.files(families).items():
        texts[name.removeprefix("include/strewn/").removesuffix(".h")] = text
    return texts


def read_headers(families: list[Family]) -> list[Header]:
    """Empty ones are left out."""
    texts = header_texts(families)
    headers = [parse_header(name, text) for name, text in texts.items()]
    return [header for header in headers if header.constants or header.functions]


def _parameter(text: str) -> Parameter:
    *words, name = text.split()
    return Parameter(" ".join(words), name)


def _declaration(head: str, listed: str) -> Declaration:
    result, name = _parameter(head)
    parameters = [] if listed == "void" else [_parameter(text) for text in listed.split(",")]
    return Declaration(name, result, parameters)


def parse_header(name: str, text: str) -> Header:
    code = re.sub(r"/\*.*?\*/", "", text, flags=re.S)
    constants = re.findall(r"\b(STW_\w+)(?: =)? (\d+)\b", code)
    structs = re.findall(r"typedef struct (\w+) \{(.*?);\s*\}", code, re.S)
    functions = re.findall(r"^STW_API ([^(]+)\(([^)]*)\);", code, re.M)
    return Header(
        name,
        {constant: int(value) for constant, value in constants},
        {struct: [_parameter(field) for field in fields.split(";")] for struct, fields in structs},
        [_declaration(head, listed) for head, listed in functions],
    )
