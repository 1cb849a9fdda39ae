# `t[i, j]`, `view` and assignment, with Julia's rules. Each result is a tensor, of no dimensions
# for one element, so that no gradient is lost on the way.

const Step = Union{Colon,Integer,AbstractRange{<:Integer}}
const Index = Union{Step,AbstractArray{<:Integer},Tensor}

Base.firstindex(::Tensor) = 1
Base.firstindex(::Tensor, ::Integer) = 1
Base.lastindex(tensor::Tensor) = length(tensor)
Base.lastindex(tensor::Tensor, dim::Integer) = size(tensor, dim)

is_mask(index::Index) = !(index isa Step) && eltype(index) == Bool

function require_indices(tensor::Tensor, indices::Tuple)
    fits(dim, index) =
        index isa Bool ? false :
        index isa Step ? checkindex(Bool, 1:peeked_size(tensor, dim), index) :
        !is_mask(index) || peeked_size(index) == (peeked_size(tensor, dim),)
    length(indices) == ndims(tensor) && all(splat(fits), pairs(indices)) && return nothing
    throw(BoundsError(tensor, indices))
end

function positions(index::Index)
    return !is_mask(index) ? index : index isa Tensor ? vec(nonzero(index)) : findall(index)
end

"The view that the ranges among `indices` leave."
function sliced(tensor::Tensor, indices::Tuple)
    for (dim, index) in pairs(indices)
        index isa AbstractRange && (tensor = slice(tensor, index; dims=dim))
    end
    return tensor
end

"What `indices` count in: a single one counts through all elements."
function indexed(tensor::Tensor, indices::Tuple)
    return length(indices) == 1 && ndims(tensor) != 1 ? vec(tensor) : tensor
end

function picked(tensor::Tensor, indices::Tuple)
    require_indices(tensor, indices)
    # From the last dimension, where a lookup's gradient is row-sparse.
    result, is_view = tensor, true
    for dim in length(indices):-1:1
        index = indices[dim]
        if index isa AbstractRange
            result = slice(result, index; dims=dim)
        elseif !(index isa Colon)
            result, is_view = take(result, positions(index); dims=dim), false
        end
    end
    return is_view ? copy(result) : result
end

function Base.getindex(tensor::Tensor, head::Index, rest::Index...)
    if isempty(rest) && is_mask(head) && peeked_size(head) == peeked_size(tensor)
        return mask_select(tensor, head)
    end
    indices = (head, rest...)
    return with_index_base(() -> picked(indexed(tensor, indices), indices), 1)
end

Base.getindex(tensor::Tensor, place::CartesianIndex) = tensor[Tuple(place)...]

function Base.getindex(tensor::Tensor, places::AbstractArray{<:CartesianIndex})
    length(eltype(places)) == ndims(tensor) || throw(BoundsError(tensor, (places,)))
    return with_index_base(() -> gather_nd(tensor, places), 1)
end

function Base.view(tensor::Tensor, indices::Index...)
    all(index -> index isa Step, indices) || return stand_in(tensor[indices...])
    whole = indexed(tensor, indices)
    require_indices(whole, indices)
    part = sliced(whole, map(index -> index isa Integer ? (index:index) : index, indices))
    kept = findall(index -> !(index isa Integer), indices)
    length(kept) == length(indices) && part !== tensor && return part
    return length(kept) == 1 ? vec(part) : reshape(part, Tuple(size(part, dim) for dim in kept))
end

"Assigns `source`, which broadcasts, at indices of which at most one is an array or a tensor."
function Base.setindex!(tensor::Tensor, source::TensorLike, indices::Index...)
    is_one_mask = length(indices) == 1 && is_mask(indices[1])
    if is_one_mask && peeked_size(indices[1]) == peeked_size(tensor)
        with_index_base(() -> scatter_nd!(tensor, nonzero(indices[1]), source), 1)
        return tensor
    end
    whole = indexed(tensor, indices)
    require_indices(whole, indices)
    lists = findall(index -> !(index isa Step), indices)
    length(lists) <= 1 || refuse(:argument, :indices, "has several arrays: use `scatter_nd!`")
    steps = map(index -> index isa Step ? index : Colon(), indices)
    part = all(index -> index isa Colon, steps) ? whole : view(whole, steps...)
    if isempty(lists)
        Operators.copy!(part, source)
    else
        dims = count(index -> !(index isa Integer), indices[1:lists[1]])
        with_index_base(() -> index_copy!(part, positions(indices[lists[1]]), source; dims), 1)
    end
    return tensor
end

function Base.setindex!(tensor::Tensor, source::TensorLike, place::CartesianIndex)
    return setindex!(tensor, source, Tuple(place)...)
end

# What stands for `t[i, j]` on the left of `.=`.
struct Place{I<:Tuple}
    tensor::Tensor
    indices::I
end

Base.Broadcast.dotview(tensor::Tensor, indices::Index...) = Place(tensor, indices)

function Base.maybeview(tensor::Tensor, indices::Index...)
    return all(index -> index isa Integer, indices) ? tensor[indices...] : view(tensor, indices...)
end
