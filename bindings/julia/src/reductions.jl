# Julia's reductions. Values are tensors, with gradients. A truth, a count or a place of the whole
# tensor is Julia's own.

# Over all elements, or over `dims`, which stay with extent 1 and may lie past the last.
function reduced(operator::F, tensor::Tensor, dims::Dimensions) where {F}
    dims isa Colon && return operator(tensor)
    present = filter(<=(ndims(tensor)), unique(collect(Int, dims)))
    isempty(present) || return operator(tensor; dims=present, keep_axes=true)
    return operator(Operators.stack((tensor,)); dims=1) # for the operator's type of result
end

for (f, operator) in (:sum => :sum, :prod => :prod, :minimum => :min, :maximum => :max)
    @eval begin
        Base.$f(tensor::Tensor; dims::Dimensions=:) = reduced(Operators.$operator, tensor, dims)
        Base.$f(f, tensor::Tensor; dims::Dimensions=:) = $f(f.(tensor); dims)
    end
end

"`f` of the tensor as floating-point numbers, in at least 32 bits so that their squares fit."
function widely(f, tensor::Tensor)
    T = eltype(tensor)
    return T in (Float16, BFloat16) ? cast(f(cast(tensor, Float32)), T) : f(float(tensor))
end

"The root of a sum of squares. At 0 its gradient is 0, where that of `sqrt` would give NaN."
function root_of_squares(squares::Tensor)
    is_zero = squares .== 0
    return ifelse.(is_zero, 0, sqrt.(ifelse.(is_zero, 1, squares)))
end

LinearAlgebra.norm(tensor::Tensor) = widely(wide -> root_of_squares(sum(abs2, wide)), tensor)

function truths(tensor::Tensor)
    eltype(tensor) == Bool && return tensor
    return refuse(:dtype, :tensor, "is $(eltype(tensor)), and must be Bool: give a predicate")
end

function Base.count(tensor::Tensor; dims::Dimensions=:)
    counts = sum(truths(tensor); dims)
    return dims isa Colon ? Int64(counts) : counts
end

Base.any(tensor::Tensor; dims::Dimensions=:) = count(tensor; dims) .> 0
Base.all(tensor::Tensor; dims::Dimensions=:) = count(.!truths(tensor); dims) .== 0

# A predicate may be any function, so Julia applies it, to a copy of the elements.
for f in (:any, :all, :count)
    @eval function Base.$f(predicate, tensor::Tensor; dims::Dimensions=:)
        result = $f(predicate, constant_array(tensor); dims)
        return dims isa Colon ? result : Tensor(result)
    end
end

for (find, locate) in (:findmin => :argmin, :findmax => :argmax)
    @eval begin
        function Base.$find(tensor::Tensor; dims::Dimensions=:)
            _, places = $find(constant_array(tensor); dims)
            return ndims(tensor) == 0 ? copy(tensor) : tensor[places], places
        end

        Base.$find(f, tensor::Tensor; dims::Dimensions=:) = $find(f.(tensor); dims)

        # There is no tensor of `CartesianIndex`, so `dims` gives positions along it, and drops it.
        function Base.$locate(tensor::Tensor; dims::Union{Integer,Colon}=:)
            dims isa Colon && ndims(tensor) != 1 && return $locate(constant_array(tensor))
            return Operators.$locate(tensor; dims=dims isa Colon ? 1 : dims)
        end
    end
end

Base.extrema(tensor::Tensor) = (minimum(tensor), maximum(tensor))
