"""The operators of the JavaScript package, with their types and documentation.

Required arguments keep their order in C. All else goes in one last object: optional tensors, the
fields of the C options, and the type of a tensor that is made from nothing.
"""

import re
from dataclasses import dataclass

from js_text import bracketed, camel, documentation, pascal
from table import Argument, Enum, Family, Field, Function, Options, enum_word
from text import NOTICE, blocks

FOLDER = "bindings/js/src/generated"
PLAIN_TYPES = {"float": "number", "bool": "boolean", "dtype": "Dtype", "axis": "number"}
PLAIN_READERS = {"float": "read.real", "bool": "read.flag", "dtype": "read.dtype"}
IMPORTS = {
    r"\bread\.": 'import * as read from "../../arguments.js";',
    r"\bcheck\(": 'import { check, context, operate } from "../../call.js";',
    r"\bDtype\b": 'import type { Dtype } from "../../dtypes.js";',
    r"\bInteger\b": 'import type { Integer } from "../../frame.js";',
    r"\boperands\.": 'import * as operands from "../../operands.js";',
    r"\bLayout\b": 'import { Layout } from "../../options.js";',
    r"\bresults\.": 'import * as results from "../../results.js";',
    r"\bTensor\b": 'import type { Tensor, TensorLike } from "../../tensor.js";',
    r"\benums\.": 'import * as enums from "../enums.js";',
    r"\bc\.stw_": 'import * as c from "../functions.js";',
}


@dataclass(frozen=True)
class Setting:
    """A key of a function's last argument that is no field of its C options."""

    name: str
    type: str
    doc: str


def files(families: list[Family]) -> dict[str, str]:
    filled = [family for family in families if family.operators]
    enums = [enum for family in families for enum in family.enums]
    exports = "\n".join(f'export * from "./operators/{family.name}.js";' for family in filled)
    types = bracketed(
        "export type {", [pascal(enum.name) for enum in enums], '} from "./enums.js";'
    )
    return {
        f"{FOLDER}/enums.ts": blocks(
            f"// Words for C's enums.\n// {NOTICE}", *map(enum_type, enums)
        ),
        f"{FOLDER}/operators.ts": blocks(f"// Every operator.\n// {NOTICE}", exports, types),
        **{f"{FOLDER}/operators/{family.name}.ts": _family(family) for family in filled},
    }


def enum_type(enum: Enum) -> str:
    meanings = "".join(f'\n\n`"{enum_word(name)}"`: {doc}' for name, doc in enum.values.items())
    items = [f"{enum_word(name)}: {number}" for number, name in enumerate(enum.values)]
    return "\n".join(
        [
            bracketed(f"export const {enum.name.upper()} = {{", items, "};"),
            documentation(enum.doc + meanings),
            f"export type {pascal(enum.name)} = keyof typeof {enum.name.upper()};",
        ]
    )


def _family(family: Family) -> str:
    parts = [_options(options) for options in family.options]
    parts += [_function(function) for function in family.functions]
    code = re.sub(r"/\*\*.*?\*/", "", "".join(parts), flags=re.S)
    imports = "\n".join(line for use, line in IMPORTS.items() if re.search(use, code))
    return blocks(f"// {family.title}.\n// {NOTICE}", imports, *parts)


def _is_enum(kind: str) -> bool:
    return kind not in (*PLAIN_TYPES, "int", "index")


def _plain_type(kind: str) -> str:
    return f"enums.{pascal(kind)}" if _is_enum(kind) else PLAIN_TYPES.get(kind, "Integer")


def _field_reader(field: Field) -> str:
    if _is_enum(field.kind):
        return f"enums.{field.kind.upper()}"
    return {"float": '"real"', "bool": '"flag"'}.get(field.kind, '"integer"')


def _field_doc(field: Field) -> str:
    default = field.default
    if _is_enum(field.kind):
        default = f'"{enum_word(default)}"'
    elif field.kind == "bool":
        default = "false" if default == "0" else "true"
    return f"{field.doc[0].upper()}{field.doc[1:]}. Default `{default}`."


def interface(head: str, settings: list[Setting]) -> str:
    members = [
        f"{documentation(at.doc, '  ')}\n  {at.name}?: {at.type} | undefined;" for at in settings
    ]
    return "\n".join([f"export interface {head} {{", *members, "}"])


def _options(options: Options) -> str:
    fields = [
        Setting(camel(at.name), _plain_type(at.kind), _field_doc(at)) for at in options.fields
    ]
    readers = [f"{camel(field.name)}: {_field_reader(field)}" for field in options.fields]
    opening = f"const {options.name.upper()} = new Layout(c.{options.c_name}_init, {{"
    return f"{interface(options.class_name, fields)}\n{bracketed(opening, readers, '});')}"


def _creates(function: Function) -> bool:
    return not any(argument.is_tensor for argument in function.arguments)


def _is_setting(argument: Argument, function: Function) -> bool:
    return argument.optional or (argument.kind == "dtype" and _creates(function))


def _hides_outputs(function: Function) -> bool:
    """Whether the result is one tensor, unless the caller asks for the optional ones too."""
    return len(function.outputs) > 1 and function.outputs[0].name == "out"


def _type(argument: Argument) -> str:
    if argument.kind == "destination":
        return "Tensor"
    if argument.is_tensor and argument.is_list:
        return "readonly (TensorLike | null)[]" if argument.optional else "readonly TensorLike[]"
    if argument.is_tensor:
        return "TensorLike"
    if argument.is_array or argument.is_list:
        return "number | readonly number[]"
    return _plain_type(argument.kind)


def _settings(function: Function) -> list[Setting]:
    settings = [
        Setting(camel(argument.name), _type(argument), "Left out by default.")
        for argument in function.arguments
        if argument.optional
    ]
    if _creates(function):
        dtype = next(at for at in function.arguments if at.kind == "dtype")
        settings += [
            Setting("dtype", "Dtype", f"Default `{_default(dtype)}`."),
            Setting("requiresGrad", "boolean", "Make the result a parameter. Default `false`."),
        ]
    if _hides_outputs(function):
        names = ", ".join(f"`{camel(output.name)}`" for output in function.outputs)
        settings.append(Setting("allOutputs", "boolean", f"Give an object of {names}."))
    return settings


def _default(argument: Argument) -> str | None:
    if argument.kind == "axes":
        return "[]"
    if argument.default and (argument.kind == "dtype" or _is_enum(argument.kind)):
        return f'"{argument.default}"'
    return argument.default and argument.default.replace("inf", "Infinity")


def _parameters(function: Function, in_overload: str = "") -> list[str]:
    """The positional ones. Only those at the end can have their defaults.

    An overload may not give a default, so `in_overload` is what follows the name of one with it.
    """
    positional = [at for at in function.arguments if not _is_setting(at, function)]
    parameters = ["out: Tensor"] if function.form == "into" else []
    for place, argument in enumerate(positional):
        kind = "Sizes" if function.gives_list and argument.is_list else _type(argument)
        default = f" = {_default(argument)}" if all(map(_default, positional[place:])) else ""
        declared = "" if default and kind == "number" else f": {kind}"
        ending = in_overload.format(kind) if default and in_overload else declared + default
        parameters.append(camel(argument.name) + ending)
    return parameters


def _source(argument: Argument, function: Function) -> str:
    name = camel(argument.name)
    return f"options?.{name}" if _is_setting(argument, function) else name


def _tensor_expression(argument: Argument, function: Function) -> str:
    given = f'{_source(argument, function)}, "{camel(argument.name)}"'
    if argument.kind == "destination":
        return f"operands.held({given})"
    if argument.kind == "indices":
        given += ', "i64"'
    elif argument.dtype:
        given += f', "{argument.dtype}"'
    elif argument.is_list or len(function.partners) > 1:
        given += ", like"
    if argument.is_list:
        return f"operands.{'optionalList' if argument.optional else 'list'}({given}, count)"
    return f"operands.{'optional' if argument.optional else 'one'}({given})"


def _expressions(argument: Argument, function: Function) -> list[str]:
    """What C takes for the argument, with the count that follows it."""
    name, source = camel(argument.name), _source(argument, function)
    if argument.is_tensor:
        return [_tensor_expression(argument, function), *["count"] * argument.ends_lists]
    if argument.is_array or argument.is_list:
        return [f'read.integers({name}, "{name}")', f"read.count({name})"]
    if _is_enum(argument.kind):
        return [f'read.word({name}, "{name}", enums.{argument.kind.upper()})']
    if _is_setting(argument, function):
        source += f" ?? {_default(argument)}"
    return [f'{PLAIN_READERS.get(argument.kind, "read.integer")}({source}, "{name}")']


def _preparations(function: Function) -> list[str]:
    lines = []
    partners = function.partners
    if lists := [camel(at.name) for at in function.arguments if at.is_list and at.is_tensor]:
        lines.append(f'const count = read.length({lists[0]}, "{lists[0]}");')
        listed = ", ".join(_source(at, function) for at in partners)
        lines.append(f"const like = operands.listedDtype({listed});")
    elif len(partners) > 1:
        sources = ", ".join(_source(at, function) for at in partners)
        lines.append(f"const like = operands.sharedDtype([{sources}]);")
    if function.gives_list:
        lines.append(f"const slots = results.slots(read.count({function.arguments[-1].name}));")
    elif function.outputs:
        lines.append(f"const slots = results.slots({len(function.outputs)});")
    return lines


def _result(function: Function) -> tuple[str, str]:
    """Its type, and the expression that gives it."""
    names = [camel(output.name) for output in function.outputs]
    if not names:
        return "void", ""
    if function.gives_list:
        return "results.OneForEach<Sizes>", f"results.list(slots, {function.arguments[-1].name})"
    if _creates(function):
        return "Tensor", "results.created(slots, options?.requiresGrad)"
    if len(names) == 1:
        return "Tensor", "results.one(slots)"
    record = "Record<" + " | ".join(f'"{name}"' for name in names) + ", Tensor>"
    named = "results.named(slots, [" + ", ".join(f'"{name}"' for name in names) + "])"
    if _hides_outputs(function):
        return record, f"options?.allOutputs ? {named} : results.one(slots)"
    return record, named


def _body(function: Function, settings: list[Setting]) -> list[str]:
    lines = _preparations(function)
    passed = ["context()"]
    passed += [text for at in function.arguments for text in _expressions(at, function)]
    others = ", [" + ", ".join(f'"{at.name}"' for at in settings) + "]" if settings else ""
    if function.options:
        passed.append(f"{function.options.name.upper()}.fill(options{others})")
    elif settings:
        lines.insert(0, f"read.onlyKeys(options{others});")
    if function.form == "into":
        passed.append('operands.held(out, "out")')
    for place in range(len(function.outputs)):
        slot = f"results.slot(slots, {place})" if place else "slots"
        passed.append(
            f"options?.allOutputs ? {slot} : 0" if place and _hides_outputs(function) else slot
        )
    lines = [f"    {line}" for line in lines]
    lines.append(bracketed(f"const status = c.stw_{function.name}(", passed, ");", "    "))
    lines.append("    check(status);")
    if function.outputs:
        lines.append(f"    return {_result(function)[1]};")
    return lines


def _doc(function: Function) -> str:
    plain = camel(function.name.removesuffix(f"_{function.form}"))
    if function.form == "into":
        return f"`{plain}` into `out`, which has the result's shape and type. It is never recorded."
    if function.form == "inplace":
        return f"`{plain}` in place: it changes `data`, all or nothing."
    return re.sub(r"`(\w+)`", lambda found: f"`{camel(found[1])}`", function.doc)


def _function(function: Function) -> str:
    name, settings = camel(function.name), _settings(function)
    lines = []
    options = function.options.class_name if function.options else ""
    if settings:
        base = f" extends {options}" if options else ""
        options = f"{pascal(function.name.removesuffix('_into'))}Settings"
        if function.form != "into":
            lines += [interface(options + base, settings), ""]
    lines.append(documentation(_doc(function)))
    # A list of results is as long as that of the sizes, so that it can be destructured.
    generic = f"<const Sizes extends {_type(function.arguments[-1])}>" * function.gives_list

    def head(last: str, result: str, end: str, in_overload: str = "") -> str:
        parameters = _parameters(function, in_overload)
        listed = [*parameters, last] if options else parameters
        return bracketed(f"export function {name}{generic}(", listed, f"): {result}{end}")

    result = _result(function)[0]
    if _hides_outputs(function):
        lines.append(
            head(f"options?: {options} & {{ allOutputs?: false }}", "Tensor", ";", "?: {}")
        )
        lines.append(
            head(f"options: {options} & {{ allOutputs: true }}", result, ";", ": {} | undefined")
        )
        result = f"Tensor | {result}"
    lines.append(head(f"options?: {options}", result, " {"))
    lines.append(f'  {"return " if function.outputs else ""}operate("{name}", () => {{')
    return "\n".join([*lines, *_body(function, settings), "  });", "}"])
