# Calls into the library on the task's context, and their results.

check(context::Context, status::Int32) = status == Raw.STW_OK ? nothing : fail(context, ())

"""
Calls a function that takes a context and gives a status. If memory runs out, the call has changed
nothing, so it is tried again once garbage has been collected.
"""
function call(caller::Caller, f::F, arguments::Tuple, outputs::Tuple) where {F}
    collect_if_due()
    context = caller.context
    start = length(caller.held)
    Base.sigatomic_begin() # an interrupt must not unwind the library's frames from `end_loan`
    try
        lowered = map(argument -> lower(caller, argument), arguments)
        for may_retry in (is_repeatable(f), false)
            status = f(context.pointer, lowered..., outputs...)
            status == Raw.STW_OK && break
            status == Raw.STW_ERROR_MEMORY && may_retry ? GC.gc() : fail(context, arguments)
        end
    finally
        end_call(caller, start)
    end
    return nothing
end

@noinline function end_call(caller::Caller, start::Int)
    while length(caller.held) > start
        let_go(pop!(caller.held))
    end
    return Base.sigatomic_end()
end

# What a graph's earlier nodes changed in place stays changed.
is_repeatable(f) = !(f in (Raw.stw_graph_run, Raw.stw_graph_step, Raw.stw_graph_profile))

call(f::F, arguments...) where {F<:Function} = call(current_caller(), f, arguments, ())

function call_for_pointer(caller::Caller, f::F, arguments::Tuple, rest...) where {F}
    out = Ref(C_NULL)
    call(caller, f, arguments, (out, rest...))
    return out[]
end

function call_for_pointer(f::F, arguments...) where {F<:Function}
    return call_for_pointer(current_caller(), f, arguments)
end

"The tensor that a call gives."
function produce(f::F, arguments...) where {F}
    caller = current_caller()
    return Tensor(caller, call_for_pointer(caller, f, arguments))
end

"That tensor's elements."
function produce_vector(::Type{T}, f::F, arguments...) where {T,F}
    return scope(() -> Vector{T}(produce(f, arguments...)))
end

"The first of two outputs, of which the second is skipped."
function produce_first(f::F, arguments...) where {F}
    caller = current_caller()
    return Tensor(caller, call_for_pointer(caller, f, arguments, C_NULL))
end

"All outputs, by these names."
function produce_named(::Val{names}, f::F, arguments...) where {names,F}
    caller = current_caller()
    outputs = map(_ -> Ref(C_NULL), names)
    call(caller, f, arguments, outputs)
    return NamedTuple{names}(map(out -> Tensor(caller, out[]), outputs))
end

"The `count` tensors that a call gives in one array, whose length `rest` may repeat."
function produce_list(count::Int, f::F, arguments...; rest::Tuple=()) where {F}
    caller = current_caller()
    outputs = fill(C_NULL, count)
    call(caller, f, arguments, (outputs, rest...))
    return Tensor[Tensor(caller, pointer) for pointer in outputs]
end

"The handle that a call gives for an object of another kind."
function produce_handle(release::Function, f::F, arguments...) where {F}
    caller = current_caller()
    return adopt(caller, call_for_pointer(caller, f, arguments), release)
end

"`inspect` for an object that serves one caller at a time, and has a lock for that."
function exclusively(f::F, object, name::Symbol) where {F}
    collect_if_due()
    return @lock object.lock inspect(f, object, name)
end
