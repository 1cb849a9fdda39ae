"""
    KeyMap{String}([keys]; reserved_rows=1)
    KeyMap{Int64}([keys]; reserved_rows=1)
    KeyMap(keys; reserved_rows=1)

Gives each key a row of a table, which in Julia is a column. The keys follow the reserved rows, in
the order of their arrival, and the first reserved row stands for unknown keys. Tasks may share a
map.

`map[key]` is one row, and `map[keys]` is [`find`](@ref). `push!` and `append!` add keys, `haskey`
and `contains` test one or many, and `keys(map, [rows])` turns rows back into keys.
"""
struct KeyMap{K<:Union{Int64,String}}
    handle::Handle

    KeyMap{K}(handle::Handle) where {K} = new{K}(handle)
end

const Key = Union{Integer,AbstractString}
const Keys = Union{Key,AbstractArray,Tensor}
const IndexElement = Union{Int64,Int32,UInt32}
const NO_ROW = -1

handle_of(map::KeyMap) = map.handle
map_property(get::F, map::KeyMap) where {F} = inspect(get, map, :map)

function open_key_map(f::Function, arguments...)
    map = KeyMap{Int64}(produce_handle(Raw.stw_key_map_release, f, arguments...))
    holds_strings = map_property(Raw.stw_key_map_type, map) == Raw.STW_KEYS_STRING
    return holds_strings ? KeyMap{String}(map.handle) : map
end

function KeyMap{K}(keys::Keys=K[]; reserved_rows::Integer=1) where {K}
    kind = K == String ? Raw.STW_KEYS_STRING : Raw.STW_KEYS_INTEGER
    settings = options(Raw.stw_key_map_options, reserved_rows)
    return append!(open_key_map(Raw.stw_key_map_create, kind, settings)::KeyMap{K}, keys)
end

KeyMap(keys::AbstractArray{<:AbstractString}; settings...) = KeyMap{String}(keys; settings...)
KeyMap(keys::AbstractArray{<:Integer}; settings...) = KeyMap{Int64}(keys; settings...)

"The two arguments by which the library takes keys: integers and nothing, or bytes and lengths."
key_operands(map::KeyMap, key::Key) = key_operands(map, fill(key))

function key_operands(::KeyMap{Int64}, keys::Union{Tensor,AbstractArray{<:IndexElement}})
    return Operand(keys, :keys), C_NULL
end

function key_operands(::KeyMap{Int64}, keys::AbstractArray)
    return Operand(map(integer_key, keys), :keys), C_NULL
end

integer_key(key::UInt64) = reinterpret(Int64, key)
integer_key(key::Integer) = Int64(key)
integer_key(key) = refuse_key(key, "integers")
refuse_key(key, kind::String) = refuse(:dtype, :keys, "holds a $(typeof(key)), and the map $kind")

key_operands(::KeyMap{String}, keys::Tensor) = refuse_key(keys, "strings")

function key_operands(::KeyMap{String}, keys::AbstractArray)
    return string_operands((key, _) -> refuse_key(key, "strings"), keys, :keys)
end

function Base.append!(map::KeyMap, keys::Keys)
    call(Raw.stw_key_map_add, Operand(map, :map), key_operands(map, keys)...)
    return map
end

Base.push!(map::KeyMap, key::Key) = append!(map, key)

"""
    find(map, keys; index_base=index_base())

The row of each key, as a tensor of Int64 in the size of `keys`. For a graph that another program
made, pass `index_base=index_base(graph)`.
"""
function find(map::KeyMap, keys::Keys; index_base::Integer=index_base())
    return with_index_base(index_base) do
        produce(Raw.stw_key_map_find, Operand(map, :map), key_operands(map, keys)...)
    end
end

Base.getindex(map::KeyMap, keys::Keys) = find(map, keys)
Base.getindex(map::KeyMap, key::Key) = scope(() -> only_element(Int64, find(map, key)))

function Base.contains(map::KeyMap, keys::Keys)
    return produce(Raw.stw_key_map_contains, Operand(map, :map), key_operands(map, keys)...)
end

Base.haskey(map::KeyMap, key::Key) = scope(() -> only_element(Bool, contains(map, key)))

function Base.keys(map::KeyMap{Int64}, rows::Maybe{TensorLike}=nothing)
    arguments = (Operand(map, :map), Operand(rows, :rows))
    return scope(() -> julia_value(produce_first(Raw.stw_key_map_keys, arguments...)))
end

function Base.keys(map::KeyMap{String}, rows::Maybe{TensorLike}=nothing)
    return produce_strings(Raw.stw_key_map_keys, Operand(map, :map), Operand(rows, :rows))
end

"The rows that a table for this map has: the reserved ones, and one for each key."
row_count(map::KeyMap) = map_property(Raw.stw_key_map_row_count, map)

"How many rows come before the first key's."
reserved_rows(map::KeyMap) = map_property(Raw.stw_key_map_reserved_rows, map)

Base.length(map::KeyMap) = row_count(map) - reserved_rows(map)
Base.isempty(map::KeyMap) = length(map) == 0
Base.keytype(::KeyMap{K}) where {K} = K
Base.copy(map::KeyMap) = open_key_map(Raw.stw_key_map_copy, Operand(map, :map))::typeof(map)

"The row of every key that the map lacks, or `nothing` if such a key is an error."
function unknown_row(map::KeyMap)
    row = map_property(at -> Raw.stw_key_map_unknown_row(current_context().pointer, at), map)
    return row == NO_ROW ? nothing : row
end

"Sets the map's [`unknown_row`](@ref) to any of its rows, or to `nothing`."
function set_unknown_row!(map::KeyMap, row::Maybe{Integer})
    call(Raw.stw_key_map_set_unknown_row, Operand(map, :map), something(row, NO_ROW))
    return map
end

"""
    Strewn.save!(archive, map; prefix="keys.")

Puts a copy of the map into the archive, from which `KeyMap(archive; prefix)` builds it again.
"""
function save!(archive::Archive, map::KeyMap; prefix::AbstractString="keys.")
    exclusively(at -> call(Raw.stw_key_map_save, Operand(map, :map), at, prefix), archive)
    return archive
end

function KeyMap(archive::Archive; prefix::AbstractString="keys.")
    return exclusively(at -> open_key_map(Raw.stw_key_map_load, at, prefix), archive)
end

function Base.show(io::IO, map::KeyMap{K}) where {K}
    return show_object(_ -> "$(length(map)) keys in $(row_count(map)) rows", io, "KeyMap{$K}", map)
end
