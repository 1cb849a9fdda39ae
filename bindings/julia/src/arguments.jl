# Julia's values as the arguments of a C call. `lower` runs inside the call, and what it holds or
# makes is let go when that ends.

lower(::Caller, value) = value

function lower_handle(caller::Caller, handle::Handle, name::Symbol)
    pointer = hold(handle, name)
    push!(caller.held, handle)
    return pointer
end

function lower_temporary(caller::Caller, pointer::Pointer)
    push!(caller.held, Handle(pointer, HOLD + RELEASED, false, Raw.stw_tensor_release))
    return pointer
end

"An argument that the library reads. A number takes the element type of `partner`."
struct Operand{V,P}
    value::V
    name::Symbol
    partner::P
end

Operand(value, name::Symbol) = Operand(value, name, nothing)

lower(caller::Caller, (; value, name)::Operand) = lower_operand(caller, value, name)

function lower(caller::Caller, (; value, name, partner)::Operand{<:Number})
    return lower_number(caller, value, number_code(value, partner, name))
end

lower_operand(::Caller, ::Nothing, ::Symbol) = C_NULL
lower_operand(caller::Caller, operand::Operand, ::Symbol) = lower(caller, operand)

function lower_operand(caller::Caller, object, name::Symbol)
    handle = handle_of(object)
    isnothing(handle) && refuse(:argument, name, "holds a $(typeof(object)), which is no tensor")
    return lower_handle(caller, handle, name)
end

function lower_operand(caller::Caller, array::Strided{<:Element}, ::Symbol)
    return lower_temporary(caller, lend(caller.context, array))
end

function lower_operand(caller::Caller, array::AbstractArray{T}, name::Symbol) where {T}
    type_code(T, name)
    return lower_operand(caller, Array(array), name)
end

function lower_operand(caller::Caller, value::Number, name::Symbol)
    return lower_number(caller, value, number_code(value, nothing, name))
end

number_code(value::Number, ::Nothing, name::Symbol) = type_code(typeof(value), name)
number_code(::Number, partner::AbstractArray, name::Symbol) = type_code(eltype(partner), name)

function number_code(::Number, partner::Tensor, ::Symbol)
    return isnothing(quantization(partner)) ? type_code(partner) : Raw.STW_F32
end

function number_code(value::Number, partner::Number, name::Symbol)
    return type_code(promote_type(typeof(value), typeof(partner)), name)
end

# A Float64 holds every element type's values exactly, but for large Int64s.
function lower_number(caller::Caller, value::Number, code::Int)
    context, out = caller.context, Ref(C_NULL)
    status = if value isa Integer && code == Raw.STW_I64
        Raw.stw_tensor_create(context.pointer, code, C_NULL, 0, Ref{Int64}(value), out)
    else
        Raw.stw_full(context.pointer, code, C_NULL, 0, value, out)
    end
    check(context, status)
    return lower_temporary(caller, out[])
end

"An argument that the library writes, and that must therefore not be copied."
Destination(tensor::Tensor, name::Symbol) = Operand(writable(tensor, name), name)
Destination(array::AbstractArray, name::Symbol) = Operand(shareable(array, name), name)

"A list of operands, or `nothing`."
struct Operands{L}
    values::L
    name::Symbol
end

lower(::Caller, ::Operands{Nothing}) = C_NULL

function lower(caller::Caller, (; values, name)::Operands)
    return Pointer[lower_operand(caller, value, name) for value in values]
end

function shared_length(; lists...)
    count = length(first(values(lists)))
    for (name, list) in lists
        isnothing(list) || length(list) == count ||
            refuse(:shape, name, "has $(length(list)) entries, and must have $count")
    end
    return count
end

"Indices with coordinates along their first dimension, which the library takes in reverse."
struct Coordinates{V}
    indices::V
end

function Coordinates(places::AbstractArray{CartesianIndex{N}}) where {N}
    return Coordinates([place[dim] for dim in 1:N, place in places])
end

# The start, stop and step of a slice that reverses an axis of any extent.
const BACKWARDS = (-1, typemin(Int64), -1)

reverse_coordinates(indices::TensorLike) = (Operand(indices, :indices), axis(1), BACKWARDS...)

function lower(caller::Caller, (; indices)::Coordinates)
    ndims(indices) == 0 && return lower_operand(caller, indices, :indices)
    reversed = call_for_pointer(Raw.stw_slice, reverse_coordinates(indices)...)
    return lower_temporary(caller, reversed)
end

"The library's axis for a dimension. Counted from the end, it needs no number of dimensions."
axis(dim::Integer) = dim >= 1 ? -Int64(dim) : refuse(:shape, :dims, "is $dim, and counts from 1")

axis_list(dims::Union{Integer,List}) = (reverse!(Int64[axis(dim) for dim in dims]), length(dims))

library_extent(::Colon) = -1

function library_extent(extent::Integer)
    return extent >= 0 ? Int64(extent) : refuse(:shape, :size, "has the negative extent $extent")
end

shape(size::List) = (reverse!(Int64[library_extent(extent) for extent in size]), length(size))

"The number of an enum's value, for its word."
function choice(word::Symbol, words::Tuple{Vararg{Symbol}}, name::Symbol)
    index = findfirst(==(word), words)
    isnothing(index) && refuse_choice(word, words, name)
    return index - 1
end

@noinline function refuse_choice(word::Symbol, @nospecialize(words), name::Symbol)
    return refuse(:argument, name, "is :$word, and must be :$(join(words, ", :", " or :"))")
end

options(::Type{T}, fields...) where {T} = Ref(T(sizeof(T), fields...))
