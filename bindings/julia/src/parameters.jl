"""
    parameters(model)

The tensors that require gradients in a model of nested structs, tuples, named tuples, arrays and
dictionaries, in the order of their fields. Each comes once, also if it is tied or in a cycle, and a
view such as `table'` beside its table is left out. An optimizer gives its own.

A [`Graph`](@ref) gives its trainable initializers. One that was loaded serves until then, and from
then on trains while calls are recorded. An [`Embedder`](@ref) from `trainable` gives its table.
"""
function parameters(@nospecialize(model))
    found = Tensor[]
    walk(listed(model)) do object
        object isa Union{Graph,Embedder} && append!(found, parameters(object))
        object isa Tensor && !is_released(object) && requires_grad(object) && push!(found, object)
        return isnothing(handle_of(object))
    end
    return distinct(found)
end

"The members of a collection, or else the model alone."
function listed(@nospecialize(model))
    is_lazy = model isa Base.Generator || parentmodule(typeof(model)) === Iterators
    return is_lazy || model isa Union{List,Named} ? Any[part for part in values(model)] : Any[model]
end

"Without repeats, and without the views that pass their gradients to another of them."
function distinct(tensors::Vector{Tensor})
    addresses = Set(map(address_of, tensors))
    passes_on(origin::Maybe{Origin}) =
        !isnothing(origin) && origin.recorded &&
        (address_of(origin.parent) in addresses || passes_on(origin.parent.origin))
    return unique(address_of, filter(tensor -> !passes_on(tensor.origin), tensors))
end

"""
What an optimizer is to train in a model. A tensor or an array of numbers that is listed directly is
meant to be trained, so it is refused if it cannot be.
"""
function trained(@nospecialize(model))
    found = Tensor[]
    members = listed(model)
    for member in members
        if member isa AbstractArray{<:AbstractFloat}
            refuse(:argument, :parameters, "holds a $(typeof(member)), which is no Tensor")
        end
        append!(found, member isa Tensor ? [member] : parameters(member))
    end
    if isempty(found) && !isempty(members)
        refuse(:argument, :parameters, "holds no tensor that requires gradients")
    end
    return map(tensor -> writable(tensor, :parameters), distinct(found))
end
