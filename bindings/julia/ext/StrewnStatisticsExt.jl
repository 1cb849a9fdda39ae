# Pkg finds Statistics only through a registry, so the package does not depend on it.
module StrewnStatisticsExt

using Statistics: Statistics
using Strewn: Dimensions, Maybe, Operators, Tensor, TensorLike
using Strewn: cast, reduced, root_of_squares, widely

Statistics.mean(tensor::Tensor; dims::Dimensions=:) = reduced(Operators.mean, float(tensor), dims)
Statistics.mean(f, tensor::Tensor; dims::Dimensions=:) = Statistics.mean(f.(tensor); dims)

function variance(
    tensor::Tensor; corrected::Bool=true, mean::Maybe{TensorLike}=nothing, dims::Dimensions=:,
)
    centre = isnothing(mean) ? Statistics.mean(tensor; dims) : cast(mean, eltype(tensor))
    biased = Statistics.mean(abs2, tensor .- centre; dims)
    corrected || return biased
    count = dims isa Colon ? length(tensor) : prod(dim -> size(tensor, dim), unique(dims); init=1)
    return biased * (count / (count - 1))
end

Statistics.var(tensor::Tensor; keywords...) = widely(wide -> variance(wide; keywords...), tensor)

function Statistics.std(tensor::Tensor; keywords...)
    return widely(wide -> root_of_squares(variance(wide; keywords...)), tensor)
end

end
