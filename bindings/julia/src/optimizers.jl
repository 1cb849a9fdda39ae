# What a group was made from.
const Group = @NamedTuple{algorithm::Symbol, parameters::Vector{Tensor}, settings::Dict{Symbol,Any}}

"""
    Optimizer{algorithm}(model; learning_rate, settings...)

Updates a tensor or a collection of them, which must require gradients, or the [`parameters`](@ref)
of a nested model. With a row-sparse gradient, a step costs what the columns that it touches cost.
Formulas and defaults are PyTorch's.

Each algorithm, such as [`SGD`](@ref) or [`Adam`](@ref), lists its own settings. All take:

- `weight_decay`
- `clip_value`: clamps each element of the gradient.
- `clip_norm`: scales the gradients of all groups together, to at most this L2 norm.
- `sparse_rule`: untouched columns stay as they are with `:lazy`, the default. With `:row_steps`
  Adam also counts each column's steps, and with `:dense` they are updated with a zero gradient.
"""
struct Optimizer{algorithm}
    handle::Handle
    lock::ReentrantLock # for the groups and their settings; steps take turns in the library
    groups::Vector{Group}
end

include("algorithms.jl")

const Tensors = Union{Tensor,List,Named}

handle_of(optimizer::Optimizer) = optimizer.handle
exclusively(f, optimizer::Optimizer) = exclusively(f, optimizer, :optimizer)

tensor_list(tensor::Tensor, ::Symbol) = [tensor]

function tensor_list(@nospecialize(tensors::Tensors), name::Symbol)
    items = Any[item for item in values(tensors)]
    for item in items
        item isa Tensor || refuse(:argument, name, "holds a $(typeof(item)), which is no Tensor")
    end
    return Vector{Tensor}(items)
end

function group_arguments((; algorithm, parameters, settings)::Group)
    code = choice(algorithm, keys(ALGORITHMS), :algorithm) + 1
    known = [SHARED_SETTINGS; ALGORITHMS[algorithm]]
    for name in keys(settings)
        name in known || refuse(:argument, name, "is not among $algorithm's: $(join(known, ", "))")
    end
    if haskey(settings, :sparse_rule)
        rule = choice(settings[:sparse_rule]::Symbol, SPARSE_RULES, :sparse_rule)
        settings = merge(settings, Dict(:sparse_rule => rule))
    end
    defaults = Ref{Raw.stw_optimizer_options}()
    Raw.stw_optimizer_options_init(defaults, sizeof(defaults[]), code)
    names = fieldnames(Raw.stw_optimizer_options)
    fields = Any[get(settings, name, getfield(defaults[], name)) for name in names]
    chosen = Ref(Raw.stw_optimizer_options(fields...))
    return Operands(parameters, :parameters), length(parameters), chosen
end

function open_optimizer(group::Group)
    arguments = group_arguments(group)
    handle = produce_handle(Raw.stw_optimizer_release, Raw.stw_optimizer_create, arguments...)
    return Optimizer{group.algorithm}(handle, ReentrantLock(), [group])
end

function Optimizer{algorithm}(model; clip_norm::Real=0, settings...) where {algorithm}
    group = Group((algorithm, trained(model), Dict{Symbol,Any}(settings)))
    return set_clip_norm!(open_optimizer(group)::Optimizer{algorithm}, clip_norm)
end

function parameters(optimizer::Optimizer)
    return exclusively(optimizer) do _
        Tensor[tensor for group in optimizer.groups for tensor in group.parameters]
    end
end

"Calls a function that changes the optimizer, which is its first argument after the context."
function change!(f::F, optimizer::Optimizer, arguments...) where {F}
    exclusively(at -> call(f, at, arguments...), optimizer)
    return optimizer
end

"""
    add_group!(optimizer, Algorithm, model; settings...)

Adds parameters with an algorithm and settings of their own, such as
`add_group!(optimizer, Adam, (weight, bias); learning_rate=0.01)`.
"""
function add_group!(
    optimizer::Optimizer, ::Type{Optimizer{algorithm}}, model; settings...,
) where {algorithm}
    group = Group((algorithm, trained(model), Dict{Symbol,Any}(settings)))
    add_group!(optimizer, group)
    keep(group.parameters) # the optimizer may outlast the scope that they were made in
    return optimizer
end

function add_group!(optimizer::Optimizer, group::Group)
    exclusively(optimizer) do at
        call(Raw.stw_optimizer_add_group, at, group_arguments(group)...)
        push!(optimizer.groups, group)
    end
    return optimizer
end

"How many groups of parameters the optimizer has."
group_count(optimizer::Optimizer) = exclusively(Raw.stw_optimizer_group_count, optimizer)

function group_number(optimizer::Optimizer, group::Integer)
    groups = 1:group_count(optimizer)
    return group in groups ? group - 1 : refuse(:argument, :group, "is $group, outside $groups")
end

"""
    learning_rate(optimizer, group=1)

The rate at which a group learns now.
"""
function learning_rate(optimizer::Optimizer, group::Integer=1)
    number = group_number(optimizer, group)
    return exclusively(at -> Raw.stw_optimizer_learning_rate(at, number), optimizer)
end

"""
    set_learning_rate!(optimizer, rate, [group])

Sets the rate of one group, or of all.
"""
function set_learning_rate!(optimizer::Optimizer, rate::Real, group::Integer)
    number = group_number(optimizer, group)
    return change!(Raw.stw_optimizer_set_learning_rate, optimizer, number, Float64(rate))
end

function set_learning_rate!(optimizer::Optimizer, rate::Real)
    foreach(group -> set_learning_rate!(optimizer, rate, group), 1:group_count(optimizer))
    return optimizer
end

"Sets the optimizer's `clip_norm`, which 0 turns off."
function set_clip_norm!(optimizer::Optimizer, max_norm::Real)
    return change!(Raw.stw_optimizer_set_clip_norm, optimizer, Float64(max_norm))
end

"""
    step!(optimizer)
    step!(f, optimizer)

Applies the pending gradients of all tasks, and clears them. The second form first calls
[`backward!(f)`](@ref backward!), and returns the loss.

A gradient that is not finite gives a [`StrewnError`](@ref) of status `:autograd`, whose `value` is
the group and `position` the parameter in it. Nothing has changed then, and the gradients are
dropped, so go on with the next batch.

```julia
loss = step!(optimizer) do
    cross_entropy(embedding(table, ids), labels)
end
```
"""
function step!(optimizer::Optimizer)
    call(Raw.stw_optimizer_step, Operand(optimizer, :optimizer))
    return optimizer
end

function step!(f, optimizer::Optimizer)
    loss = backward!(f)
    step!(optimizer)
    return loss
end

"""
    save_state!(archive, optimizer; prefix="optimizer.")

Puts the state and the settings, as they are now, into the archive.
"""
function save_state!(archive::Archive, optimizer::Optimizer; prefix::AbstractString="optimizer.")
    source = Operand(optimizer, :optimizer)
    exclusively(at -> call(Raw.stw_optimizer_save_state, source, at, prefix), archive)
    return archive
end

"""
    load_state!(optimizer, archive; prefix="optimizer.")

Copies that state into an optimizer with the same groups. Training then goes on bit for bit.
"""
function load_state!(optimizer::Optimizer, archive::Archive; prefix::AbstractString="optimizer.")
    return exclusively(at -> change!(Raw.stw_optimizer_load_state, optimizer, at, prefix), archive)
end

function Base.show(io::IO, optimizer::Optimizer{algorithm}) where {algorithm}
    return show_object(io, "Optimizer{:$algorithm}", optimizer) do _
        rates = [learning_rate(optimizer, group) for group in 1:group_count(optimizer)]
        "learning_rate=" * join(rates, ", ")
    end
end
