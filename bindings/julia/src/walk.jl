"""
Calls `visit` on `root`, and then on its fields or elements in their order, for as deep as it gives
true. A mutable object is visited once, so cycles end.
"""
function walk(visit, @nospecialize(root))
    seen, waiting = IdSet{Any}(), Any[root]
    while !isempty(waiting)
        object = pop!(waiting)
        object isa Union{Module,Type,Task,Symbol,String,Base.AbstractLock,Handle} && continue
        if ismutable(object)
            object in seen && continue
            push!(seen, object)
        end
        visit(object) && push_parts!(waiting, object)
    end
    return nothing
end

function push_parts!(waiting::Vector{Any}, @nospecialize(object))
    for field in nfields(object):-1:1
        isdefined(object, field) && push!(waiting, getfield(object, field))
    end
    return nothing
end

function push_parts!(waiting::Vector{Any}, array::Union{Array{T},Memory{T},SubArray{T}}) where {T}
    isbitstype(T) && return nothing
    for index in Iterators.reverse(eachindex(array))
        isassigned(array, index) && push!(waiting, array[index])
    end
    return nothing
end
