# Calls `f` with the optimizer's pointer, or null, for new tables in the form of the old. No scope
# releases them: they are all that fits the optimizer and the key map from now on.
function resized(f, tables::Union{Tensor,List}, optimizer::Maybe{Optimizer})
    old = tensor_list(tables, :tables)
    new = isnothing(optimizer) ? f(old, C_NULL) : exclusively(optimizer) do at
        follow!(optimizer, old, f(old, at))
    end
    return keep(tables isa Tensor ? only(new) : new)
end

function follow!(optimizer::Optimizer, old::Vector{Tensor}, new::Vector{Tensor})
    successors = Dict(zip(map(address_of, old), new))
    for group in optimizer.groups
        map!(tensor -> get(successors, address_of(tensor), tensor), group.parameters)
    end
    return new
end

"""
    add_rows!(tables, values=nothing; optimizer=nothing, key_map=nothing, keys=nothing)

A new table, or a vector of them, with more rows along the last dimension. The optimizer and the key
map are changed to match, as a whole or not at all. Train the new tables from then on. They outlast
every [`scope`](@ref).

With a map, there is a row for each of `keys` that it lacks, and `values` broadcast to one row for
each key given, or are zeros. Without one, `values` are the new rows. For a list of tables, they are
a list.
"""
function add_rows!(
    tables::Union{Tensor,List}, values::Union{TensorLike,Tuple,Nothing}=nothing;
    optimizer::Maybe{Optimizer}=nothing, key_map::Maybe{KeyMap}=nothing, keys::Maybe{Keys}=nothing,
)
    isnothing(key_map) == isnothing(keys) || refuse(:argument, :keys, "and key_map go together")
    batch = isnothing(keys) ? (C_NULL, C_NULL) : key_operands(key_map, keys)
    return resized(tables, optimizer) do list, optimizer_pointer
        each = tables isa Tensor || isnothing(values) ? fill(values, length(list)) : values
        count = shared_length(; tables=list, values=each)
        rows = [Operand(value, :values, table) for (value, table) in zip(each, list)]
        produce_list(
            count, Raw.stw_add_rows, Operands(list, :tables), Operands(rows, :values), count,
            optimizer_pointer, Operand(key_map, :key_map), batch...,
        )
    end
end

"""
    drop_rows!(tables, rows; optimizer=nothing, key_map=nothing)

Likewise without `rows`. The others close up in their order, so look keys up again afterwards.
"""
function drop_rows!(
    tables::Union{Tensor,List}, rows::TensorLike;
    optimizer::Maybe{Optimizer}=nothing, key_map::Maybe{KeyMap}=nothing,
)
    return resized(tables, optimizer) do list, optimizer_pointer
        produce_list(
            length(list), Raw.stw_drop_rows, Operands(list, :tables), length(list),
            optimizer_pointer, Operand(key_map, :key_map), Operand(rows, :rows),
        )
    end
end
