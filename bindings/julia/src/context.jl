"""
    Context(; device="cpu")

Holds the device, the index base and whether calls are recorded. Each task has one of its own. Make
another to carry these from task to task with [`with_context`](@ref).
"""
mutable struct Context
    pointer::Pointer
    seeded::Bool # by `seed!`; otherwise the task's random numbers give the seeds
    @atomic in_use::Bool

    function Context(; device::AbstractString="cpu")
        out = Ref(C_NULL)
        Raw.stw_context_create(out) == Raw.STW_OK || throw(OutOfMemoryError())
        context = finalizer(free, new(out[], false, false))
        check(context, Raw.stw_context_set_index_base(context.pointer, 1))
        if device != "cpu"
            check(context, Raw.stw_context_set_device(context.pointer, device, C_NULL))
        end
        return context
    end
end

function free(context::Context)
    Raw.stw_context_release(context.pointer)
    context.pointer = C_NULL
    return nothing
end

# What belongs to one task, on whichever thread it runs.
mutable struct Caller
    context::Context
    const held::Vector{Handle} # by the calls in progress
    const scoped::Vector{WeakRef} # the handles made in the open scopes, the innermost last
    open_scopes::Int
end

# What a task that starts now takes over from this one.
const INHERITED = ScopedValue((; recording=1, index_base=1))

"Calls `f()`, and gives the tasks that it starts the present settings of this one."
function passing_on_settings(f)
    recording = context_property(Raw.stw_context_recording)
    return with(f, INHERITED => (; recording, index_base=index_base()))
end

# Each is true while that function runs. The tasks that it starts see so too, and may outlast it.
const LOSS_IN_PROGRESS = ScopedValue(Threads.Atomic{Bool}(false))
const CAPTURE_IN_PROGRESS = ScopedValue(Threads.Atomic{Bool}(false))

function announced(f, flag::ScopedValue)
    in_progress = Threads.Atomic{Bool}(true)
    try
        return with(f, flag => in_progress)
    finally
        in_progress[] = false
    end
end

@noinline function new_caller()
    if CAPTURE_IN_PROGRESS[][]
        refuse(:argument, :f, "started a task, whose calls the capture would miss")
    end
    context, settings = Context(), INHERITED[]
    check(context, Raw.stw_context_set_recording(context.pointer, settings.recording))
    check(context, Raw.stw_context_set_index_base(context.pointer, settings.index_base))
    return task_local_storage(:StrewnCaller, Caller(context, [], [], 0))::Caller
end

function current_caller()
    caller = get(task_local_storage(), :StrewnCaller, nothing)
    return caller isa Caller ? caller : new_caller()
end

current_context() = current_caller().context

"Reads a property of the task's context."
context_property(get::F) where {F} = get(current_context().pointer)

"""
    with_context(f, context)

Calls `f()` with `context` in place of the task's own. One task at a time may use it.
"""
function with_context(f, context::Context)
    caller = current_caller()
    before = caller.context
    before === context && return f()
    (@atomicswap context.in_use = true) && refuse(:argument, :context, "is in use")
    caller.context = context
    try
        return passing_on_settings(f)
    finally
        caller.context = before
        @atomic context.in_use = false
    end
end

function with_setting(f, get::Function, set::Function, value::Integer)
    before = context_property(get)
    before == value && return f()
    call(set, value)
    try
        return passing_on_settings(f)
    finally
        call(set, before)
    end
end

"""
    index_base()
    index_base(graph)

What the task's indices count from, which is 1 outside [`with_index_base`](@ref), or what those of
a graph do: 1 if Julia or R captured it, and 0 for an export from PyTorch.
"""
index_base() = context_property(Raw.stw_context_index_base)

"""
    with_index_base(f, base)

Calls `f()` with the operators' indices, offsets and positions counted from `base`, 0 or 1. That
suits ids from another program, and graphs that are captured for one. `dims` and `t[i]` stay
Julia's. Tasks that `f` starts count likewise.
"""
function with_index_base(f, base::Integer)
    return with_setting(f, Raw.stw_context_index_base, Raw.stw_context_set_index_base, base)
end

"""
    Strewn.seed!(seed)

Makes the task's random operators follow the library's own sequence from `seed`, which is the same
in every language. With `nothing`, as at first, they follow `rand()`, and so `Random.seed!`.
"""
function seed!(seed::Maybe{Integer})
    isnothing(seed) || call(Raw.stw_context_set_seed, seed % Int64)
    current_context().seeded = !isnothing(seed)
    return nothing
end

"The value with which [`Strewn.seed!`](@ref) would repeat what follows, or `nothing`."
seed() = current_context().seeded ? context_property(Raw.stw_context_seed) : nothing

function draw_seed()
    context = current_context()
    context.seeded || Raw.stw_context_set_seed(context.pointer, rand(Int64))
    return nothing
end

"""
    Strewn.device()
    Strewn.device(tensor)

Where the task's operators run, or where a tensor is: `"cpu"`, or such as `"cuda:0"`.
"""
device() = unsafe_string(context_property(Raw.stw_context_device))

"""
    Strewn.set_device!(device; stream=C_NULL)

Moves the task's work to a device, on a new stream or the one given. `Tensor(array)` and `transfer`
bring data there, and indices may stay in arrays.
"""
function set_device!(device::AbstractString; stream::Ptr=C_NULL)
    return call(Raw.stw_context_set_device, device, Pointer(stream))
end

"The device's own stream that the task's work is queued on, or `C_NULL` on the CPU."
stream() = context_property(Raw.stw_context_stream)

"Waits for the device, and throws for a bad index that it met meanwhile."
synchronize() = call(Raw.stw_context_synchronize)

"With `false`, a device may add in an order that changes from run to run."
set_deterministic!(deterministic::Bool) = call(Raw.stw_context_set_deterministic, deterministic)

"Whether a device adds in one order, which it does at first."
deterministic() = context_property(Raw.stw_context_deterministic) != 0

"Forces `\"cpu\"`, `\"onednn\"` or `\"openblas\"` for this task, or with `nothing` none."
function set_provider!(provider::Maybe{AbstractString})
    return call(Raw.stw_context_set_provider, something(provider, C_NULL))
end

"The backend that did the main work of the task's last operator."
last_provider() = unsafe_string(context_property(Raw.stw_context_last_provider))
