# How a view was made: by a function of the library, from a tensor and plain arguments.
mutable struct Origin{T}
    const parent::T
    const operator::Symbol
    const arguments::Tuple
    const recorded::Bool
end

"""
    Tensor(values, [T]; requires_grad=false)

A copy of an array, a number or a tensor on the task's device, converted as by `cast` if `T` is
given. [`share`](@ref) makes one without a copy. `Array(tensor)` copies the elements back, and
`tensor[]` gives the only one.

The copy is a constant, but inside a function that is being differentiated, where it keeps its
gradient. There, reading the elements of a tensor that has one is an error: `detach` it first.

A tensor is indexed, broadcast and multiplied like an array, but is no `AbstractArray`: a loop over
its elements would be slow, and would lose its gradient. Its element type and size are values, not
type parameters, so that a model compiles once.
"""
struct Tensor
    handle::Handle
    origin::Maybe{Origin{Tensor}}
    is_stand_in::Bool # a copy where Julia's arrays give a view, so a write to it would be lost
end

const TensorLike = Union{Tensor,AbstractArray,Number}
const Writable = Union{Tensor,AbstractArray}
const List = Union{Tuple,AbstractVector}

handle_of(tensor::Tensor) = tensor.handle

function Tensor(caller::Caller, pointer::Pointer)
    return Tensor(adopt(caller, pointer, Raw.stw_tensor_release), nothing, false)
end

function Tensor(values::TensorLike, T::Maybe{Type}=nothing; requires_grad::Bool=false)
    tensor = copy_in(values)
    if !isnothing(T) && type_code(T) != type_code(tensor)
        original, tensor = tensor, cast(tensor, T)
        release!(original)
    end
    return requires_grad && !Strewn.requires_grad(tensor) ? requires_grad!(tensor) : tensor
end

copy_in(tensor::Tensor) = carries_gradient(tensor) ? copy(tensor) : transfer(tensor)
copy_in(values::AbstractArray) = transfer(values)
copy_in(value::Number) = copy_in(fill(value))

function copy_in(values::Array{T}) where {T}
    return produce(Raw.stw_tensor_create, type_code(T, :values), shape(size(values))..., values)
end

tensor_property(get::F, tensor::Tensor) where {F} = inspect(get, tensor, :tensor)

"The entries of an array that the library has for each axis, in the order of Julia's dimensions."
function by_dimension(get::F, tensor::Tensor) where {F}
    return tensor_property(tensor) do pointer
        count, entries = Raw.stw_tensor_ndim(pointer), get(pointer)
        ntuple(dim -> unsafe_load(entries, count + 1 - dim), count)::Dims
    end
end

function extent(pointer::Pointer, dim::Integer)
    count = Raw.stw_tensor_ndim(pointer)
    return dim > count ? 1 : Raw.stw_tensor_extent(pointer, axis(dim))
end

"The size for checks and messages. Unlike `size`, it fixes nothing in a capture."
peeked_size(tensor::Tensor) = by_dimension(Raw.stw_tensor_peek_shape, tensor)
peeked_size(other) = size(other)
peeked_size(any, dim::Integer) = get(peeked_size(any), dim, 1)
has_one_element(any) = all(isone, peeked_size(any))

type_code(tensor::Tensor) = tensor_property(Raw.stw_tensor_dtype, tensor)

Base.eltype(tensor::Tensor) = element_type(type_code(tensor))
Base.ndims(tensor::Tensor) = tensor_property(Raw.stw_tensor_ndim, tensor)
Base.length(tensor::Tensor) = tensor_property(Raw.stw_tensor_size, tensor)
Base.isempty(tensor::Tensor) = length(tensor) == 0
Base.size(tensor::Tensor) = by_dimension(Raw.stw_tensor_shape, tensor)
Base.size(tensor::Tensor, dim::Integer) = tensor_property(at -> extent(at, dim), tensor)
Base.axes(tensor::Tensor, dim::Integer) = Base.OneTo(size(tensor, dim))
Base.strides(tensor::Tensor) = by_dimension(Raw.stw_tensor_strides, tensor)
Base.pointer(tensor::Tensor) = tensor_property(Raw.stw_tensor_data, tensor)

device(tensor::Tensor) = tensor_property(unsafe_string ∘ Raw.stw_tensor_device, tensor)

"Whether in-place calls refuse the tensor, as they do one from a mapped file."
is_read_only(tensor::Tensor) = tensor_property(Raw.stw_tensor_is_read_only, tensor) != 0

"`(; bits, width)` for a quantised table, and otherwise `nothing`."
function quantization(tensor::Tensor)
    bits = tensor_property(Raw.stw_tensor_quantized_bits, tensor)
    width = tensor_property(Raw.stw_tensor_quantized_width, tensor)
    return bits == 0 ? nothing : (; bits, width)
end

"A tensor whose size and elements are those that operators see, which a quantised table's are not."
decoded(tensor::Tensor) = isnothing(quantization(tensor)) ? tensor : dequantize_rows(tensor)
