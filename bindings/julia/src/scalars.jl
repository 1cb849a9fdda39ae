# A tensor of no dimensions, such as a sum, stands for a number, so it needs no dots.

function scalar(f::Function, value::Union{Tensor,Number})
    ndims(value) == 0 && return value
    return refuse(:shape, :tensor, "has size $(size(value)): put a dot to broadcast `$f`")
end

for f in (:abs, :abs2, :sign, :inv, :sqrt, :exp, :expm1, :log, :log1p, :sin, :cos, :tanh)
    @eval Base.$f(tensor::Tensor) = $f.(scalar($f, tensor))
end

Base.isnan(tensor::Tensor) = isnan(scalar(isnan, tensor)[])
Base.isfinite(tensor::Tensor) = isfinite(scalar(isfinite, tensor)[])

for (A, B) in ((Tensor, Tensor), WITH_NUMBER...)
    for f in (:^, :min, :max)
        @eval Base.$f(a::$A, b::$B) = broadcast($f, scalar($f, a), scalar($f, b))
    end
    for f in (:<, :<=, :isless)
        @eval Base.$f(a::$A, b::$B) = $f(scalar($f, a)[], scalar($f, b)[])::Bool
    end
end
