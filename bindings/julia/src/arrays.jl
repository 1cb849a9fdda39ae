# Julia's array functions for tensors, with Julia's rules. Each is a recorded operator.

# Mixed forms are listed one by one, so that none is defined for arrays or numbers alone.
const PAIRS = ((Tensor, Tensor), (Tensor, AbstractArray), (AbstractArray, Tensor))
const WITH_NUMBER = ((Tensor, Number), (Number, Tensor))

function require_same_size(a::TensorLike, b::TensorLike)
    if any(dim -> peeked_size(a, dim) != peeked_size(b, dim), 1:max(ndims(a), ndims(b)))
        refuse(:shape, :b, "has size $(size(b)), and a has $(size(a)): put a dot to broadcast")
    end
    return nothing
end

for (A, B) in (PAIRS..., WITH_NUMBER...)
    @eval begin
        Base.:+(a::$A, b::$B) = (require_same_size(a, b); add(a, b))
        Base.:-(a::$A, b::$B) = (require_same_size(a, b); subtract(a, b))
        Base.:*(a::$A, b::$B) = ndims(a) == 0 || ndims(b) == 0 ? multiply(a, b) : matmul(a, b)
        LinearAlgebra.dot(a::$A, b::$B) = (require_same_size(a, b); sum(multiply(a, b)))
        Base.:(==)(a::$A, b::$B) = julia_value(a) == julia_value(b)
        function Base.isapprox(a::$A, b::$B; keywords...)
            return isapprox(julia_value(a), julia_value(b); keywords...)
        end
        # A tensor's elements can change, so as a key it stands for itself.
        Base.isequal(a::$A, b::$B) = a === b
    end
end

for (A, B) in ((Tensor, Tensor), WITH_NUMBER...)
    @eval function Base.:/(a::$A, b::$B)
        ndims(b) == 0 || refuse(:shape, :b, "has size $(size(b)): use `./` to divide elements")
        return divide(a, b)
    end
end

julia_value(tensor::Tensor) = ndims(tensor) == 0 ? tensor[] : Array(tensor)
julia_value(value::Union{AbstractArray,Number}) = ndims(value) == 0 ? value[] : value

Base.:+(tensor::Tensor) = tensor
Base.:-(tensor::Tensor) = negate(tensor)

const Dimensions = Union{Integer,List,Colon}

# Over all elements, or over `dims`, which stay with extent 1 and may lie past the last.
function reduced(operator::F, tensor::Tensor, dims::Dimensions) where {F}
    dims isa Colon && return operator(tensor)
    present = filter(<=(ndims(tensor)), collect(Int, dims))
    return isempty(present) ? copy(tensor) : operator(tensor; dims=present, keep_axes=true)
end

Base.sum(tensor::Tensor; dims::Dimensions=:) = reduced(Operators.sum, tensor, dims)
Base.sum(f, tensor::Tensor; dims::Dimensions=:) = sum(f.(tensor); dims)
Base.prod(tensor::Tensor; dims::Dimensions=:) = reduced(Operators.prod, tensor, dims)
Base.minimum(tensor::Tensor; dims::Dimensions=:) = reduced(Operators.min, tensor, dims)
Base.maximum(tensor::Tensor; dims::Dimensions=:) = reduced(Operators.max, tensor, dims)
LinearAlgebra.norm(tensor::Tensor) = sqrt.(sum(abs2, tensor))

# There is no tensor of `CartesianIndex`, so these give positions along `dims`, and drop it.
Base.argmin(tensor::Tensor; dims::Integer=only_dimension(tensor)) = Operators.argmin(tensor; dims)
Base.argmax(tensor::Tensor; dims::Integer=only_dimension(tensor)) = Operators.argmax(tensor; dims)
Base.cumsum(tensor::Tensor; dims::Integer=only_dimension(tensor)) = Operators.cumsum(tensor; dims)
Base.invperm(permutation::Tensor) = invert_permutation(permutation)

function Base.sort(tensor::Tensor; dims::Integer=only_dimension(tensor), rev::Bool=false)
    return Operators.sort(tensor; dims, descending=rev)
end

Base.sortperm(tensor::Tensor; rev::Bool=false) = argsort(only_vector(tensor); descending=rev)

function only_vector(tensor::Tensor)
    ndims(tensor) == 1 && return tensor
    return refuse(:shape, :tensor, "has size $(size(tensor)): use `argsort` along a dimension")
end

function only_dimension(tensor::Tensor)
    return ndims(tensor) == 1 ? 1 : refuse(:argument, :dims, "is needed for size $(size(tensor))")
end

Base.reshape(tensor::Tensor, size::Tuple) = Operators.reshape(tensor, size)
Base.reshape(tensor::Tensor, size::Union{Integer,Colon}...) = Operators.reshape(tensor, size)
Base.vec(tensor::Tensor) = reshape(tensor, :)
Base.permutedims(tensor::Tensor, order::List) = Operators.transpose(tensor; dims=order)
Base.permutedims(tensor::Tensor) = transpose(tensor)
Base.adjoint(tensor::Tensor) = transpose(tensor)

function Base.transpose(tensor::Tensor)
    ndims(tensor) > 2 && refuse(:shape, :tensor, "has size $(size(tensor)): use `permutedims`")
    return ndims(tensor) == 1 ? reshape(tensor, 1, :) : Operators.transpose(tensor)
end

function Base.dropdims(tensor::Tensor; dims::Union{Integer,List})
    for dim in dims
        dim in 1:ndims(tensor) && size(tensor, dim) == 1 ||
            refuse(:shape, :dims, "has $dim, which is no dimension of extent 1 in $(size(tensor))")
    end
    # A sum over one element names no extent, so a captured graph still takes any.
    return Operators.sum(tensor; dims)
end

function Base.reverse(tensor::Tensor; dims::Dimensions=:)
    flip(part, dim) = produce(Raw.stw_slice, Operand(part, :tensor), axis(dim), BACKWARDS...)
    return copy(foldl(flip, dims isa Colon ? (1:ndims(tensor)) : dims; init=tensor))
end

function Base.cat(head::Tensor, rest::Writable...; dims::Integer)
    parts = (head, rest...)
    all(part -> ndims(part) == dims - 1, parts) && return Operators.stack(parts; dims)
    count = max(dims, maximum(ndims, parts))
    padded(part) = ndims(part) == count ? part : reshape(part, size.((part,), 1:count)...)
    return concat(map(padded, parts); dims)
end

Base.vcat(head::Tensor, rest::Writable...) = cat(head, rest...; dims=1)
Base.hcat(head::Tensor, rest::Writable...) = cat(head, rest...; dims=2)

function Base.stack(parts::AbstractVector{Tensor}; dims::Union{Integer,Colon}=:)
    return Operators.stack(parts; dims=dims isa Colon ? ndims(first(parts)) + 1 : dims)
end

Base.copy(tensor::Tensor) = Operators.copy(tensor)
Base.detach(tensor::Tensor) = Operators.detach(tensor)
Base.zero(tensor::Tensor) = full(eltype(tensor), size(tensor), 0)
Base.fill!(tensor::Tensor, value::Real) = Operators.fill!(tensor, value)

for (Out, Source) in PAIRS
    @eval function Base.copy!(out::$Out, source::$Source)
        require_same_size(out, source)
        return Operators.copy!(out, source)
    end
end
