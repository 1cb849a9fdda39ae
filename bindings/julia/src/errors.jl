const Maybe{T} = Union{T,Nothing}

# In the order of their numbers in C.
const STATUSES = (
    :argument, :shape, :dtype, :index, :memory, :io, :format, :read_only, :autograd, :backend,
    :not_found, :internal,
)

"""
    StrewnError

A call that failed, and so changed nothing.

- `status`: one of $(join(("`:$status`" for status in STATUSES), ", ", " and ")).
- `message`: the cause, in one line.
- `argument`: the name of the one at fault, or `""`.
- `value`, `position`, `limit`: for a bad index, its value, its linear index in the argument and the
  extent that it was checked against. A refused [`step!`](@ref) names its group and parameter so,
  and a bad text has its position. Otherwise they are 0.
"""
struct StrewnError <: Exception
    status::Symbol
    message::String
    argument::String
    value::Int
    position::Int
    limit::Int
end

Base.showerror(io::IO, error::StrewnError) = print(io, "StrewnError: ", error.message)

"Fails for a cause that the library never gets to see."
@noinline function refuse(status::Symbol, argument::Symbol, problem::String)
    throw(StrewnError(status, "$argument $problem", String(argument), 0, 0, 0))
end

"Fails for an element of the wrong type."
@noinline function refuse_element(argument::Symbol, position::Int, element, wanted::String)
    found = ismissing(element) ? "missing" : "a $(typeof(element))"
    message = "$argument[$position] is $found, and not $wanted"
    throw(StrewnError(:dtype, message, String(argument), 0, position, 0))
end
