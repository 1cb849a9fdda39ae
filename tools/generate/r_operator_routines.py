"""The routine of each operator in the R package's shim."""

from c_types import plain_type
from r_routines import Routine, named_results, new_tensors, read_options, read_plain
from r_signatures import asked_outputs, formals, written
from table import Argument, Function

COORDINATES = "(Partner){.dtype = partner.dtype == STW_F64 ? STW_F64 : STW_F32}"


def routine(function: Function) -> Routine:
    lines = [f'begin_work("{function.name}");', *_partner(function)]
    values = ["context"]
    count = "-1"
    for argument in function.arguments:
        lines.append(_read(argument, count))
        name = f"c_{argument.name}"
        values.append(f"{name}.values" if argument.is_list or argument.is_array else name)
        if argument.is_list and count == "-1":
            count = f"{name}.count"
        if argument.is_array or argument.ends_lists:
            values.append(f"{name}.count")
    if function.options:
        fields = [(field.name, field.kind) for field in function.options.fields]
        lines += read_options(function.options.c_name, fields)
        values.append("&options")
    if function.form == "into":
        lines.append('stw_tensor* c_out = as_object(out, "out", KIND_TENSOR);')
        values.append("c_out")

    declarations, places, result = _outputs(function, count)
    call = [f"CHECK(stw_{function.name}({', '.join(values + places)}));"]
    if "random" in function.traits:
        call = ["begin_draw();", *call, "end_draw();"]
    if "parameter" in function.traits:
        lines.append('const stw_bool is_parameter = as_flag(requires_grad, "requires_grad");')
        result = "new_parameter(c_out, is_parameter)"
    lines += [*declarations, *call, f"return end_call({result});"]
    return Routine(function.name, [formal.name for formal in formals(function)], lines)


def _own_type(argument: Argument) -> str | None:
    """Other operands that are R's values take the type of the tensors that they meet."""
    if argument.dtype:
        return f"(Partner){{.dtype = STW_{argument.dtype.upper()}}}"
    return COORDINATES if argument.name == "coordinates" else None


def _partner(function: Function) -> list[str]:
    operands = [at for at in function.arguments if at.is_tensor and at.kind != "indices"]
    if all(operand.kind == "destination" or operand.dtype for operand in operands):
        return []
    names = [operand.name for operand in operands if not _own_type(operand)]
    names += ["out"] if function.form == "into" else []
    among = f"(SEXP[]){{{', '.join(names)}}}, {len(names)}"
    return [f"const Partner partner = partner_among({among});"]


def _read(argument: Argument, count: str) -> str:
    name, kind = argument.name, argument.kind
    named = f'{name}, "{name}"'
    partner = _own_type(argument) or "partner"
    optional = "optional_" if argument.optional else ""
    if not argument.is_tensor:
        if argument.is_array or argument.is_list:
            return (
                f"const Integers c_{name} = as_{'axes' if kind == 'axes' else 'integers'}({named});"
            )
        return f"const {plain_type(kind)} c_{name} = {read_plain(name, kind)};"
    if argument.is_list:
        if kind == "indices":
            return f"const Tensors c_{name} = as_index_list({named}, {count});"
        return f"const Tensors c_{name} = as_operand_list({named}, {count}, {partner});"
    if kind == "destination":
        return f"stw_tensor* c_{name} = as_object({named}, KIND_TENSOR);"
    if kind == "indices":
        return f"const stw_tensor* c_{name} = as_{optional}indices({named});"
    return f"const stw_tensor* c_{name} = as_{optional}operand({named}, {partner});"


def _outputs(function: Function, count: str) -> tuple[list[str], list[str], str]:
    """Their declarations, the arguments that receive them, and what R gets."""
    names = [output.name for output in function.outputs]
    if not names:
        return [], [], written(function) or "R_NilValue"
    if function.gives_list:
        return [new_tensors("outputs", count)], ["outputs.values"], "new_tensor_list(outputs)"
    if len(names) == 1:
        return ["stw_tensor* c_out = NULL;"], ["&c_out"], "new_handle(c_out, KIND_TENSOR)"
    asked = asked_outputs(function)
    lines, result = named_results(names)
    lines += [f'const stw_bool c_{name} = as_flag({name}, "{name}");' for name in asked]
    places = [
        f"c_{name} ? &outputs[{at}] : NULL" if name in asked else f"&outputs[{at}]"
        for at, name in enumerate(names)
    ]
    if len(asked) == len(names) - 1:
        any_asked = " || ".join(f"c_{name}" for name in asked)
        result = f"{any_asked} ? {result} : new_handle(outputs[0], KIND_TENSOR)"
    return lines, places, result
