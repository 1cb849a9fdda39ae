# `cat`, `[a b; c d]`, `stack` and `repeat`.

"With dimensions of extent 1 at the end, up to `count`."
function padded(part::Writable, count::Integer)
    return ndims(part) == count ? part : reshape(part, size.((part,), 1:count)...)
end

function joined(@nospecialize(parts::Tuple), dims::Integer)
    partner = parts[findfirst(part -> part isa Tensor, parts)]
    as_part(part) = part isa Number ? full(eltype(partner), (), part) : part
    listed = Any[as_part(part) for part in parts]
    all(part -> ndims(part) == dims - 1, listed) && return Operators.stack(listed; dims)
    count = max(dims, maximum(ndims, listed))
    return concat(Any[padded(part, count) for part in listed]; dims)
end

function joined_blocks(rows::Dims, @nospecialize(parts::Tuple))
    stops = cumsum(rows)
    return vcat((hcat(parts[(stop - row + 1):stop]...) for (row, stop) in zip(rows, stops))...)
end

# Base would take a tensor for one element. No signature can say "some part is a tensor", so the
# first four places are listed.
for before in 0:3
    names = [Symbol(:part, place) for place in 1:before]
    others = [:($name::Union{AbstractArray,Number}) for name in names]
    given = (others..., :(tensor::Tensor), :(rest::TensorLike...))
    parts = :(($(names...), tensor, rest...))
    @eval begin
        Base.cat($(given...); dims::Integer) = joined($parts, dims)
        Base.vcat($(given...)) = joined($parts, 1)
        Base.hcat($(given...)) = joined($parts, 2)
        Base.hvncat(dims::Int, $(given...)) = joined($parts, dims)
        Base.hvcat(rows::Dims, $(given...)) = joined_blocks(rows, $parts)
    end
end

function Base.stack(
    parts::Union{AbstractVector{Tensor},Tuple{Tensor,Vararg{Tensor}}}; dims::Union{Integer,Colon}=:,
)
    return Operators.stack(parts; dims=dims isa Colon ? ndims(first(parts)) + 1 : dims)
end

function Base.repeat(
    tensor::Tensor, counts::Integer...;
    inner::Union{Integer,List}=(), outer::Union{Integer,List}=counts,
)
    count = max(ndims(tensor), length(inner), length(outer))
    whole = padded(decoded(tensor), count)
    indices = map(1:count) do dim
        each, times = get(Tuple(inner), dim, 1), get(Tuple(outer), dim, 1)
        each == times == 1 ? Colon() : repeat(axes(whole, dim); inner=each, outer=times)
    end
    return count == 0 ? copy(tensor) : whole[indices...]
end
