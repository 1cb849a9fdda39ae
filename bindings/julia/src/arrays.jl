# Julia's arithmetic, sorts and copies for tensors, with Julia's rules. Each is a recorded operator.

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
        Base.:(==)(a::$A, b::$B) = compared(a, b) == compared(b, a)
        function Base.isapprox(a::$A, b::$B; keywords...)
            return isapprox(compared(a, b), compared(b, a); keywords...)
        end
        # A tensor's elements can change, so as a key it stands for itself.
        Base.isequal(a::$A, b::$B) = a === b
    end
end

for (A, B) in ((Tensor, Tensor), WITH_NUMBER...)
    @eval function Base.:/(a::$A, b::$B)
        has_one_element(b) || refuse(:shape, :b, "has size $(size(b)): use `./` to divide elements")
        return divide(a, b)
    end
end

"What `value` is to a comparison with `other`. Beside a number, one element is a number."
function compared(value::TensorLike, other::TensorLike)
    is_number = value isa Tensor && ndims(other) == 0 && has_one_element(value)
    return is_number ? constant_number(value) : julia_value(value)
end

Base.:+(tensor::Tensor) = copy(tensor)
Base.:-(tensor::Tensor) = negate(tensor)

const Dimensions = Union{Integer,List,Colon}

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

Base.permutedims(tensor::Tensor, order::List) = copy(Operators.transpose(tensor; dims=order))
Base.permutedims(tensor::Tensor) = ndims(tensor) == 1 ? tensor' : copy(tensor')

function Base.reverse(tensor::Tensor; dims::Dimensions=:)
    flip(part, dim) = produce(Raw.stw_slice, Operand(part, :tensor), axis(dim), BACKWARDS...)
    return copy(foldl(flip, dims isa Colon ? (1:ndims(tensor)) : dims; init=tensor))
end

Base.copy(tensor::Tensor) = Operators.copy(tensor)
Base.zero(tensor::Tensor) = full(eltype(tensor), size(tensor), 0)
Base.fill!(tensor::Tensor, value::Real) = Operators.fill!(tensor, value)

function Base.float(tensor::Tensor)
    numbers = decoded(tensor)
    return eltype(numbers) <: Integer ? cast(numbers, Float64) : numbers
end

for (Out, Source) in PAIRS
    @eval function Base.copy!(out::$Out, source::$Source)
        require_same_size(out, source)
        return Operators.copy!(out, source)
    end
end
