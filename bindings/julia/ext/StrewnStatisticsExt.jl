# Pkg finds Statistics only through a registry, so the package does not depend on it.
module StrewnStatisticsExt

using Statistics: Statistics
using Strewn: Dimensions, Operators, Tensor, reduced

Statistics.mean(tensor::Tensor; dims::Dimensions=:) = reduced(Operators.mean, tensor, dims)
Statistics.mean(f, tensor::Tensor; dims::Dimensions=:) = Statistics.mean(f.(tensor); dims)

end
