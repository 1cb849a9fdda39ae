"""What the two kinds of routine in the R package's shim share: those of operators, and the rest."""

from dataclasses import dataclass

READERS = {
    "axis": "as_axis",
    "bool": "as_flag",
    "float": "as_real",
    "index": "as_index",
    "int": "as_whole",
}


@dataclass(frozen=True)
class Routine:
    name: str
    parameters: list[str]
    lines: list[str]

    @property
    def head(self) -> str:
        listed = ", ".join(f"SEXP {name}" for name in self.parameters)
        return f"SEXP r_{self.name}({listed or 'void'})"

    @property
    def definition(self) -> str:
        return "\n".join([f"{self.head} {{", *self.lines, "}"])


def read_plain(name: str, kind: str) -> str:
    """The C value of the R argument `name`. A kind with no reader is an enum."""
    if kind in READERS:
        return f'{READERS[kind]}({name}, "{name}")'
    return f'as_word({name}, "{name}", {kind}_words)'


def read_options(struct: str, fields: list[tuple[str, str]], *initial: str) -> list[str]:
    """Fills `options` from the arguments that are named like its fields. NULL keeps a default."""
    arguments = ", ".join(["&options", "sizeof options", *initial])
    return [
        f"{struct} options;",
        f"{struct}_init({arguments});",
        *(
            f"if (!Rf_isNull({name})) options.{name} = {read_plain(name, kind)};"
            for name, kind in fields
        ),
    ]


def new_tensors(name: str, count: str) -> str:
    room = f"(stw_tensor**)R_alloc({count} + 1, sizeof(stw_tensor*))"
    return f"const Tensors {name} = {{{room}, {count}}};"


def named_results(names: list[str]) -> tuple[list[str], str]:
    """The declarations for several outputs, which are `outputs[i]`, and the list that R gets."""
    quoted = ", ".join(f'"{name}"' for name in names)
    lines = [
        f"static const char* const kNames[] = {{{quoted}}};",
        f"stw_tensor* outputs[{len(names)}] = {{NULL}};",
    ]
    return lines, f"new_named_tensors(kNames, outputs, {len(names)})"
