"Takes over a new reference. A scope holds it weakly, so that a long one piles up no garbage."
function adopt(caller::Caller, pointer::Pointer, release::Function)
    handle = finalizer(release!, Handle(pointer, release))
    caller.open_scopes > 0 && push!(caller.scoped, WeakRef(handle))
    return handle
end

"""
    scope(f)

Calls `f()`, and then releases what this task made meanwhile, also after an error. What `f` returns
lives on, inside tuples, collections and structs too, and so does what was passed to [`keep`](@ref).

```julia
loss = scope() do
    squared_loss(embedding(table, ids), targets)[]
end
```
"""
function scope(f)
    caller = current_caller()
    start = length(caller.scoped)
    caller.open_scopes += 1
    result = nothing
    try
        return result = f()
    finally
        close_scope(caller, start, isbits(result) ? nothing : reachable(result))
    end
end

function close_scope(caller::Caller, start::Int, returned::Maybe{IdSet{Any}})
    caller.open_scopes -= 1
    last = start
    for index in (start + 1):length(caller.scoped)
        reference = caller.scoped[index]
        handle = reference.value
        (handle isa Handle && !handle.kept) || continue
        if isnothing(returned) || !(handle in returned)
            release!(handle)
        elseif caller.open_scopes > 0
            caller.scoped[last += 1] = reference
        end
    end
    resize!(caller.scoped, last)
    return nothing
end

"The mutable objects that `root` leads to, with the handles among them."
function reachable(@nospecialize(root))
    seen = IdSet{Any}()
    waiting = Any[root]
    while !isempty(waiting)
        object = pop!(waiting)
        object isa Union{Module,Type,Task,Symbol,String,Base.AbstractLock} && continue
        if ismutable(object)
            object in seen && continue
            push!(seen, object)
        end
        push_parts!(waiting, object)
    end
    return seen
end

function push_parts!(waiting::Vector{Any}, @nospecialize(object))
    object isa Handle && return nothing
    for field in 1:nfields(object)
        isdefined(object, field) && push!(waiting, getfield(object, field))
    end
    return nothing
end

function push_parts!(waiting::Vector{Any}, array::Union{Array{T},Memory{T}}) where {T}
    isbitstype(T) && return nothing
    for index in eachindex(array)
        isassigned(array, index) && push!(waiting, array[index])
    end
    return nothing
end

"""
    keep(object)

Exempts a tensor, or all that a collection or struct holds, from every open [`scope`](@ref), and
returns it. The garbage collector releases it then.
"""
function keep(object)
    for part in reachable(object)
        part isa Handle && (part.kept = true)
    end
    return object
end
