"""The routines of the R package's shim for what is no operator, worked out from the C types.

R does not pass the context, a list's count or an output. An option struct is spread over its
fields. A batch of texts is a character vector, and a column of ids is any vector. A function that
gives one text for each `index` gives them all."""

from dataclasses import dataclass, field

from c_api import Declaration
from c_types import Parameter
from r_routines import Routine, named_results, new_tensors, read_options, read_plain

KINDS = (
    *("tensor", "graph", "key_map", "optimizer", "archive", "tokenizer", "embedder", "fasttext"),
    *("fit", "text_classifier", "recommender"),
)
PLAIN_KINDS = {"int64_t": "int", "double": "float"}
# As "function.parameter". Other handles and texts may not be NULL.
OPTIONAL = (
    *("add_rows.keys", "add_rows.lengths", "add_rows.map", "add_rows.optimizer"),
    *("drop_rows.map", "drop_rows.optimizer", "clear_grad.parameter"),
    *("key_map_add.lengths", "key_map_find.lengths", "key_map_contains.lengths"),
    *("key_map_keys.rows", "context_set_provider.provider", "set_simd_target.name"),
    *("tokenizer_encode.pairs", "tokenizer_encode_padded.pairs", "embedder_load_files.onnx_file"),
    "text_classifier_begin_fit.embedder",
)
# R's strings hold no zero byte, so one can end each text, and the lengths that follow are null.
TEXTS = ("texts", "pairs", "words")
# The ready-made models' columns, by the shim's reader for each. Likewise, their lengths are null.
COLUMNS = {
    **dict.fromkeys(("labels", "users", "items", "ids", "features"), "as_ids"),
    **dict.fromkeys(("ratings", "weights"), "as_optional_numbers"),
    "candidates": "as_optional_ids",
    "label_counts": "as_optional_indices",
}
# Results that R gets as numbers, named by the words of an enum.
FIGURES = {
    "text_classifier_evaluate": "classifier_figure",
    "recommender_evaluate": "recommender_figure",
}
PATHS = ("path", "folder")
# With no handle to make, these still take long enough to look for Ctrl-C.
WORK = ("backward", "optimizer_step", "fit_advance", "fit_add_texts", "fit_add_events")


@dataclass
class _Call:
    name: str
    parameters: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    count: str = ""

    def take(self, parameter: Parameter, reading: str) -> None:
        self.parameters.append(parameter.name)
        self.lines.append(f"{parameter.type} c_{parameter.name} = {reading};")
        self.values.append(f"c_{parameter.name}")


def routine(declaration: Declaration, structs: dict[str, list[Parameter]]) -> Routine:
    call = _Call(declaration.name.removeprefix("stw_"))
    outputs = [item for item in declaration.parameters if item.type.endswith("**")]
    for parameter in declaration.parameters:
        if parameter not in outputs:
            _read(call, parameter, structs)
    begin = "begin_work" if outputs or call.name in WORK else "begin_call"
    result = _outputs(call, outputs)
    made = f"{declaration.name}({', '.join(call.values)})"
    if declaration.result == "stw_status":
        last = [f"CHECK({made});", f"return end_call({result});"]
    elif declaration.result == "void":
        last = [f"{made};", "return R_NilValue;"]
    elif "index" in call.values:
        last = _listed(made)
    else:
        last = [f"return end_call({_converted(made, declaration.result)});"]
    return Routine(call.name, call.parameters, [f'{begin}("{call.name}");', *call.lines, *last])


def _base(c_type: str) -> str:
    return c_type.removeprefix("const ").rstrip("*")


def _plain_kind(c_type: str) -> str:
    return PLAIN_KINDS.get(c_type, c_type.removeprefix("stw_"))


def _read(call: _Call, parameter: Parameter, structs: dict[str, list[Parameter]]) -> None:
    c_type, name = parameter
    named = f'{name}, "{name}"'
    optional = "optional_" if f"{call.name}.{name}" in OPTIONAL else ""
    kind = _base(c_type).removeprefix("stw_")
    if name in ("context", "index"):
        call.values.append(name)
    elif name in ("count", "size") and call.count:
        call.values.append(call.count)
    elif name == "options":
        _read_options(call, _base(c_type), structs[_base(c_type)])
    elif c_type == "stw_tensor* const*":
        call.parameters.append(name)
        call.lines.append(f"const Tensors c_{name} = as_tensors({named}, {call.count or -1});")
        call.values.append(f"c_{name}.values")
        call.count = call.count or f"c_{name}.count"
    elif name == "bytes" and c_type == "const void*":
        call.take(parameter, f"as_bytes({named})")
        call.count = "XLENGTH(bytes)"
    elif name in TEXTS:
        call.take(parameter, f"as_{optional}texts({named})")
    elif name in COLUMNS:
        call.take(parameter, f"{COLUMNS[name]}({named})")
    elif name.endswith("lengths") and call.parameters[-1] in (*TEXTS, *COLUMNS):
        call.values.append("NULL")
    elif name == "rows":
        call.take(parameter, f"as_{optional}indices({named})")
    elif name == "output_grad":
        call.take(parameter, f"as_optional_operand({named}, partner_among(&output, 1))")
    elif kind in KINDS:
        call.take(parameter, f"as_{optional}object({named}, KIND_{kind.upper()})")
    elif c_type == "const char*":
        reader = "as_path" if name in PATHS else f"as_{optional}text"
        call.take(parameter, f"{reader}({named})")
    elif "*" not in c_type:
        call.take(parameter, read_plain(name, _plain_kind(c_type)))
    else:
        raise ValueError(f"R has no rule for {c_type} {name}: write r_{call.name} by hand")


def _read_options(call: _Call, struct: str, listed: list[Parameter]) -> None:
    fields = [(item.name, _plain_kind(item.type)) for item in listed[1:]]
    call.parameters += [name for name, _ in fields]
    # The defaults of an optimizer depend on its algorithm.
    initial = [read_plain(name, kind) for name, kind in fields if name == "algorithm"]
    call.lines += read_options(struct, [at for at in fields if at[0] != "algorithm"], *initial)
    call.values.append("&options")


def _outputs(call: _Call, outputs: list[Parameter]) -> str:
    """Adds their places to the call, and gives what R gets."""
    if not outputs:
        return "R_NilValue"
    if len(outputs) > 1:
        lines, result = named_results([output.name for output in outputs])
        call.lines += lines
        call.values += [f"&outputs[{at}]" for at in range(len(outputs))]
        return result
    base = _base(outputs[0].type)
    if base == "stw_tensor" and call.count:
        call.lines.append(new_tensors("outputs", call.count))
        call.values.append("outputs.values")
        return "new_tensor_list(outputs)"
    call.lines.append(f"{base}* c_out = NULL;")
    call.values.append("&c_out")
    if call.name in FIGURES:
        return f"new_figures(c_out, {FIGURES[call.name]}_words)"
    return f"new_handle(c_out, KIND_{base.removeprefix('stw_').upper()})"


def _listed(made: str) -> list[str]:
    return [
        "int64_t index = 0;",
        f"while ({made}) ++index;",
        "SEXP texts = PROTECT(Rf_allocVector(STRSXP, index));",
        f"while (index-- > 0) SET_STRING_ELT(texts, index, Rf_mkCharCE({made}, CE_UTF8));",
        "UNPROTECT(1);",
        "return end_call(texts);",
    ]


def _converted(made: str, c_type: str) -> str:
    known = {
        "const char*": f"new_text({made})",
        "double": f"Rf_ScalarReal({made})",
        "int64_t": f"new_number({made})",
        "stw_bool": f"Rf_ScalarLogical({made} != 0)",
    }
    return known.get(c_type) or f"new_word({made}, {_plain_kind(c_type)}_words)"
