function declaration(graph::Pointer, name::String)
    code, count = Raw.stw_graph_dtype(graph, name), Raw.stw_graph_ndim(graph, name)
    extents = map((count - 1):-1:0) do axis
        extent = Raw.stw_graph_extent(graph, name, axis)
        label = unsafe_string(Raw.stw_graph_extent_name(graph, name, axis))
        !isempty(label) ? Symbol(label) : extent < 0 ? Colon() : extent
    end
    size = count < 0 ? nothing : Tuple(extents)
    return (; name, eltype=get(ELEMENT_TYPES, code, nothing), size)
end

"""
    Strewn.inputs(graph)

`(; name, eltype, size)` for each input, in order. An extent that varies is a symbol or `:`, and
what the graph does not declare is `nothing`.
"""
inputs(graph::Graph) = graph_property(at -> declaration.(at, graph.input_names), graph)

"Like [`Strewn.inputs`](@ref), for the outputs."
outputs(graph::Graph) = graph_property(at -> declaration.(at, graph.output_names), graph)

"""
    Strewn.nodes(graph)

`(; operator, name, inputs, outputs)` for each call, as it was captured or loaded. An optional value
that is left out is `""`.
"""
function nodes(graph::Graph)
    return graph_property(graph) do at
        map(0:(Raw.stw_graph_node_count(at) - 1)) do node
            (;
                operator=unsafe_string(Raw.stw_graph_node_operator(at, node)),
                name=unsafe_string(Raw.stw_graph_node_name(at, node)),
                inputs=listed_names(Raw.stw_graph_node_input, at, node),
                outputs=listed_names(Raw.stw_graph_node_output, at, node),
            )
        end
    end
end

"The [`Strewn.nodes`](@ref) that would now run, after the rewrites."
plan(graph::Graph) = scope(() -> nodes(open_graph(Raw.stw_graph_plan, Operand(graph, :graph))))

function Base.show(io::IO, graph::Graph)
    return show_object(io, "Graph", graph) do _
        signature = "$(join(graph.input_names, ", ")) -> $(join(graph.output_names, ", "))"
        "$signature; index_base=$(graph.index_base)"
    end
end
