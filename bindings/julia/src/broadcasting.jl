# Dots call the elementwise operators at once, one after another, so nothing is fused.

using Base.Broadcast: BroadcastStyle, Broadcasted, materialize

struct TensorStyle <: BroadcastStyle end

Base.broadcastable(tensor::Tensor) = tensor
Base.BroadcastStyle(::Type{Tensor}) = TensorStyle()
Base.BroadcastStyle(style::TensorStyle, ::Base.Broadcast.AbstractArrayStyle) = style

function Base.broadcasted(::TensorStyle, f::F, arguments...) where {F}
    return elementwise(f)(map(materialize, arguments)...)
end

function Base.broadcasted(::typeof(Base.literal_pow), ::typeof(^), base::Tensor, ::Val{p}) where {p}
    return p == 2 ? squared(base) : power(base, p)
end

squared(tensor::Tensor) = eltype(tensor) <: Integer ? multiply(tensor, tensor) : square(tensor)

"The operator that applies `f` to every element."
function elementwise(f)
    return refuse(:argument, :f, "is $f, which has no operator: write it with dots, or use `Array`")
end

elementwise(::Type{T}) where {T<:Element} = Base.Fix2(cast, T)
elementwise(::typeof(+)) = (a, rest...) -> isempty(rest) ? copy(a) : foldl(add, rest; init=a)
elementwise(::typeof(*)) = (a, rest...) -> isempty(rest) ? copy(a) : foldl(multiply, rest; init=a)
elementwise(::typeof(-)) = (a, b=nothing) -> isnothing(b) ? negate(a) : subtract(a, b)

for (f, operator) in (
    :/ => :divide, :^ => :power, :fld => :floor_divide, :mod => :remainder, :clamp => :clip,
    :min => :minimum, :max => :maximum, :inv => :reciprocal, :(==) => :equal, :!= => :not_equal,
    :< => :less, :<= => :less_equal, :> => :greater, :>= => :greater_equal, :isnan => :is_nan,
    :& => :logical_and, :| => :logical_or, :! => :logical_not, :ifelse => :where,
    :identity => :copy,
)
    @eval elementwise(::typeof($f)) = Operators.$operator
end

"The operators of one number that Base has under the same name."
const MATH = (:abs, :sign, :tanh, filter(name -> isdefined(Base, name), Operators.FUNCTIONS)...)

for f in MATH
    @eval elementwise(::typeof($f)) = Operators.$f
end

elementwise(::typeof(abs2)) = squared
elementwise(::typeof(iszero)) = tensor -> tensor .== 0
elementwise(::typeof(isinf)) = tensor -> abs.(float(tensor)) .== Inf
elementwise(::typeof(isfinite)) = tensor -> abs.(float(tensor)) .< Inf
elementwise(operator::Operators.Elementwise) = operator

# `.=` writes in place. It is never recorded.
Base.materialize!(out::Tensor, source::TensorLike) = Operators.copy!(out, source)
Base.materialize!(out::Tensor, source::Broadcasted) = Operators.copy!(out, materialize(source))
Base.materialize!(out::AbstractArray, source::Tensor) = Operators.copy!(out, source)
Base.materialize!(place::Place, source::TensorLike) = assign!(place, source)
Base.materialize!(place::Place, source::Broadcasted) = assign!(place, materialize(source))

assign!(place::Place, source::TensorLike) = setindex!(place.tensor, source, place.indices...)
