function initializer_names(graph::Graph)
    return graph_property(at -> listed_names(Raw.stw_graph_initializer_name, at), graph)
end

exposed_initializers(graph::Graph) = lock(copy, graph.exposed)

function note_exposed!(graph::Graph, name::String; marked::Bool=false)
    lock(exposed -> exposed[name] = marked || get(exposed, name, false), graph.exposed)
    return graph
end

function initializer(graph::Graph, name::String)
    tensor = produce(Raw.stw_graph_initializer, Operand(graph, :graph), name)
    note_exposed!(graph, name)
    return tensor
end

"A `Dict` of the graph's own weights and constants. Later runs see what is written to them."
function initializers(graph::Graph)
    names = initializer_names(graph)
    return Dict{String,Tensor}(name => initializer(graph, name) for name in names)
end

function parameters(graph::Graph)
    found = Tensor[]
    for name in initializer_names(graph)
        tensor = initializer(graph, name)
        requires_grad(tensor) || continue
        is_read_only(tensor) || set_trainable!(graph, name) # which would copy a mapped one
        push!(found, tensor)
    end
    return unique!(address_of, found)
end

"""
    set_initializer!(graph, name, tensor)

Replaces an initializer by a tensor or array of its type, which the graph then shares. Runs in
progress finish with the old one.
"""
function set_initializer!(graph::Graph, name::Name, tensor::TensorLike)
    operands = (Operand(graph, :graph), String(name), Operand(tensor, :tensor))
    call(Raw.stw_graph_set_initializer, operands...)
    return note_exposed!(graph, String(name))
end

"""
    set_trainable!(graph, name, trainable=true)

Sets whether an initializer requires gradients. No other task may run the graph meanwhile.
"""
function set_trainable!(graph::Graph, name::Name, trainable::Bool=true)
    change!(Raw.stw_graph_set_trainable, graph, String(name), trainable)
    return note_exposed!(graph, String(name); marked=true)
end
