"""Python's layout, as `ruff format` and its rules for imports would leave it."""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence

LINE_WIDTH = 100
INDENT = "    "


def bracketed(opening: str, items: Sequence[str], closing: str, indent: str = "") -> str:
    """On one line if that fits, and otherwise with an item on each."""
    line = f"{indent}{opening}{', '.join(items)}{closing}"
    if len(line) <= LINE_WIDTH:
        return line
    lines = "".join(f"{indent}{INDENT}{item},\n" for item in items)
    return f"{indent}{opening}\n{lines}{indent}{closing}"


def docstring(doc: str, bullets: Iterable[str] = ()) -> str:
    """For the body of a function or a class."""

    def filled(text: str, hanging: str = "") -> str:
        words, width = " ".join(text.split()), LINE_WIDTH - len('"""')
        return textwrap.fill(
            words, width, initial_indent=INDENT, subsequent_indent=INDENT + hanging
        )

    parts = [filled(paragraph) for paragraph in f'"""{doc}'.split("\n\n")]
    parts.append("\n".join(filled(f"- {item}", "  ") for item in bullets))
    text = "\n\n".join(parts).rstrip()
    return text + (f'\n{INDENT}"""' if "\n" in text else '"""')


def sorted_names(names: Iterable[str]) -> list[str]:
    """Constants, then classes, then the rest."""
    return sorted(names, key=lambda name: (not name.isupper(), not name[0].isupper(), name.lower()))


def import_from(module: str, names: Iterable[str]) -> str:
    listed = sorted_names(names)
    line = f"from {module} import {', '.join(listed)}"
    if len(line) <= LINE_WIDTH:
        return line
    return "\n".join([f"from {module} import (", *(f"{INDENT}{name}," for name in listed), ")"])


def imports(code: str, offered: Mapping[str, str]) -> str:
    """The imports that `code` needs, of the names that each module of `offered` has."""
    used = set(re.findall(r"(?<![\w.])\w+", re.sub(r'""".*?"""|"\w*"', "", code, flags=re.S)))
    needed = {module: used & set(names.split()) for module, names in offered.items()}
    lines = [import_from(module, names) for module, names in needed.items() if names]
    own = [line for line in lines if line.startswith("from .")]
    standard = [line for line in lines if line not in own]
    return "\n\n".join("\n".join(group) for group in (standard, own) if group)
