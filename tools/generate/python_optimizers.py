"""The optimizers' algorithms and settings in Python."""

from optimizer_table import Optimizers, Setting, read_optimizers
from python_text import INDENT, bracketed, docstring, sorted_names
from table import Family
from text import NOTICE, blocks


def files(_: list[Family]) -> dict[str, str]:
    table = read_optimizers()
    return {
        "bindings/python/strewn/optim.py": _classes(table),
        "bindings/python/strewn/_optimizer_settings.py": _settings(table),
    }


def _keywords(table: Optimizers, names: list[str]) -> list[str]:
    """The learning rate is an argument of its own."""
    keywords = (at.python for at in table.settings[1:] if at.name in names)
    return [f'"{keyword}"' for keyword in dict.fromkeys(keywords)]


def _tuple(opening: str, items: list[str], indent: str = "") -> str:
    return bracketed(f"{opening} = (", items, ",)" if len(items) == 1 else ")", indent)


def _classes(table: Optimizers) -> str:
    names = sorted_names(["Optimizer", "Settings", *(at.name for at in table.algorithms)])
    classes = [
        f"class {algorithm.name}({algorithm.extends or 'Optimizer'}):\n"
        f"{docstring(algorithm.doc)}\n\n{INDENT}_algorithm = {number}\n"
        + _tuple("_own_settings", _keywords(table, algorithm.settings), INDENT)
        for number, algorithm in enumerate(table.algorithms, 1)
    ]
    top = blocks(
        '"""Optimizers, with PyTorch\'s formulas and defaults. A step costs what the rows touched '
        f'cost.\n\n{NOTICE}\n"""',
        "from ._optimizer import Optimizer\nfrom ._optimizer_settings import Settings",
        bracketed("__all__ = [", [f'"{name}"' for name in names], "]"),
    )
    return "\n\n".join([top, *(f"{text}\n" for text in classes)])


def _settings(table: Optimizers) -> str:
    keywords: dict[str, list[Setting]] = {}
    for setting in table.settings[1:]:
        keywords.setdefault(setting.python, []).append(setting)
    words = ", ".join(f'"{word}"' for word in table.sparse_rule.words)
    members, docs, fields = [], [], []
    for keyword, group in keywords.items():
        kinds = [f"Literal[{words}]" if at.kind == "sparse_rule" else at.kind for at in group]
        kind = f"tuple[{', '.join(kinds)}]" if len(kinds) > 1 else kinds[0]
        members.append(f"{INDENT}{keyword}: {kind}")
        for place, setting in enumerate(group):
            name = f"{keyword}[{place}]" if len(group) > 1 else keyword
            docs.append(f"`{name}`: {table.describe(setting).replace('false', 'False')}.")
        names = ", ".join(f'"{at.name}"' for at in group)
        fields.append(f'"{keyword}": ("{group[0].kind}", [{names}])')
    doc = docstring("The settings of a group, beside its learning rate.", docs)
    return blocks(
        f'"""The optimizers\' keywords.\n\n{NOTICE}\n"""',
        "from typing import Literal, TypedDict",
        _tuple("SHARED_SETTINGS", _keywords(table, table.shared))
        + "\n# Each keyword's type, and the fields of the C struct that it sets.\n"
        + bracketed("FIELDS = {", fields, "}"),
        f"\nclass Settings(TypedDict, total=False):\n{doc}",
        "\n".join(members),
    )
