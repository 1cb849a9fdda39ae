"""Reads and checks the operator table, whose format lib/ops/table/README.md describes."""

import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).resolve().parents[2] / "lib/ops/table"
OPTIMIZERS = "optimizers.toml"
TENSOR_KINDS = ("tensor", "indices", "destination", "foreign")
ARRAY_KINDS = ("shape", "axes")
PLAIN_KINDS = ("axis", "index", "int", "float", "bool", "dtype")
KEYS = ("doc", "arguments", "dtypes", "options", "outputs", "form", "quantized", "python", "like")
TRAITS = ("random", "view", "data_dependent", "lookup", "floating", "parameter")
PEERS = ("NumPy", "PyTorch", "MXNet", "ONNX")


class TableError(Exception):
    pass


def enum_word(constant: str) -> str:
    """`INDEX_CLIP` and `STW_INDEX_CLIP` are "clip"."""
    return constant.removeprefix("STW_").partition("_")[2].lower()


@dataclass(frozen=True)
class Enum:
    name: str
    doc: str
    values: dict[str, str]  # name without "STW_" to doc, in the order of their numbers

    @property
    def words(self) -> list[str]:
        return [enum_word(name) for name in self.values]


@dataclass(frozen=True)
class Field:
    name: str
    kind: str
    default: str
    doc: str


@dataclass(frozen=True)
class Options:
    name: str
    fields: list[Field]

    @property
    def c_name(self) -> str:
        return f"stw_{self.name}_options"

    @property
    def class_name(self) -> str:
        return self.name.title().replace("_", "") + "Options"


@dataclass(frozen=True)
class Argument:
    name: str
    kind: str
    optional: bool
    is_list: bool
    ends_lists: bool  # the shared count follows it
    quantized: bool  # the operator takes a quantised table as it is
    default: str | None  # a number, or the word of an enum's value or of a type
    dtype: str | None  # of a tensor whose type is not that of the other operands

    @property
    def is_tensor(self) -> bool:
        return self.kind in TENSOR_KINDS

    @property
    def is_array(self) -> bool:
        return self.kind in ARRAY_KINDS

    @property
    def count_name(self) -> str:
        return {"shape": "ndim", "axes": "axis_count"}.get(self.kind, "count")


@dataclass(frozen=True)
class Output:
    name: str
    optional: bool
    is_list: bool


@dataclass(frozen=True)
class Function:
    """One callable form of an operator. `form` is "", "into" or "inplace"."""

    name: str
    form: str
    doc: str
    arguments: list[Argument]
    options: Options | None
    outputs: list[Output]
    traits: tuple[str, ...]

    @property
    def gives_list(self) -> bool:
        return any(output.is_list for output in self.outputs)

    @property
    def partners(self) -> list[Argument]:
        """The operands of one type, which a language's plain numbers take from the others."""
        return [
            at for at in self.arguments if at.kind in ("tensor", "destination") and not at.dtype
        ]


@dataclass(frozen=True)
class Operator:
    forms: list[Function]  # the plain one first
    like: dict[str, str]
    python: dict[str, str]


@dataclass(frozen=True)
class Family:
    name: str
    title: str
    enums: list[Enum]
    options: list[Options]
    operators: list[Operator]

    @property
    def functions(self) -> list[Function]:
        return [function for operator in self.operators for function in operator.forms]


def read_table() -> list[Family]:
    """The families by name, after `common`, whose enums the others use."""
    enum_names: set[str] = set()
    families = []
    paths = (path for path in FOLDER.glob("*.toml") if path.name != OPTIMIZERS)
    for path in sorted(paths, key=lambda path: (path.stem != "common", path.stem)):
        try:
            families.append(_family(path.stem, tomllib.loads(path.read_text("utf-8")), enum_names))
        except KeyError as error:
            raise TableError(f"{path.name}: {error} is missing") from error
        except (TableError, tomllib.TOMLDecodeError) as error:
            raise TableError(f"{path.name}: {error}") from error
    return families


def _family(name: str, entry: dict[str, Any], enum_names: set[str]) -> Family:
    enums = [Enum(key, enum["doc"], enum["values"]) for key, enum in entry.get("enums", {}).items()]
    enum_names.update(enum.name for enum in enums)
    options = {key: _options(key, fields) for key, fields in entry.get("options", {}).items()}
    operators = [_operator(key, item, options) for key, item in entry.get("operators", {}).items()]
    family = Family(name, entry["title"], enums, list(options.values()), operators)

    plain_kinds = {*PLAIN_KINDS, *enum_names}
    for struct in family.options:
        for field in struct.fields:
            if field.kind not in plain_kinds:
                raise TableError(f"{struct.name}.{field.name} has unknown type {field.kind!r}")
    for function in family.functions:
        for item in function.arguments:
            if not (item.is_tensor or item.is_array or item.kind in plain_kinds):
                raise TableError(f"{function.name}.{item.name} has unknown type {item.kind!r}")
    return family


def _options(name: str, fields: dict[str, Any]) -> Options:
    return Options(
        name, [Field(key, at["type"], str(at["default"]), at["doc"]) for key, at in fields.items()]
    )


def _arguments(operator: dict[str, Any]) -> list[Argument]:
    arguments = []
    entries = operator["arguments"]
    for entry, following in zip(entries, [*entries[1:], ""], strict=True):
        declaration, _, default = entry.partition(" = ")
        name, _, kind = declaration.partition(": ")
        arguments.append(
            Argument(
                name,
                kind.rstrip("[]?"),
                optional="?" in kind,
                is_list="[]" in kind,
                ends_lists="[]" in kind and "[]" not in following,
                quantized=name == operator.get("quantized"),
                default=default or None,
                dtype=operator.get("dtypes", {}).get(name),
            )
        )
    return arguments


def _operator(name: str, entry: dict[str, Any], options: dict[str, Options]) -> Operator:
    if unknown := entry.keys() - {*KEYS, *TRAITS}:
        raise TableError(f"{name} has unknown key {min(unknown)!r}")
    if len(entry["like"]) != len(PEERS):
        raise TableError(f"{name}.like needs one entry for each of {', '.join(PEERS)}")
    plain = Function(
        name,
        "",
        entry["doc"],
        _arguments(entry),
        options[entry["options"]] if "options" in entry else None,
        [Output(at.rstrip("[]?"), "?" in at, "[]" in at) for at in entry.get("outputs", ["out"])],
        tuple(trait for trait in TRAITS if entry.get(trait)),
    )
    forms = [plain, _other_form(plain, entry["form"])] if "form" in entry else [plain]
    return Operator(forms, dict(zip(PEERS, entry["like"], strict=True)), entry.get("python", {}))


def _other_form(plain: Function, form: str) -> Function:
    arguments = plain.arguments
    if form == "into":
        place = "into `out`"
    elif form == "inplace":
        place = "in place"
        arguments = [replace(arguments[0], kind="destination"), *arguments[1:]]
    else:
        raise TableError(f"{plain.name} has unknown form {form!r}")
    doc = f"`{plain.name}` {place}. operators.h has the rules of the `_{form}` forms."
    return Function(f"{plain.name}_{form}", form, doc, arguments, plain.options, [], ())
