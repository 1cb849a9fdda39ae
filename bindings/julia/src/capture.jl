"Whether this task's calls are being captured."
capturing() = context_property(Raw.stw_context_capturing) != 0

"""
    capture(f, inputs; parameters=(;), sizes=(;))

Calls `f` once on the examples in the named tuple `inputs`, and gives its operator calls as a
[`Graph`](@ref). `f` returns a named tuple of outputs, or one tensor, which is named `"output"`.

`parameters` names the weights and the state, which the graph shares. Every extent of an input may
vary, unless `sizes` fixes some, as in `(; features=(8, :))`, or `f` reads it, as `size(x, 2)` does.
All that is no tensor is fixed, and `f` may not read a tensor's values.

```julia
model = capture((; ids=[1, 2]); parameters=(; table)) do ids
    softmax(embedding(table, ids))
end
```
"""
function capture(f, inputs::NamedTuple; parameters::Named=(;), sizes::NamedTuple=(;))
    for name in keys(sizes)
        haskey(inputs, name) || refuse(:argument, :sizes, "names $name, which is no input")
    end
    examples = map(as_example, values(inputs))
    call(Raw.stw_capture_begin)
    try
        for (name, example) in zip(keys(inputs), examples)
            capture_input(String(name), example, get(sizes, name, nothing))
        end
        capture_named(Raw.stw_capture_parameter, parameters, :parameters)
        results = announced(() -> f(examples...), CAPTURE_IN_PROGRESS)
        outputs = results isa Named ? results : isnothing(results) ? (;) : (; output=results)
        capture_named(Raw.stw_capture_output, outputs, :outputs)
        graph = open_graph(Raw.stw_capture_end)
        foreach(name -> note_exposed!(graph, name; marked=true), initializer_names(graph))
        return graph
    finally
        context_property(Raw.stw_capture_cancel)
    end
end

as_example(tensor::Tensor) = tensor
as_example(values::TensorLike) = Tensor(values)

function capture_input(name::String, example::Tensor, size::Maybe{List})
    if !isnothing(size) && length(size) != ndims(example)
        refuse(:shape, :sizes, "gives $name $size, and its example is $(ndims(example))-D")
    end
    extents = isnothing(size) ? C_NULL : first(shape(size))
    return call(Raw.stw_capture_input, name, Operand(example, :inputs), extents)
end

function capture_named(f::Function, @nospecialize(tensors::Named), argument::Symbol)
    for (name, tensor) in zip(keys(tensors), tensor_list(tensors, argument))
        call(f, String(name), Operand(tensor, argument))
    end
    return nothing
end
