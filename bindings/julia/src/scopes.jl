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

function close_scope(caller::Caller, start::Int, returned::Maybe{IdSet{Handle}})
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

"The handles of all that `root` leads to."
function reachable(@nospecialize(root))
    handles = IdSet{Handle}()
    walk(root) do object
        handle = handle_of(object)
        isnothing(handle) || push!(handles, handle)
        return !(object isa Tensor) # a view does not keep its parent
    end
    return handles
end

"""
    keep(object)

Exempts a tensor, or all that a collection or struct holds, from every open [`scope`](@ref), and
returns it. The garbage collector releases it then.
"""
function keep(object)
    foreach(handle -> handle.kept = true, reachable(object))
    return object
end
