# Showing copies all of a tensor, so a larger one gets only its summary.
const MOST_SHOWN = 1 << 20

function Base.summary(io::IO, tensor::Tensor)
    is_released(tensor) && return print(io, "released Tensor")
    count = ndims(tensor)
    extents = count == 0 ? "0-dimensional" : join(peeked_size(tensor), '×')
    print(io, extents, count == 1 ? "-element" : "", " Tensor of ", nameof(eltype(tensor)))
    packing = quantization(tensor)
    isnothing(packing) || print(io, ", $(packing.width) wide at $(packing.bits) bits")
    device(tensor) == "cpu" || print(io, ", on ", device(tensor))
    requires_grad(tensor) && print(io, ", with gradients")
    return nothing
end

Base.show(io::IO, tensor::Tensor) = summary(io, tensor)

function Base.show(io::IO, mime::MIME"text/plain", tensor::Tensor)
    summary(io, tensor)
    (is_released(tensor) || capturing() || !(0 < length(tensor) <= MOST_SHOWN)) && return nothing
    array = Array(tensor)
    return print(io, ':', chopprefix(repr(mime, array; context=io), summary(array) * ':'))
end

"Shows `name(details)`, where `details(object)` needs an object that is not released."
function show_object(details::Function, io::IO, name::String, object)
    return print(io, name, '(', is_released(object) ? "released" : details(object), ')')
end
