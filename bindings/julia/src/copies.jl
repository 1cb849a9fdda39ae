# `deepcopy`, and what it has in common with `serialize`. Both carry values, never a pointer, and
# keep ties: a tensor is copied once, however many fields, views, graphs and optimizers hold it. It
# keeps whether it requires gradients, but no history.

const Portable = Union{Tensor,Archive,KeyMap,Graph,Optimizer,ReadyMade}

# `seen` is Base's own table for the copy or the stream. A released object's address may be reused.
function is_seen(object::Portable, seen::IdDict)
    entry = get(seen, address_of(object), nothing)
    return !isnothing(entry) && !is_released(entry.object)
end

"What `make()` gave when the library's object was first seen."
function once(make::Function, object::Portable, seen::IdDict)
    is_seen(object, seen) || (seen[address_of(object)] = (; object, made=make()))
    return seen[address_of(object)].made
end

"`(parent, steps, requires_grad)` for a view of a tensor that is not released, or else `nothing`."
function view_recipe(tensor::Tensor)
    steps, origin = Tuple{Symbol,Tuple,Bool}[], tensor.origin
    while !isnothing(origin)
        pushfirst!(steps, (origin.operator, origin.arguments, origin.recorded))
        is_released(origin.parent) || return (origin.parent, steps, requires_grad(tensor))
        origin = origin.parent.origin
    end
    return nothing
end

function rebuilt_view(tensor::Tensor, steps::Vector, trainable::Bool)
    for (operator, arguments, recorded) in steps
        f, data = getglobal(Raw, operator), Operand(tensor, :tensor)
        tensor = with_recording(() -> produce_view(f, data, arguments...), recorded)
    end
    return trainable && !requires_grad(tensor) ? requires_grad!(tensor) : tensor
end

"""
The names of the initializers that are marked for training, and those that are tied to a tensor seen
before, with their tensors. The others go with the graph, and `note(name)` stands for each of them.
"""
function graph_recipe(note::Function, graph::Graph, seen::IdDict)
    exposed = exposed_initializers(graph)
    tensors = Dict(name => initializer(graph, name) for name in keys(exposed))
    trainable = String[name for (name, tensor) in tensors if exposed[name] && requires_grad(tensor)]
    uses = Dict{Pointer,Int}()
    foreach(at -> uses[at] = get(uses, at, 0) + 1, map(address_of, values(tensors)))
    tied = filter(((_, tensor),) -> uses[address_of(tensor)] > 1 || is_seen(tensor, seen), tensors)
    for (name, tensor) in tensors
        haskey(tied, name) || once(() -> note(name), tensor, seen)
    end
    return trainable, tied
end

function restore!(graph::Graph, trainable::Vector{String}, tied::Named=(;))
    for (name, tensor) in pairs(tied)
        set_initializer!(graph, name, tensor)
    end
    return foldl(set_trainable!, trainable; init=graph)
end

function optimizer_recipe(optimizer::Optimizer)
    return exclusively(optimizer) do _
        groups = [Group((algorithm, copy(tensors), settings))
                  for (algorithm, tensors, settings) in optimizer.groups]
        groups, save_state!(Archive(), optimizer)
    end
end

function rebuilt_optimizer(groups::Vector{Group}, state::Archive)
    return load_state!(foldl(add_group!, groups[2:end]; init=open_optimizer(groups[1])), state)
end

function duplicate(tensor::Tensor, copies::IdDict)
    recipe = view_recipe(readable(tensor))
    isnothing(recipe) && return Tensor(tensor; requires_grad=requires_grad(tensor))
    return rebuilt_view(Base.deepcopy_internal(recipe, copies)...)
end

duplicate(object::Union{Archive,KeyMap,ReadyMade}, ::IdDict) = copy(object)

function duplicate(graph::Graph, copies::IdDict)
    twin = copy(graph)
    recipe = graph_recipe(name -> initializer(twin, name), graph, copies)
    return restore!(twin, Base.deepcopy_internal(recipe, copies)...)
end

function duplicate(optimizer::Optimizer, copies::IdDict)
    groups, state = optimizer_recipe(optimizer)
    twin = rebuilt_optimizer(Base.deepcopy_internal(groups, copies), state)
    release!(state)
    return twin
end

function Base.deepcopy_internal(object::Portable, copies::IdDict)
    return once(() -> duplicate(object, copies), object, copies)::typeof(object)
end

# These never change, so a copy is another reference.
function Base.deepcopy_internal(tokenizer::Tokenizer, ::IdDict)
    return Tokenizer(retained(Raw.stw_tokenizer_retain, tokenizer))
end

function Base.deepcopy_internal(model::FastText, ::IdDict)
    return FastText(retained(Raw.stw_fasttext_retain, model), model.labels)
end

function retained(retain::Function, object)
    return inspect(object) do pointer
        retain(pointer)
        adopt(current_caller(), pointer, handle_of(object).release)
    end
end

function Base.deepcopy_internal(::Embedder, ::IdDict)
    return refuse(:argument, :object, "holds an embedder, which only `Strewn.trainable` copies")
end

Base.deepcopy_internal(::Context, ::IdDict) = refuse_context()

refuse_context() = refuse(:argument, :object, "holds a context, which cannot be copied")
