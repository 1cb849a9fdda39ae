"""The operators as methods of Go's Context. bindings/go/call.go has what they are made of."""

from go_options import c_value, go_type, interface
from go_text import HEAD, comment, exported, local, parameter_list, prose
from table import Argument, Family, Function, Output
from text import blocks

FORMS = {
    "into": "{} is [Context.{}] with the result written to out, which has its shape and type. It "
    "checks every index before it writes. It is never recorded, so it is refused when a gradient "
    "would be needed.",
    "inplace": "{} is [Context.{}] in place, at a cost that follows the rows written. It writes "
    "all or nothing. It is recorded only if data is no parameter and shares its storage with no "
    "other tensor, and is otherwise refused when a gradient would be needed.",
}


def files(families: list[Family]) -> dict[str, str]:
    functions = [function for family in families for function in family.functions]
    links = {function.name: f"[Context.{exported(function.name)}]" for function in functions}
    methods = [method for function in functions for method in _methods(function, links)]
    return {
        "bindings/go/operators_generated.go": blocks(
            HEAD, "package strewn", 'import "strewn/internal/raw"', *methods
        )
    }


def _methods(function: Function, links: dict[str, str]) -> list[str]:
    """Outputs that can be skipped cost time, so they get a second method."""
    name = exported(function.name)
    required = [output for output in function.outputs if not output.optional] or function.outputs
    extra = [output for output in function.outputs if output not in required]
    methods = [_method(name, _doc(function, links), function, required)]
    if extra:
        longer = f"{name}With{'And'.join(exported(output.name) for output in extra)}"
        doc = f"{longer} is [Context.{name}] with all its results."
        methods.append(_method(longer, doc, function, function.outputs))
    return methods


def _doc(function: Function, links: dict[str, str]) -> str:
    name = exported(function.name)
    if function.form:
        return FORMS[function.form].format(name, exported(function.name.rpartition("_")[0]))
    names = links | {item.name: local(item.name) for item in function.arguments}
    optional = [local(item.name) for item in function.arguments if item.optional]
    note = f"\n\nMay be nil: {', '.join(optional)}." if optional else ""
    return f"{name}: {prose(function.doc, names)}{note}"


def _parameters(function: Function) -> list[tuple[str, str]]:
    parameters = [("out", "*Tensor")] if function.form == "into" else []
    for item in function.arguments:
        kind = "*Tensor" if item.is_tensor else "int" if item.is_array else go_type(item.kind)
        if item.is_array or item.is_list:
            is_last = item is function.arguments[-1] and not function.options
            kind = ("..." if is_last else "[]") + kind
        parameters.append((local(item.name), kind))
    if function.options:
        parameters.append(("options", f"...{interface(function.options)}"))
    return parameters


def _operands(function: Function) -> str:
    def method(item: Argument) -> str:
        return "orNil" if item.optional else "as"

    tensors = [item for item in function.arguments if item.is_tensor]
    single = [f'{local(at.name)}.{method(at)}("{at.name}")' for at in tensors if not at.is_list]
    if function.form == "into":
        single.append('out.as("out")')
    text = f"operands{{{', '.join(single)}}}"
    lists = [item for item in tensors if item.is_list]
    for item in lists:
        add = "listOrNil" if item.optional else "list"
        text += f'.{add}("{item.name}", {local(item.name)}, len({local(lists[0].name)}))'
    return text


def _arguments(function: Function, outputs: list[Output]) -> list[str]:
    arguments = ["context"]
    counted = None  # the first of the lists that share a count
    for item in function.arguments:
        name = local(item.name)
        if item.is_array or item.is_list:
            counted = counted or name
            arguments.append(f"natives({name})" if item.is_tensor else f"widen({name})")
        else:
            arguments.append(f"{name}.native()" if item.is_tensor else c_value(item.kind, name))
        if item.is_array or item.ends_lists:
            arguments.append(f"int64(len({counted}))")
            counted = None
    if function.options:
        arguments.append(f"{local(function.options.name)}Options(options)")
    if function.form == "into":
        arguments.append("out.native()")
    if function.gives_list:
        return [*arguments, "slots"]
    slots = (f"{local(at.name)}.slot()" if at in outputs else "nil" for at in function.outputs)
    return [*arguments, *slots]


def _method(name: str, doc: str, function: Function, outputs: list[Output]) -> str:
    results = ", ".join(local(output.name) for output in outputs)
    call = f"raw.{exported(function.name)}({', '.join(_arguments(function, outputs))})"
    slots = ", slots *raw.Tensor" if function.gives_list else ""
    body = f"func(context raw.Context{slots}) raw.Status {{\n\t\treturn {call}\n\t}}"
    start = f'"{function.name}", {_operands(function)}'
    if function.gives_list:
        count = next(f"len({local(item.name)})" for item in function.arguments if item.is_list)
        returns = "[]*Tensor"
        lines = [f"{results}, _ := c.produceList({start}, {count}, {body})", f"return {results}"]
    elif not outputs:
        returns, lines = "error", [f"return c.call({start}, {body})"]
    else:
        returns, assign = ("*Tensor", ":=") if len(outputs) == 1 else (f"({results} *Tensor)", "=")
        lines = [
            f"{results} {assign} {', '.join('new(Tensor)' for _ in outputs)}",
            f"c.produce({start}, {body}, {results})",
            f"return {results}",
        ]
    head = f"func (c *Context) {name}({parameter_list(_parameters(function))}) {returns} {{"
    return "\n".join([comment(doc), head, *(f"\t{line}" for line in lines), "}"])
