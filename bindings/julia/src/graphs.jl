"""
    Graph

Operator calls with named inputs, outputs and initializers (its weights and constants), from
[`capture`](@ref) or [`load_graph`](@ref). Tasks may share one.

    graph(inputs...; index_base)
    run(graph, inputs; index_base)

The first form takes the inputs in their order, and gives the one output or a vector of them. The
second takes a named tuple or a dictionary, and gives a `Dict`.

A graph counts indices from its own [`index_base`](@ref). If that is not the task's and the graph
has integer inputs, a run is refused unless `index_base` says that they already count from the
graph's.

A run trains, with dropout and the statistics of its batch, if it is recorded and the graph has
trainable weights. Otherwise it serves. A loaded graph has none until [`parameters`](@ref) or
[`set_trainable!`](@ref) is called.
"""
struct Graph
    handle::Handle
    lock::ReentrantLock # for the metadata and the key maps, whose text a change would free
    input_names::Vector{String}
    output_names::Vector{String}
    index_base::Int
    takes_integers::Bool
    is_random::Bool
    # The initializers that other objects may share, and whether each is marked for training. The
    # rest are left alone, since asking for one makes a loaded graph keep history.
    exposed::Base.Lockable{Dict{String,Bool},ReentrantLock}
end

handle_of(graph::Graph) = graph.handle
graph_property(get::F, graph::Graph) where {F} = inspect(get, graph, :graph)
exclusively(f, graph::Graph) = exclusively(f, graph, :graph)
own_base(operand::Operand{Graph}) = operand.value.index_base
index_base(graph::Graph) = graph.index_base

function open_graph(f::Function, arguments...)
    return Graph(produce_handle(Raw.stw_graph_release, f, arguments...))
end

function Graph(handle::Handle)
    at = @atomic handle.pointer
    input_names = listed_names(Raw.stw_graph_input_name, at)
    output_names = listed_names(Raw.stw_graph_output_name, at)
    may_index(name) = Raw.stw_graph_dtype(at, name) in (0, Raw.STW_I32, Raw.STW_U32, Raw.STW_I64)
    draws(operator) = operator in Operators.RANDOM || operator == "Dropout"
    return Graph(
        handle, ReentrantLock(), input_names, output_names, Raw.stw_graph_index_base(at),
        any(may_index, input_names), any(draws, listed_names(Raw.stw_graph_node_operator, at)),
        Base.Lockable(Dict{String,Bool}()),
    )
end

"Calls a function that changes the graph, which is its first argument after the context."
function change!(f::F, graph::Graph, arguments...) where {F}
    exclusively(at -> call(f, at, arguments...), graph)
    return graph
end

"""
    load_graph(path; mapped=false)
    load_graph(bytes)

The [`Graph`](@ref) in an ONNX model, on the task's device. Sizes are the reverse of the file's, so
a batch lies along the last dimension. `mapped` is as for [`Strewn.load`](@ref).
"""
function load_graph(path::AbstractString; mapped::Bool=false)
    return move!(open_graph(mapped ? Raw.stw_graph_map : Raw.stw_graph_load, path))
end

load_graph(bytes::Bytes) = move!(open_graph(Raw.stw_graph_load_bytes, file_arguments(bytes)...))

function save(path::AbstractString, graph::Graph; most_inline_bytes::Integer=2^30)
    change!(Raw.stw_graph_save, graph, path, options(Raw.stw_graph_save_options, most_inline_bytes))
    return nothing
end

save_bytes(graph::Graph) = exclusively(at -> produce_bytes(Raw.stw_graph_save_bytes, at), graph)

"With initializers of its own on the task's device, to be trained while the original serves."
Base.copy(graph::Graph) = revised(Raw.stw_graph_copy, graph)

function revised(f::Function, graph::Graph, arguments...)
    revision = exclusively(at -> open_graph(f, at, arguments...), graph)
    names = Set(initializer_names(revision))
    for (name, marked) in exposed_initializers(graph)
        name in names && note_exposed!(revision, name; marked)
    end
    return revision
end

"""
    Strewn.with_padding_row(graph, table, row)

A graph that shares the initializers of an export, and whose lookups give that row no gradient. It
counts from 0, as in the file, and is `nothing` for none.
"""
function with_padding_row(graph::Graph, table::Name, row::Maybe{Integer})
    something(row, 0) >= 0 || refuse(:argument, :row, "is $row, and counts from 0")
    return revised(Raw.stw_graph_with_padding_row, graph, String(table), Int64(something(row, -1)))
end

"Like [`with_padding_row`](@ref), with `source`, or its transpose, in the place of `name`."
function with_tied(graph::Graph, name::Name, source::Name)
    return revised(Raw.stw_graph_with_tied, graph, String(name), String(source))
end

"Like [`with_padding_row`](@ref), with an initializer of its own for the tied weight `name`."
with_untied(graph::Graph, name::Name) = revised(Raw.stw_graph_with_untied, graph, String(name))

"Brings the graph's initializers to the task's device."
move!(graph::Graph) = change!(Raw.stw_graph_move, graph)

"""
    Strewn.set_schedule!(graph, schedule)

How a batch's tiles run on the CPU: `:automatic`, `:in_order` or `:side_by_side`. The bits of the
results are the same.
"""
function set_schedule!(graph::Graph, schedule::Symbol)
    code = choice(schedule, (:automatic, :in_order, :side_by_side), :schedule)
    return change!(Raw.stw_graph_set_schedule, graph, code)
end

function metadata(graph::Graph)
    return exclusively(graph) do at
        listed_texts(Raw.stw_graph_metadata_key, Raw.stw_graph_metadata, at)
    end
end

function set_metadata!(graph::Graph, key::Name, value::AbstractString)
    return change!(Raw.stw_graph_set_metadata, graph, String(key), value)
end

"""
    set_key_map!(graph, name, map)

Stores the map, to be saved with the graph. It gains and loses keys with its tables.
"""
function set_key_map!(graph::Graph, name::Name, map::KeyMap)
    return change!(Raw.stw_graph_set_key_map, graph, String(name), Operand(map, :map))
end

"""
    key_map(graph, name)

Builds a new [`KeyMap`](@ref) from the stored one, so keep the result.
"""
function key_map(graph::Graph, name::Name)
    return exclusively(at -> open_key_map(Raw.stw_graph_key_map, at, String(name)), graph)
end

"The names of the key maps that the graph stores."
key_map_names(graph::Graph) = exclusively(at -> listed_names(Raw.stw_graph_key_map_name, at), graph)
