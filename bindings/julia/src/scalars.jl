# A tensor of one element, such as a sum or `x' * x`, stands for a number, so it needs no dots.

function scalar(f::Function, value::Union{Tensor,Number})
    has_one_element(value) && return value
    return refuse(:shape, :tensor, "has size $(size(value)): put a dot to broadcast `$f`")
end

# Base makes `floor` and `ceil` of the `round` below.
for f in (:abs2, :inv, setdiff(MATH, (:floor, :ceil, :round))...)
    @eval Base.$f(tensor::Tensor) = $f.(scalar($f, tensor))
end

for f in (:isnan, :isinf, :isfinite, :isone)
    @eval Base.$f(tensor::Tensor) = $f(constant_number(scalar($f, tensor)))::Bool
end

function Base.round(tensor::Tensor, mode::RoundingMode=RoundNearest; keywords...)
    return round(constant_number(scalar(round, tensor)), mode; keywords...)
end

function Base.clamp(tensor::Tensor, low::Union{Tensor,Number}, high::Union{Tensor,Number})
    return clamp.(scalar(clamp, tensor), low, high)
end

for (A, B) in ((Tensor, Tensor), WITH_NUMBER...)
    for f in (:^, :min, :max)
        @eval Base.$f(a::$A, b::$B) = broadcast($f, scalar($f, a), scalar($f, b))
    end
    for f in (:<, :<=, :isless)
        @eval function Base.$f(a::$A, b::$B)
            return $f(constant_number(scalar($f, a)), constant_number(scalar($f, b)))::Bool
        end
    end
end
