"""The operators' enums and options in Go, where each field is a type that sets itself."""

from go_text import HEAD, comment, exported, local, prose
from table import Enum, Family, Field, Options, TableError
from text import blocks

GO_TYPES = {"axis": "int", "index": "int", "int": "int", "float": "float64", "bool": "bool"}
IMPORTS = 'import (\n\t"unsafe"\n\n\t"strewn/internal/raw"\n)'


def files(families: list[Family]) -> dict[str, str]:
    structs = [options for family in families for options in family.options]
    users: dict[str, list[tuple[Options, Field]]] = {}
    for options in structs:
        if len({setting(field) for field in options.fields}) < len(options.fields):
            raise TableError(f"two fields of {options.name} would be one type in Go")
        for field in options.fields:
            users.setdefault(setting(field), []).append((options, field))
    return {
        "bindings/go/options_generated.go": blocks(
            HEAD,
            "package strewn",
            IMPORTS,
            *(enum_type(enum) for family in families for enum in family.enums),
            *(_setting(name, uses) for name, uses in users.items()),
            *map(_options, structs),
        )
    }


def go_type(kind: str) -> str:
    return GO_TYPES.get(kind) or exported(kind)


def c_value(kind: str, name: str) -> str:
    """How an argument of the table's type goes to the raw layer."""
    return name if kind in ("float", "bool") else f"int64({name})"


def interface(options: Options) -> str:
    return f"{exported(options.name)}Option"


def setting(field: Field) -> str:
    """The value of an enum is an option as it is."""
    return exported(field.name if field.kind in GO_TYPES else field.kind)


def _default(field: Field) -> str:
    return str(field.default != "0").lower() if field.kind == "bool" else field.default


def enum_type(enum: Enum) -> str:
    kind = exported(enum.name)
    lines = []
    for value, meaning in enum.values.items():
        name = exported(value)
        lines += [comment(prose(f"{name}: {meaning}.", {}), "\t"), f"\t{name} {kind} = raw.{value}"]
    doc = comment(f"{kind} says {enum.doc[0].lower()}{prose(enum.doc[1:], {})}")
    return "\n".join([doc, f"type {kind} int", "", "const (", *lines, ")"])


def _setting(name: str, uses: list[tuple[Options, Field]]) -> str:
    kind = uses[0][1].kind
    if any(go_type(field.kind) != go_type(kind) for _, field in uses):
        raise TableError(f"the options named {uses[0][1].name} differ in type")
    parts = []
    if kind in GO_TYPES:
        owners = ", ".join(f"[{interface(options)}]" for options, _ in uses)
        parts.append(
            f"{comment(f'{name} is an option: see {owners}.')}\ntype {name} {go_type(kind)}"
        )
    parts += [setter(field, exported(options.name)) for options, field in uses]
    return "\n\n".join(parts)


def setter(field: Field, struct: str) -> str:
    value = {"float": "float64(v)", "bool": "raw.Bool(bool(v))"}.get(field.kind, "int64(v)")
    return (
        f"func (v {setting(field)}) set{struct}(options *raw.{struct}Options) {{\n"
        f"\toptions.{exported(field.name)} = {value}\n}}"
    )


def _options(options: Options) -> str:
    name, kind = exported(options.name), interface(options)
    fields = "\n".join(
        f"//   - [{setting(field)}]: {prose(f'{field.doc} (default {_default(field)})', {})}"
        for field in options.fields
    )
    return f"""// {kind} is one of these:
//
{fields}
type {kind} interface {{
\tset{name}(*raw.{name}Options)
}}

func {local(options.name)}Options(list []{kind}) *raw.{name}Options {{
\tif len(list) == 0 {{
\t\treturn nil
\t}}
\toptions := new(raw.{name}Options)
\traw.{name}OptionsInit(options, int64(unsafe.Sizeof(*options)))
\tfor _, option := range list {{
\t\toption.set{name}(options)
\t}}
\treturn options
}}"""
