function in_order(graph::Graph, inputs::Tuple)
    count = length(inputs)
    count == length(graph.input_names) || refuse_inputs(graph, "has $count entries")
    return inputs
end

function in_order(graph::Graph, inputs::Named)
    named = Dict{String,Any}(String(name) => input for (name, input) in pairs(inputs))
    issetequal(keys(named), graph.input_names) || refuse_inputs(graph, "has $(keys(named))")
    return Any[named[name] for name in graph.input_names]
end

function refuse_inputs(graph::Graph, problem::String)
    return refuse(:argument, :inputs, "$problem, and the graph takes $(graph.input_names)")
end

@noinline function refuse_base(graph::Graph, base::Integer)
    own = graph.index_base
    return refuse(
        :argument, :index_base,
        "is $base, and the graph counts from $own. Give it indices that do, such as " *
        "`find(map, keys; index_base=$own)`, and say so with `index_base=$own`",
    )
end

"The arguments that a run takes for these inputs."
function run_arguments(graph::Graph, inputs::Union{Tuple,Named}, base::Integer)
    given = in_order(graph, inputs)
    graph.takes_integers && base != graph.index_base && refuse_base(graph, base)
    graph.is_random && draw_seed()
    capturing() && foreach(name -> note_exposed!(graph, name), initializer_names(graph))
    return Operands(given, :inputs), length(given)
end

function run_outputs(f::F, graph::Graph, arguments...) where {F}
    count = length(graph.output_names)
    return produce_list(count, f, Operand(graph, :graph), arguments...; rest=(count,))
end

function by_name(graph::Graph, outputs::Vector{Tensor})
    return Dict{String,Tensor}(zip(graph.output_names, outputs))
end

(graph::Graph)(inputs::TensorLike...; keywords...) = run_in_order(graph, inputs; keywords...)

function run_in_order(graph::Graph, inputs::Tuple; index_base::Integer=index_base())
    outputs = run_outputs(Raw.stw_graph_run, graph, run_arguments(graph, inputs, index_base)...)
    return length(outputs) == 1 ? outputs[1] : outputs
end

function Base.run(graph::Graph, inputs::Named; index_base::Integer=index_base())
    arguments = run_arguments(graph, inputs, index_base)
    return by_name(graph, run_outputs(Raw.stw_graph_run, graph, arguments...))
end

"""
    step!(graph, optimizer, inputs; index_base)

A whole training step in one call, which lowers the graph's loss. Make the optimizer from
[`parameters`](@ref). The inputs are named, or a tuple. It gives a `Dict` of the outputs before the
step.
"""
function step!(
    graph::Graph, optimizer::Optimizer, inputs::Union{Tuple,Named};
    index_base::Integer=index_base(),
)
    arguments = run_arguments(graph, inputs, index_base)
    outputs = run_outputs(Raw.stw_graph_step, graph, Operand(optimizer, :optimizer), arguments...)
    return by_name(graph, outputs)
end

"""
    Strewn.profile(graph, inputs; index_base)

Runs the graph, and gives `node => seconds` for each node of its [`Strewn.plan`](@ref).
"""
function profile(graph::Graph, inputs::Union{Tuple,Named}; index_base::Integer=index_base())
    arguments, steps = run_arguments(graph, inputs, index_base), plan(graph)
    seconds = zeros(length(steps))
    call(Raw.stw_graph_profile, Operand(graph, :graph), arguments..., seconds, length(seconds))
    return steps .=> seconds
end
