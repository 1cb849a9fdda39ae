# The functions that share memory for Julia's arrays share it for tensors. Where no strides can
# express the result, it is a stand-in: a copy that refuses writes, since they would be lost.

stand_in(tensor::Tensor) = Tensor(tensor.handle, nothing, true)

function writable(tensor::Tensor, name::Symbol)
    tensor.is_stand_in || return tensor
    return refuse(
        :read_only, name,
        "is a copy that stands for a view, so a write would not reach the original: write to " *
        "that, or to a `copy`",
    )
end

function is_packed(tensor::Tensor)
    step = 1
    for (extent, stride) in zip(size(tensor), strides(tensor))
        extent == 1 || stride == step || return false
        step *= extent
    end
    return true
end

function is_copy(f::Function, result::Tensor, parent::Tensor)
    isnothing(quantization(parent)) || return isnothing(quantization(result))
    f === Raw.stw_reshape || return false
    # Strides would fix sizes in a capture, and an address ends the sharing with an archive.
    capturing() && return pointer(result) != pointer(parent)
    return !is_packed(parent) && is_packed(result) && !isempty(result)
end

"`produce` for an operator whose result shares the memory of its first argument, if it can."
function produce_view(f::F, data::Operand, arguments...) where {F}
    parent, result = data.value, produce(f, data, arguments...)
    parent isa Tensor || return result
    (parent.is_stand_in || is_copy(f, result, parent)) && return stand_in(result)
    origin = Origin(parent, nameof(f), arguments, requires_grad(result))
    return Tensor(result.handle, origin, false)
end

Base.reshape(tensor::Tensor, size::Tuple) = Operators.reshape(tensor, size)
Base.reshape(tensor::Tensor, size::Union{Integer,Colon}...) = Operators.reshape(tensor, size)
Base.vec(tensor::Tensor) = reshape(tensor, :)
Base.adjoint(tensor::Tensor) = transpose(tensor)

function Base.transpose(tensor::Tensor)
    ndims(tensor) > 2 && refuse(:shape, :tensor, "has size $(size(tensor)): use `permutedims`")
    return ndims(tensor) == 1 ? reshape(tensor, 1, :) : Operators.transpose(tensor)
end

function Base.dropdims(tensor::Tensor; dims::Union{Integer,List})
    allunique(dims) || refuse(:shape, :dims, "is $dims, which names a dimension twice")
    for dim in dims
        dim in 1:ndims(tensor) && size(tensor, dim) == 1 ||
            refuse(:shape, :dims, "has $dim, which is no dimension of extent 1 in $(size(tensor))")
    end
    kept = setdiff(1:ndims(tensor), dims)
    length(kept) == 1 && return vec(tensor)
    capturing() || return reshape(tensor, size(tensor)[kept])
    # A lookup names no extent, so the graph takes any.
    dropped(part, dim) = take(part, index_base(); dims=dim)
    return stand_in(foldl(dropped, sort(vec(collect(Int, dims)); rev=true); init=tensor))
end

# It has no origin, which would keep the history alive.
Base.detach(tensor::Tensor) = Tensor(Operators.detach(tensor).handle, nothing, tensor.is_stand_in)
