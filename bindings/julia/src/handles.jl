# One reference to an object of the library. A call holds it meanwhile, so that a release on
# another thread takes effect when the last such call ends.
mutable struct Handle
    @atomic pointer::Pointer
    @atomic state::Int # HOLD for each call, plus RELEASED
    kept::Bool # exempt from scopes
    const release::Function
end

const RELEASED = 1
const HOLD = 2

Handle(pointer::Pointer, release::Function) = Handle(pointer, 0, false, release)

function free(handle::Handle)
    pointer = @atomicswap handle.pointer = C_NULL
    # Naming the usual case saves a dynamic dispatch.
    is_tensor = handle.release === Raw.stw_tensor_release
    is_tensor ? Raw.stw_tensor_release(pointer) : handle.release(pointer)
    return nothing
end

function hold(handle::Handle, name::Symbol)
    state = @atomic handle.state += HOLD
    pointer = @atomic handle.pointer
    state & RELEASED == 0 && pointer != C_NULL && return pointer
    let_go(handle)
    return refuse(:argument, name, "was released, by `release!` or at the end of its scope")
end

function let_go(handle::Handle)
    (@atomic handle.state -= HOLD) == RELEASED && free(handle)
    return nothing
end

function release!(handle::Handle)
    before, _ = @atomic handle.state | RELEASED
    before == 0 && free(handle)
    return nothing
end

"The handle of one of the library's objects, such as a tensor or a graph, and else `nothing`."
handle_of(::Any) = nothing

"""
    release!(object)

Frees a tensor, a graph or any other of the library's objects now, without waiting for the garbage
collector. Using it afterwards is an error, and releasing it again does nothing.
"""
function release!(object)
    handle = handle_of(object)
    isnothing(handle) && refuse(:argument, :object, "is a $(typeof(object)), and not Strewn's")
    return release!(handle)
end

is_released(object) = (@atomic handle_of(object).state) & RELEASED != 0

"What two objects have in common if they are one in the library, as a tensor and its graph's are."
address_of(object) = @atomic handle_of(object).pointer

"Calls `f` with the pointer of `object`, which stays valid meanwhile."
function inspect(f::F, object, name::Symbol=:object) where {F}
    handle = handle_of(object)
    pointer = hold(handle, name)
    try
        return f(pointer)
    finally
        let_go(handle)
    end
end

text_or_nothing(text::Cstring) = text == C_NULL ? nothing : unsafe_string(text)

"What a C function gives for the indices from 0, up to the first null."
function listed_names(name_at::Function, arguments...)
    names = String[]
    while (name = name_at(arguments..., length(names))) != C_NULL
        push!(names, unsafe_string(name))
    end
    return names
end
