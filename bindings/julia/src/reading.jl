# A tensor's elements as Julia's arrays and numbers, which have no gradients.

readable(values::Union{AbstractArray,Number}) = values

"The tensor, unless a gradient that is being worked out would be lost with its values."
function readable(tensor::Tensor)
    carries_gradient(tensor) || return tensor
    return refuse(
        :autograd, :tensor,
        "has a gradient, which reading it here would lose: go on with tensors, or read " *
        "`detach(tensor)` for a constant",
    )
end

function copy_out!(array::Array{T}, tensor::Tensor) where {T}
    source = Operand(readable(tensor), :tensor)
    call(Raw.stw_tensor_read, source, type_code(T), array, length(array))
    return array
end

function to_array(::Type{Array{T,N}}, tensor::Tensor) where {T,N}
    ndims(tensor) == N || refuse(:shape, :tensor, "has size $(size(tensor)), and must be $N-D")
    return copy_out!(Array{T}(undef, ntuple(dim -> size(tensor, dim), Val(N))), tensor)
end

readable_type(tensor::Tensor) = eltype(tensor) == BFloat16 ? Float32 : eltype(tensor)

(::Type{Array{T,N}})(tensor::Tensor) where {T,N} = to_array(Array{T,N}, tensor)
(::Type{Array{T}})(tensor::Tensor) where {T} = Array{T,ndims(tensor)}(tensor)
(::Type{Array{T,N} where T})(tensor::Tensor) where {N} = Array{readable_type(tensor),N}(tensor)
Base.Array(tensor::Tensor) = Array{readable_type(tensor)}(tensor)
Base.collect(tensor::Tensor) = Array(tensor)
Base.convert(::Type{A}, tensor::Tensor) where {A<:Array} = A(tensor)

function only_element(::Type{T}, tensor::Tensor) where {T}
    length(tensor) == 1 || refuse(:shape, :tensor, "has size $(size(tensor)), not one element")
    element = Ref{T}()
    call(Raw.stw_tensor_read, Operand(readable(tensor), :tensor), type_code(T), element, 1)
    return element[]
end

Base.only(tensor::Tensor) = only_element(readable_type(tensor), tensor)
Base.getindex(tensor::Tensor) = only(tensor)
Base.Float16(tensor::Tensor) = only_element(Float16, tensor)
Base.Float32(tensor::Tensor) = only_element(Float32, tensor)
Base.Float64(tensor::Tensor) = only_element(Float64, tensor)
Base.convert(::Type{T}, tensor::Tensor) where {T<:Base.IEEEFloat} = T(tensor)

# What is only shown, compared or rounded has no gradient to lose.
constant_array(tensor::Tensor) = no_grad(() -> Array(decoded(tensor)))
constant_number(tensor::Tensor) = no_grad(() -> only(tensor))
constant_number(number::Number) = number

julia_value(tensor::Tensor) = ndims(tensor) == 0 ? constant_number(tensor) : constant_array(tensor)
julia_value(value::Union{AbstractArray,Number}) = ndims(value) == 0 ? value[] : value

Base.Int64(tensor::Tensor) = Int64(constant_number(tensor))::Int64
Base.Bool(tensor::Tensor) = Bool(constant_number(tensor))::Bool
Base.to_index(positions::Tensor) = Base.to_index(julia_value(positions))

# Base's functions that have no method for tensors end up here.
function Base.iterate(::Tensor)
    return refuse(
        :argument, :tensor,
        "cannot be iterated: use dots, `sum` and their kin, or `Array(tensor)` for its elements",
    )
end
