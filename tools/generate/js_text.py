"""Names and layout in TypeScript."""

from text import wrap

LINE_WIDTH = 100


def pascal(name: str) -> str:
    return "".join(word.capitalize() for word in name.replace("inplace", "in_place").split("_"))


def camel(name: str) -> str:
    return name[0] + pascal(name)[1:]


def bracketed(opening: str, items: list[str], closing: str, indent: str = "") -> str:
    """On one line if that fits, and otherwise with an item on each."""
    space = " " if opening.endswith("{") else ""
    line = f"{indent}{opening}{space}{', '.join(items)}{space}{closing}"
    if len(line) <= LINE_WIDTH and "\n" not in line:
        return line
    lines = "".join(f"{indent}  {item},\n" for item in items)
    return f"{indent}{opening}\n{lines}{indent}{closing}"


def documentation(doc: str, indent: str = "") -> str:
    lines = wrap(doc)
    if len(lines) == 1:
        return f"{indent}/** {lines[0]} */"
    inner = [f" * {line}".rstrip() for line in lines]
    return "\n".join(indent + line for line in ["/**", *inner, " */"])
