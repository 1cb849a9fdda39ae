"""The generated part of the R package's shim. A routine that is written by hand is left alone."""

import re
from os.path import commonprefix
from pathlib import Path

import r_api_routines
import r_operator_routines
from c_api import header_texts, read_headers
from r_routines import Routine
from r_signatures import functions
from table import Family
from text import NOTICE, blocks

FOLDER = "bindings/r/src"
SOURCES = Path(__file__).resolve().parents[2] / FOLDER
# What the shim itself calls, or what R has in another form: the counts are lengths of its lists,
# and the index base is always 1. A ready-made model is fitted in pieces, so that Ctrl-C is heard,
# and its file goes through an archive, which also gets the names of its columns.
NO_ROUTINE = re.compile(
    r"_(retain|release|init|dlpack(_async)?)$|^stw_(error|status|dtype)_"
    r"|^stw_tensor_(create|borrow|read|data)$"
    r"|_(input|output|initializer|tensor|metadata)_count$|^stw_context_(set_)?index_base$"
    r"|^stw_(text_classifier|recommender)_(fit|save|load)$"
)


def files(families: list[Family]) -> dict[str, str]:
    operators = [r_operator_routines.routine(function) for function in functions(families)]
    by_hand = _by_hand()
    done = {routine.name for routine in operators + by_hand}
    headers = read_headers(families)
    structs = {name: fields for header in headers for name, fields in header.structs.items()}
    others = [
        r_api_routines.routine(function, structs)
        for header in headers
        for function in header.functions
        if function.name.removeprefix("stw_") not in done and not NO_ROUTINE.search(function.name)
    ]
    routines, enums = operators + others + by_hand, _enums(families)
    return {
        f"{FOLDER}/generated.h": _declarations(routines, enums),
        f"{FOLDER}/generated_operators.c": _source(
            "The operators", *(routine.definition for routine in operators)
        ),
        f"{FOLDER}/generated_api.c": _source(
            "All that is no operator", *(routine.definition for routine in others)
        ),
        f"{FOLDER}/generated_tables.c": _source(
            "The words of each enum, and the routines that R registers",
            *(_words(name, constants) for name, constants in enums.items()),
            _registered(routines),
        ),
    }


def _by_hand() -> list[Routine]:
    paths = sorted(path for path in SOURCES.glob("*.c") if not path.name.startswith("generated"))
    code = "".join(path.read_text("utf-8") for path in paths)
    heads = re.findall(r"^SEXP r_(\w+)\(([^)]*)\)", code, re.M)
    return [Routine(name, re.findall(r"SEXP (\w+)", listed), []) for name, listed in heads]


def _enums(families: list[Family]) -> dict[str, list[str]]:
    code = "".join(header_texts(families).values())
    code = re.sub(r"/\*.*?\*/", "", code, flags=re.S)
    found = re.findall(r"typedef int\d+_t stw_(\w+);\s*enum \{(.*?)\}", code, re.S)
    return {name: re.findall(r"STW_\w+", listed) for name, listed in found}


def _words(name: str, constants: list[str]) -> str:
    constants = [constant for constant in constants if constant != "STW_OK"]
    prefix = commonprefix(constants).rpartition("_")[0] + "_"
    words = "".join(f'{{"{at.removeprefix(prefix).lower()}", {at}}},\n' for at in constants)
    return f"const Word {name}_words[] = {{\n{words}{{NULL, 0}},\n}};"


def _registered(routines: list[Routine]) -> str:
    # A cast through `void (*)(void)` is the one that compilers take to be meant.
    macro = "#define ROUTINE(name, count) {#name, (DL_FUNC)(void (*)(void))r_##name, count}"
    entries = "".join(f"ROUTINE({at.name}, {len(at.parameters)}),\n" for at in routines)
    return f"{macro}\n\nconst R_CallMethodDef routines[] = {{\n{entries}{{NULL, NULL, 0}},\n}};"


def _declarations(routines: list[Routine], enums: dict[str, list[str]]) -> str:
    return blocks(
        f"/* The routines that R calls, for shim.h. {NOTICE} */",
        "\n".join(f"extern const Word {name}_words[];" for name in enums),
        "extern const R_CallMethodDef routines[];",
        "\n".join(f"{routine.head};" for routine in routines),
    )


def _source(title: str, *parts: str) -> str:
    return blocks(f'/* {title}. {NOTICE} */\n#include "shim.h"', *parts)
